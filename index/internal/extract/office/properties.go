package office

import (
	"strings"

	"dowsefs/index/internal/extract/dates"
	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/extract/markup/charset"
)

// setter is a method such as [document.Document.Title].
type setter func(*document.Document, string)

var (
	title   setter = (*document.Document).Title
	author  setter = (*document.Document).Author
	subject setter = (*document.Document).Subject
)

func (set setter) to(d *document.Document, value string) {
	set(d, charset.Clean(d, []byte(strings.TrimSpace(value))))
}

// field is for an element whose character data is a field of the document.
func field(set setter) rule {
	return func(s *streamer, _ element) { set.to(s.d, s.content()) }
}

func escapedField(set setter) rule {
	return func(s *streamer, _ element) { set.to(s.d, unescape(s.content())) }
}

func created(s *streamer, _ element) { s.d.Written(dates.Parse(s.content())) }

var coreProperties = rules{}.with(rules{
	"title":                         escapedField(title),
	"subject":                       escapedField(subject),
	"creator":                       escapedField(author),
	"created":                       created,
	"keywords description category": escapedLine,
})

// odfProperties reads meta.xml. Its creator is whoever saved last, and the author only if no other is named.
func (c *container) odfProperties() error {
	var first, last string
	err := c.stream("meta.xml", rules{}.with(rules{
		"dc:title":               field(title),
		"dc:subject":             field(subject),
		"creation-date":          created,
		"dc:description keyword": line,
		"initial-creator":        func(s *streamer, _ element) { first = s.content() },
		"dc:creator":             func(s *streamer, _ element) { last = s.content() },
	}))
	if first == "" {
		first, last = last, ""
	}
	author.to(c.d, first)
	charset.Line(c.d, []byte(last))
	return err
}
