package page

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"dowsefs/query"
	"dowsefs/walker"
)

// byteOrderMark tells Excel that the text is UTF-8.
const byteOrderMark = "\ufeff"

// table returns the hits as CSV, and after them a row for each gap.
//
// encoding/csv leaves a semicolon and a tab unquoted. Spreadsheets split at those too, so each text
// is quoted here.
func table(result query.Result, failure error) string {
	var out strings.Builder
	out.WriteString(byteOrderMark)
	row := func(cells ...string) { out.WriteString(strings.Join(cells, ",") + "\r\n") }
	if failure != nil {
		row("Error")
		row(textCell(failure.Error()))
		return out.String()
	}
	row("Name", "Folder", "Size", "Modified")
	for _, hit := range result.Hits {
		folder, name := walker.Split(hit.FullPath())
		size := ""
		if hit.Kind == query.File {
			size = strconv.FormatInt(hit.Size, 10)
		}
		row(textCell(name), textCell(folder), size, hit.Modified.Format(time.DateTime))
	}
	for _, gap := range result.Gaps {
		row(textCell("Hits may be missing here, or out of date."), textCell(gap), "", "")
	}
	return out.String()
}

// formula matches where a spreadsheet would start one. Where Excel expects semicolons, it heeds
// only the quotes of a row's first cell.
var formula = regexp.MustCompile(`(^|;)([\s"]*[-+=@－＋＝＠])`)

func textCell(text string) string {
	text = visible(text)
	if strings.ContainsAny(text, "-+=@－＋＝＠") {
		text = formula.ReplaceAllString(text, "$1'$2")
	}
	return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
}
