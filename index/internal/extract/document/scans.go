package document

import (
	"io"

	"github.com/zeebo/blake3"

	"dowsefs/index/internal/outline"
)

// Scanned says that the text of a page, counted from 1, is for OCR to add here. It takes a document
// that [Document.Whole] has given.
func (d *Document) Scanned(page int, form outline.Form) {
	if d.IsOpening() {
		return
	}
	if d.original == nil {
		d.original = d.hash()
	}
	scanned := outline.ScannedPage{Original: *d.original, Locator: d.layer.keys, Number: uint32(page), Form: form}
	d.Break()
	d.mark(outline.Scan, string(scanned.Digest[:]), scanned.Numbers()...)
}

func (d *Document) hash() *outline.Original {
	hasher := blake3.New()
	size, err := io.CopyBuffer(hasher, io.NewSectionReader(d.whole, 0, d.whole.Size()), make([]byte, 128<<10))
	d.Report(err)
	return &outline.Original{Digest: outline.Digest(hasher.Sum(nil)), Size: size}
}

// Lacks says what is missing of the document until OCR has read its scanned pages.
func (d *Document) Lacks(lack outline.Lack) {
	if lack != outline.LacksLittle {
		d.mark(outline.Lacking, "", uint64(lack))
	}
}
