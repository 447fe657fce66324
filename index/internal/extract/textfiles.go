package extract

import (
	"bytes"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"

	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/extract/textfile"
)

// filtered returns the parser of a format that is decoded as plain text is.
func filtered(newFilter func(*document.Document) textfile.Filter) document.Parser {
	return func(d *document.Document) error {
		head, isText := textHead(d)
		if !isText {
			return nil
		}
		filter := newFilter(d)
		err := copyText(filter, d, d.Encoding, make([]byte, min(32<<10, 4*len(head)+64)))
		filter.End()
		return err
	}
}

// readCards leaves the decoding to each property, unless the file's encoding hides where they are.
func readCards(d *document.Document) error {
	const mark = "\ufeff"
	head, err := d.Head(len(mark))
	d.Report(err)
	if marksUTF16(head) || hidesASCII(d.Encoding) {
		return filtered(textfile.DecodedCards)(d)
	}
	_, isText := textHead(d)
	if !isText {
		return nil
	}
	filter := textfile.Cards(d)
	if bytes.Equal(head, []byte(mark)) {
		filter = textfile.DecodedCards(d)
		_, _ = io.CopyN(io.Discard, d, int64(len(mark))) // they are in memory
	}
	_, err = io.Copy(filter, d)
	filter.End()
	return err
}

// textHead starts the text of a file that is named like text, unless it holds binary data. As with
// plain text, that is no problem inside another file, where macOS keeps attributes under such names.
func textHead(d *document.Document) (head []byte, isText bool) {
	head, err := d.Head(HeadSize)
	d.Report(err)
	if !isBinary(head) || hidesASCII(d.Encoding) {
		d.OnLine(1)
		return head, true
	}
	if d.Name == "" {
		d.Report(document.Problem(notText))
	}
	return head, false
}

// isBinary is for a file without a signature. Damaged text has control characters too, but in few stretches.
func isBinary(head []byte) bool {
	text, _, _ := transform.Bytes(decoder(nil), head) // it replaces what it cannot read
	early, _ := controlsIn(text[:min(len(text), 128)])
	stretches, controls := controlsIn(text)
	return early > 1 || stretches > 1+len(text)/64 || controls > 0 && controls == len(text)
}

func hidesASCII(e encoding.Encoding) bool {
	if e == nil {
		return false
	}
	space, _ := e.NewEncoder().String(" ")
	return space != " "
}
