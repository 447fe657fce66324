// Package page writes the hits of a search as a web page or as a table. It does no I/O.
//
// A page is a file in the mount, two folders below the one that it searches, and all its links are
// relative. So it works wherever the mount is reached, and the file system decides about rights.
package page

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"errors"
	"fmt"
	"html/template"
	"strings"
	"sync"

	"github.com/dustin/go-humanize"

	"dowsefs/fusefs/internal/percent"
	"dowsefs/internal/hittable"
	"dowsefs/query"
	"dowsefs/walker"
)

var (
	//go:embed page.html
	markup string
	//go:embed page.css
	style string
	//go:embed box.js
	script string
)

// templates are parsed for the first page, since most runs of the program write none.
var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"text":         hittable.Visible,
		"number":       func(n int) string { return humanize.Comma(int64(n)) },
		"style":        func() template.CSS { return template.CSS(style) },
		"script":       func() template.JS { return template.JS(script) },
		"policy":       sync.OnceValue(policy),
		"longestQuery": func() int { return longestQuery },
	}).Parse(markup))
})

// policy has the browser load nothing, and run nothing but our own style and script.
func policy() string {
	digest := func(text string) string {
		sum := sha256.Sum256([]byte(text))
		return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	return "default-src 'none'; img-src data:; style-src " + digest(style) + "; script-src " + digest(script)
}

// Place is where in the mount a page lies.
type Place struct {
	// Scope is the path of the folder that is searched.
	Scope string
	// SearchDir is the name of the search folder, and IsReserved knows the names in it that are no searches.
	SearchDir  string
	IsReserved func(name string) bool
}

// box is a search box, which leads to a page in a folder.
type box struct{ Typed, Folder string }

// StartPage returns the page that has only a search box, and examples.
func (p Place) StartPage() (string, error) {
	_, folder := walker.Split(p.Scope)
	return execute("start", struct {
		Box    box
		Folder string
	}{box{Folder: "./" + Folder + "/"}, folder})
}

// results is a page of hits, or of the reason why there are none.
type results struct {
	Box box
	// Trail has the folders from the top of the mount down to the scope, unless that is the top.
	Trail []link
	// Mistake is a fault of the query, and Failure one of the index.
	Mistake *query.Error
	Failure string
	Gaps    []string
	// Matching offers the other way of matching, and Suggestion another spelling.
	Matching   matching
	Suggestion link

	Total          int
	Hits           []hit
	Folder, Table  template.URL
	Number, Pages  int
	First          int
	Previous, Next template.URL
	Last           template.URL
	Facets         []facet
}

// Write returns the content of a file in [Folder], for the outcome of its search.
func (p Place) Write(name Name, result query.Result, failure error) (string, error) {
	if name.Number == 0 && failure != nil {
		return hittable.OfFailure(failure), nil
	}
	if name.Number == 0 {
		return hittable.Of(result), nil
	}
	typed := percent.AsTyped(name.Query)
	r := results{Box: box{Typed: typed, Folder: "./"}, Trail: p.trail(name.Query), Gaps: result.Gaps}
	if failure != nil {
		r.Mistake, _ = errors.AsType[*query.Error](failure)
		r.Failure = failure.Error()
		return execute("results", r)
	}
	r.Total, r.Number, r.First = result.Overview.Hits, name.Number, (name.Number-1)*hitsOnAPage+1
	r.Pages = (r.Total + hitsOnAPage - 1) / hitsOnAPage
	pageAt := func(number int) template.URL { return urlOf(".", Name{name.Query, number}.String()) }
	r.Table, r.Last = pageAt(0), pageAt(r.Pages)
	r.Matching = matchingOf(name.Query)
	r.Folder = inScope(p.SearchDir, folderName(r.Matching.spelledOut, p.IsReserved), "")
	if result.Suggestion != "" {
		r.Suggestion = link{Text: percent.AsTyped(result.Suggestion), URL: pageOf(result.Suggestion)}
	}
	if r.Number > 1 {
		r.Previous = pageAt(r.Number - 1)
	}
	if r.Number < r.Pages {
		r.Next = pageAt(r.Number + 1)
	}
	for _, h := range result.Hits {
		r.Hits = append(r.Hits, p.hitOf(h))
	}
	r.Facets = p.facets(name.Query, result.Overview)
	return execute("results", r)
}

func execute[Data any](name string, data Data) (string, error) {
	var page strings.Builder
	if err := templates().ExecuteTemplate(&page, name, data); err != nil {
		return "", fmt.Errorf("writing a page: %w", err)
	}
	return page.String(), nil
}
