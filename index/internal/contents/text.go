package contents

import (
	"errors"
	"fmt"

	"dowsefs/index/internal/catalog"
	"dowsefs/index/internal/textstore"
)

// errNoRecord is the error for a document that has been dropped.
var errNoRecord = fmt.Errorf("%w, with its record", textstore.ErrLost)

// TextReader reads stored texts on one goroutine.
type TextReader struct {
	store *Store
	packs *textstore.Reader
}

// TextReader returns a reader, which the caller closes.
func (s *Store) TextReader() *TextReader { return &TextReader{store: s} }

// Close closes the open pack.
func (r *TextReader) Close() {
	if r.packs != nil {
		r.packs.Close()
	}
}

// Read passes the text of a document to visit, a block at a time, until that returns false. It
// first calls begin with the text's size, and again if the text moves to another pack meanwhile.
func (r *TextReader) Read(doc uint32, begin func(size int64), visit func(text []byte, last bool) bool) error {
	var tried textstore.Place
	for {
		content, err := r.store.catalog.Content(doc)
		switch {
		case err == nil && content.Doc == 0:
			return errNoRecord
		case err != nil || content.TextSize == 0:
			return err
		case r.packs == nil:
			r.packs = r.store.texts.Reader()
		}
		begin(content.TextSize)
		err = r.packs.Read(content.Text, visit)
		if !errors.Is(err, textstore.ErrLost) || content.Text == tried {
			return err
		}
		tried = content.Text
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
