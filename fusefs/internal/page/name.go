package page

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"dowsefs/query"
)

const (
	// Folder is the name of the folder that holds the pages.
	Folder = "@results"
	// Start is that of the page beside it, which has only a search box.
	Start = "@search.html"
)

const (
	hitsOnAPage = 25
	// longestName is what Samba and its clients take, in bytes.
	longestName = 255
	// longestQuery leaves room in a name for the number of any page.
	longestQuery = longestName - len(" page=999999.html")
)

// Name is what the name of a file in [Folder] asks for.
type Name struct {
	Query string
	// Number counts the pages from 1. It is 0 for the table of all hits.
	Number int
}

// numbered takes no query for a page's number, since page= is no field.
var numbered = regexp.MustCompile(`(?s)^(.*) page=([1-9][0-9]{0,6})$`)

// ParseName reads QUERY.html, "QUERY page=N.html" or QUERY.csv.
func ParseName(name string) (_ Name, ok bool) {
	if text, isTable := strings.CutSuffix(name, ".csv"); isTable {
		return Name{Query: text}, true
	}
	text, ok := strings.CutSuffix(name, ".html")
	parts := numbered.FindStringSubmatch(text)
	if parts == nil {
		return Name{Query: text, Number: 1}, ok
	}
	number, _ := strconv.Atoi(parts[2])
	return Name{Query: parts[1], Number: number}, ok
}

func (n Name) String() string {
	switch n.Number {
	case 0:
		return n.Query + ".csv"
	case 1:
		return n.Query + ".html"
	}
	return fmt.Sprintf("%s page=%d.html", n.Query, n.Number)
}

// Request returns the search that the file shows, without its scope and caller.
func (n Name) Request() query.Request {
	if n.Number == 0 {
		return query.Request{Text: n.Query, Loose: true}
	}
	page := query.Page{Offset: (n.Number - 1) * hitsOnAPage, Size: hitsOnAPage}
	return query.Request{Text: n.Query, Snippets: true, Page: page, Loose: true, Suggest: true}
}

// folderName returns a spelling of a query that works as the name of a result folder. Names that start
// with a dot or an @, and some others, are no searches, and Windows drops dots and spaces from the end.
func folderName(text string, isReserved func(name string) bool) string {
	text = strings.TrimRight(text, " ")
	if isReserved(text) || strings.HasSuffix(text, ".") {
		return "( " + text + " )"
	}
	return text
}
