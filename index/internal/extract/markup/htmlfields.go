package markup

import (
	"bytes"
	"strings"

	"dowsefs/index/internal/extract/dates"
	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/extract/markup/charset"
)

// htmlFields is what a page has said of itself so far.
type htmlFields struct {
	// isDocument is not set for HTML inside another document, whose fields are not those of the page.
	isDocument                 bool
	inTitle, hasTitle, hasDate bool
	// pictures counts the open svg elements, which have titles of their own.
	pictures int
}

var (
	shownMeta = document.Set("description keywords dc.description dcterms.description og:description")
	dateMeta  = document.Set("created date dc.date dc.date.created dcterms.created dcterms.date dcterms.issued article:published_time")
	fieldMeta = map[string]func(*document.Document, string){
		"author": (*document.Document).Author, "creator": (*document.Document).Author,
		"title": (*document.Document).Title, "subject": (*document.Document).Subject,
	}
	metaPrefixes = strings.NewReplacer("dc.", "", "dcterms.", "", "og:", "")
)

func (f *htmlFields) noteTag(name string, opens, closes bool) {
	f.inTitle = opens && name == "title" && f.isDocument && f.pictures == 0 && !f.hasTitle
	switch {
	case name == "svg" && opens:
		f.pictures++
	case name == "svg" && closes:
		f.pictures = max(f.pictures-1, 0)
	}
}

func (p *page) title(text []byte) {
	const longest = 4 << 10 // more is the rest of a page whose title is not closed
	p.hasTitle = true
	if len(text) > longest {
		charset.Write(p.d, text)
		return
	}
	p.d.Title(charset.Clean(p.d, bytes.TrimSpace(text)))
}

func (p *page) meta(name, content string) {
	name = strings.ToLower(name)
	set := fieldMeta[metaPrefixes.Replace(name)]
	switch {
	case set != nil && p.isDocument:
		set(p.d, charset.Clean(p.d, []byte(content)))
	case set != nil || shownMeta[name]:
		charset.Line(p.d, []byte(content))
	case dateMeta[name] && p.isDocument && !p.hasDate:
		date := dates.Parse(content)
		p.hasDate = !date.IsZero()
		p.d.Written(date)
	}
}
