// Package hittable writes hits as CSV that a spreadsheet shows as it is.
package hittable

import (
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"dowsefs/query"
	"dowsefs/walker"
)

// byteOrderMark tells Excel that the text is UTF-8.
const byteOrderMark = "\ufeff"

// Of returns the hits, and after them a row for each gap.
func Of(result query.Result) string {
	var out strings.Builder
	out.WriteString(byteOrderMark)
	row := func(cells ...string) { out.WriteString(strings.Join(cells, ",") + "\r\n") }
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

// OfFailure returns the table of a search that has failed.
func OfFailure(failure error) string {
	return byteOrderMark + "Error\r\n" + textCell(failure.Error()) + "\r\n"
}

// formula matches where a spreadsheet would start one. Where Excel expects semicolons, it heeds
// only the quotes of a row's first cell.
var formula = regexp.MustCompile(`(^|;)([\s"]*[-+=@－＋＝＠])`)

// textCell quotes every text. encoding/csv leaves a semicolon and a tab unquoted, at which spreadsheets split too.
func textCell(text string) string {
	text = Visible(text)
	if strings.ContainsAny(text, "-+=@－＋＝＠") {
		text = formula.ReplaceAllString(text, "$1'$2")
	}
	return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
}

// Visible replaces bytes that are no text, control characters, and the two overrides of direction
// by which a name can pass for another.
func Visible(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || r == '\u202d' || r == '\u202e' {
			return utf8.RuneError
		}
		return r
	}, text)
}
