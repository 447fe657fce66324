package contents

import (
	"errors"
	"fmt"

	"dowsefs/index/internal/catalog"
	"dowsefs/index/internal/extract"
	"dowsefs/index/internal/outline"
	"dowsefs/index/internal/textstore"
)

// errNoRecord is the error for a document that has been dropped.
var errNoRecord = fmt.Errorf("%w, with its record", textstore.ErrLost)

// TextReader reads stored texts on one goroutine.
type TextReader struct {
	store *Store
	packs *textstore.Reader
	// last is the record that was last needed.
	last catalog.Content
}

// TextReader returns a reader, which the caller closes.
func (s *Store) TextReader() *TextReader { return &TextReader{store: s} }

// Close closes the open pack.
func (r *TextReader) Close() {
	if r.packs != nil {
		r.packs.Close()
	}
}

// Sections is [Store.Sections].
func (r *TextReader) Sections(doc uint32) []uint32 { return r.store.Sections(doc) }

// Read passes the text of a document to visit, a block at a time, until that returns false. It
// first calls begin with the text's size, and again if the text moves to another pack meanwhile.
func (r *TextReader) Read(doc uint32, begin func(size int64), visit func(text []byte, last bool) bool) error {
	return r.withRecord(doc, func(c catalog.Content) error {
		begin(c.TextSize)
		c.Text.Length -= c.OutlineLength
		return r.packs.Read(c.Text, visit)
	})
}

// linesAlone is the outline of a plain text, which is not stored.
var linesAlone = outline.Append(nil, 0, outline.Line, "", 1)

// Outline returns that of a document, which may be empty.
func (r *TextReader) Outline(doc uint32) (stored []byte, _ error) {
	err := r.withRecord(doc, func(c catalog.Content) error {
		stored = nil
		if extract.IsPlain(c.Note.Method) {
			stored = linesAlone
		}
		if c.OutlineLength == 0 {
			return nil
		}
		c.Text.Offset, c.Text.Length = c.Text.Offset+c.Text.Length-c.OutlineLength, c.OutlineLength
		return r.packs.Read(c.Text, func(block []byte, _ bool) bool {
			stored = append(stored, block...)
			return true
		})
	})
	return stored, err
}

// Check reads all that is stored of a content.
func (r *TextReader) Check(doc uint32) error {
	for _, section := range r.Sections(doc) {
		if err := r.checkSection(section); err != nil {
			return err
		}
	}
	return nil
}

func (r *TextReader) checkSection(doc uint32) error {
	return r.withRecord(doc, func(c catalog.Content) error {
		return r.packs.Read(c.Text, func([]byte, bool) bool { return true })
	})
}

// withRecord calls read for a document that has text, and again for as long as that has moved.
func (r *TextReader) withRecord(doc uint32, read func(catalog.Content) error) error {
	for tried := (textstore.Place{}); ; tried, r.last = r.last.Text, (catalog.Content{}) {
		var err error
		if r.last.Doc != doc {
			r.last, err = r.store.catalog.Content(doc)
		}
		switch {
		case err == nil && r.last.Doc == 0:
			return errNoRecord
		case err != nil || r.last.TextSize == 0:
			return err
		case r.packs == nil:
			r.packs = r.store.texts.Reader()
		}
		err = read(r.last)
		if !errors.Is(err, textstore.ErrLost) || r.last.Text == tried {
			return err
		}
	}
}

// eachText visits the records that have text, the queued ones too.
func (s *Store) eachText(visit func(catalog.Content) error) error {
	if err := s.catalog.Await(0); err != nil {
		return err
	}
	return s.catalog.Contents(func(c catalog.Content) error {
		if c.TextSize == 0 {
			return nil
		}
		return visit(c)
	})
}
