package catalog

import (
	"encoding/binary"

	"dowsefs/index/internal/outline"
)

// Page is what OCR has made of a scanned page. It is kept under the digest of its PDF or picture, so
// that a copy of that inside any other file is not read again.
type Page struct {
	// Languages are those that it was read in, or "" if it has not been.
	Languages, Text, Problem string
}

func keyOfPage(original outline.Digest, number uint32) []byte {
	return binary.BigEndian.AppendUint32(append([]byte{pageKey}, original[:]...), number)
}

// Page returns one, or the zero value.
func (c *Catalog) Page(original outline.Digest, number uint32) (Page, error) {
	value, err := c.get(keyOfPage(original, number))
	if value == nil {
		return Page{}, err
	}
	d := decoder{rest: value}
	return Page{d.text(), d.text(), d.text()}, d.err
}

// PutPage stores one.
func (c *Catalog) PutPage(original outline.Digest, number uint32, p Page) {
	c.enqueue(change{writes: []write{{keyOfPage(original, number), encode(nil, p.Languages, p.Text, p.Problem)}}})
}

// HasPages reports whether any is stored.
func (c *Catalog) HasPages() bool {
	return c.each([]byte{pageKey}, func(_, _ []byte) error { return ErrDamaged }) != nil
}

// KeepPages deletes those of all other originals.
func (c *Catalog) KeepPages(originals map[outline.Digest]bool) error {
	return c.each([]byte{pageKey}, func(key, _ []byte) error {
		if len(key) != len(keyOfPage(outline.Digest{}, 0)) {
			return ErrDamaged
		}
		if !originals[outline.Digest(key[1:])] {
			c.enqueue(change{writes: []write{{key: append([]byte(nil), key...)}}})
		}
		return nil
	})
}
