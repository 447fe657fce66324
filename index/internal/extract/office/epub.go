package office

import (
	"cmp"
	"errors"
	"io"
	"strings"
	"time"

	"dowsefs/index/internal/extract/dates"
	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/extract/markup"
)

const (
	epubContainer  = "META-INF/container.xml"
	epubEncryption = "META-INF/encryption.xml"
)

// EPUB reads a book's description, its documents in reading order, and its table of contents.
func EPUB(d *document.Document) error {
	c, err := openContainer(d)
	if err != nil {
		return err
	}
	b := book{container: c, locked: map[string]bool{}}
	if c.has(epubEncryption) {
		d.Report(c.scan(epubEncryption, func(e element) {
			if e.Name.Local == "CipherReference" {
				b.locked[partKey(e.attr("URI"))] = true
			}
		}))
	}
	renditions, err := c.renditions()
	d.Report(err)
	for _, name := range renditions {
		if c.take(name) {
			b.readRendition(name)
		}
	}
	return nil
}

// renditions returns the package documents, of which most books have one.
func (c *container) renditions() (names []string, err error) {
	err = c.scan(epubContainer, func(e element) {
		if e.Name.Local == "rootfile" && cmp.Or(e.attr("media-type"), packageType) == packageType {
			names = append(names, e.attr("full-path"))
		}
	})
	if len(names) == 0 {
		err = cmp.Or(err, errors.New("the book names no package document"))
	}
	return names, err
}

const packageType = "application/oebps-package+xml"

type book struct {
	*container
	// locked has the encrypted parts. Without DRM those are fonts, which are never read.
	locked map[string]bool
}

func (b book) readRendition(name string) {
	items := map[string]element{}
	var spine, contents []string
	var published time.Time
	b.d.Report(b.stream(name, rules{}.with(rules{
		"dc:title":                    field(title),
		"dc:creator":                  field(author),
		"dc:subject":                  field(subject),
		"dc:contributor dc:publisher": line,
		"dc:date": func(s *streamer, e element) {
			date := dates.Parse(s.content())
			if published.IsZero() && e.attr("event") != "modification" {
				published = date
			}
		},
		// Shops and library programs put HTML here.
		"dc:description": func(s *streamer, _ element) {
			b.html(strings.NewReader("\ufeff" + s.content()))
		},
		"item": func(s *streamer, e element) {
			items[e.attr("id")] = e
			if e.attr("media-type") == ncxType || strings.Contains(" "+e.attr("properties")+" ", " nav ") {
				contents = append(contents, e.attr("id"))
			}
			s.skip()
		},
		"itemref": func(s *streamer, e element) {
			spine = append(spine, e.attr("idref"))
			s.skip()
		},
	})))
	b.d.Written(published)
	for _, id := range append(spine, contents...) {
		// An item of a type that readers need not know names another to show instead.
		for item, ok := items[id]; ok; item, ok = items[id] {
			delete(items, id)
			b.readItem(resolve(name, item.attr("href")), item.attr("media-type"))
			id = item.attr("fallback")
		}
	}
}

const ncxType = "application/x-dtbncx+xml"

func (b book) readItem(name, mediaType string) {
	switch {
	case !b.take(name):
	case b.locked[partKey(name)]:
		b.d.Report(document.Encrypted)
	case mediaType == ncxType:
		if b.has(name) { // it only repeats the headings
			b.d.Report(b.stream(name, rules{"text": line}))
		}
	case strings.Contains(mediaType, "html") || mediaType == "text/x-oeb1-document":
		b.d.Report(b.read(name, func(content io.Reader) error {
			b.html(content)
			return nil
		}))
	default:
		b.d.Report(b.embed(name))
	}
}

func (b book) html(content io.Reader) {
	page := b.d.With(content)
	page.Encoding = nil // XHTML that declares none is UTF-8
	b.d.Break()
	b.d.Report(markup.HTMLBody(page))
	b.d.Break()
}
