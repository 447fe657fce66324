// Package document is what a parser works with: the bytes of one file, the place
// where its text and its outline go, and the limits on all of them.
//
// A parser need not check its writes. Once a limit is passed, the call that
// passed it unwinds the parser, and the text so far is kept.
package document

import (
	"bytes"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"

	"dowsefs/index/internal/outline"
)

// Parser writes the text of a document. It returns a [Problem] if it knows one;
// any other error counts as [Damaged].
type Parser func(*Document) error

// Document is a file, or a file inside one, being read. As an [io.Reader] it gives
// the file's bytes, and as an [io.Writer] it takes the text.
type Document struct {
	// Name is the file's name. Of a file that is not inside another, it is empty:
	// equal bytes give equal text under any name.
	Name string
	// Encoding is what the user said of text that does not declare its own, or nil.
	Encoding encoding.Encoding

	*Job
	layer  *layer
	depth  int
	stream io.Reader
	whole  *io.SectionReader
	// original is set once it has a scanned page.
	original *outline.Original
}

// Read reads the file from its start, in order.
func (d *Document) Read(p []byte) (int, error) { return d.stream.Read(p) }

// Whole gives the file for reading at any place, and may not follow a Read. It
// copies a file that is inside another into memory, so a parser that can stream does.
func (d *Document) Whole() (*io.SectionReader, error) {
	if d.whole == nil {
		data, err := io.ReadAll(io.LimitReader(d.stream, MaxMember+1))
		if err != nil {
			return nil, err
		}
		if len(data) > MaxMember {
			return nil, LargeMember
		}
		d.whole, d.stream = io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), bytes.NewReader(data)
	}
	return io.NewSectionReader(d.whole, 0, d.whole.Size()), nil
}

// IsSeekable reports whether [Document.Whole] costs nothing.
func (d *Document) IsSeekable() bool { return d.whole != nil }

// Head returns the first size bytes of the file, or all if it has fewer, and
// leaves them to be read. It may not follow a Read.
func (d *Document) Head(size int) ([]byte, error) {
	var head bytes.Buffer
	head.Grow(size + bytes.MinRead)
	_, err := head.ReadFrom(io.LimitReader(d.stream, int64(size)))
	d.stream = io.MultiReader(bytes.NewReader(head.Bytes()), d.stream)
	return head.Bytes(), err
}

// Write adds UTF-8 to the text, and continues the word before it.
func (d *Document) Write(text []byte) (int, error) {
	d.text = append(d.text, text...)
	d.wrote(len(text))
	return len(text), nil
}

// Add is Write for a string.
func (d *Document) Add(text string) {
	d.text = append(d.text, text...)
	d.wrote(len(text))
}

// AddRune is Write for a character.
func (d *Document) AddRune(r rune) {
	before := len(d.text)
	d.text = utf8.AppendRune(d.text, r)
	d.wrote(len(d.text) - before)
}

// Break ends the line, and with it the word, unless it has just ended.
func (d *Document) Break() {
	if d.last != '\n' {
		d.AddRune('\n')
	}
}

// Line adds a text, such as a title or a cell, that no word runs into or out of.
func (d *Document) Line(text string) {
	if text != "" {
		d.Break()
		d.Add(text)
		d.Break()
	}
}

// Report notes why some of the text is missing, for a parser that goes on with the
// rest. It takes what a [Parser] may return, nil too. The first problem stays.
func (d *Document) Report(err error) { d.report(err, d.depth > 0) }

// With returns a document for other bytes that are this document's own, such as
// the HTML body of a mail, to be handed to another parser.
func (d *Document) With(content io.Reader) *Document {
	return &Document{Name: d.Name, Encoding: d.Encoding, Job: d.Job, layer: d.layer, depth: d.depth, stream: content}
}
