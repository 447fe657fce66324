package mail

import (
	"bufio"
	"io"

	"dowsefs/index/internal/extract/document"
)

// The tags of X.690 that an envelope is read by.
const (
	endOfContents     = 0x00
	octets            = 0x04
	identifier        = 0x06
	constructed       = 0x20
	constructedOctets = constructed | octets
	sequence          = 0x30
	explicit          = 0xa0
)

// berReader goes through the elements of BER in the order of their bytes, into each constructed one.
// encoding/asn1 needs all in memory, and refuses the indefinite lengths that many signers write.
type berReader struct {
	r   *bufio.Reader
	tag byte
	// left is what is unread of a primitive element's value.
	left int64
	// open counts the constructed strings of octets that no mark has ended.
	open int
	// err is set once the data has ended inside an element.
	err error
}

// noTag is what follows the end of the data.
const noTag = 0xff

// next passes over the rest of the current element, and returns the tag of the next.
func (b *berReader) next() byte {
	_, err := io.CopyN(io.Discard, b.r, b.left)
	b.tag, b.left = noTag, 0
	if err == nil {
		err = b.readHeader()
	}
	if err != nil {
		b.err = document.Damaged
	}
	return b.tag
}

func (b *berReader) readHeader() error {
	const longForm, mostDigits = 0x80, 7
	var header [2]byte
	if _, err := io.ReadFull(b.r, header[:]); err != nil {
		return err
	}
	size := int64(header[1])
	if size >= longForm {
		digits := make([]byte, size-longForm)
		if _, err := io.ReadFull(b.r, digits); err != nil || len(digits) > mostDigits {
			return document.Damaged
		}
		size = 0
		for _, digit := range digits {
			size = size<<8 | int64(digit)
		}
	}
	b.tag = header[0]
	switch {
	case b.tag == constructedOctets:
		b.open++
	case b.tag == endOfContents:
		b.open = max(b.open-1, 0)
	case b.tag&constructed == 0:
		b.left = size
	}
	return nil
}

// value returns that of a primitive element, or "" if it is longer than most.
func (b *berReader) value(most int) string {
	if b.left > int64(most) {
		return ""
	}
	value, _ := b.r.Peek(int(b.left)) // next meets the error again
	return string(value)
}

// Read gives the string of octets that the current element starts, which may come in many pieces.
// Damage ends it, and is kept in err.
func (b *berReader) Read(p []byte) (int, error) {
	for b.tag != octets || b.left == 0 {
		if b.open == 0 || b.tag != octets && b.tag != constructedOctets && b.tag != endOfContents {
			return 0, io.EOF
		}
		b.next()
	}
	n, err := b.r.Read(p[:min(int64(len(p)), b.left)])
	b.left -= int64(n)
	if err != nil {
		b.tag, b.err = noTag, document.Damaged
		return n, io.EOF
	}
	return n, nil
}
