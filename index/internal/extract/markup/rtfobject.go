package markup

import (
	"bytes"
	"io"
	"strings"

	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/extract/markup/charset"
)

// binary reads the bytes that follow \bin.
func (p *rtf) binary(size int) {
	p.toSkip = max(p.toSkip-1, 0)
	if p.destination != objectData || len(p.object)+size > maxToken {
		_, _ = p.r.Discard(size) // the next read meets the error again
		return
	}
	data := bytes.NewBuffer(p.object)
	_, _ = io.CopyN(data, p.r, int64(size))
	p.object = data.Bytes()
}

func (p *rtf) hexDigit(c byte) {
	digit := strings.IndexByte("0123456789abcdef", c|0x20)
	switch {
	case digit < 0:
		return
	case len(p.object) > maxToken:
		p.d.Report(document.LargeMember)
	case p.halfByte:
		p.object[len(p.object)-1] |= byte(digit)
	default:
		p.object = append(p.object, byte(digit)<<4)
	}
	p.halfByte = !p.halfByte
}

// embedded reads the object that has just ended: an EmbeddedObject of [MS-OLEDS],
// which holds a document or, as a package, any file.
func (p *rtf) embedded() {
	const embeddedFormat = 2
	c := &document.Cursor{Rest: p.object}
	p.object, p.halfByte = nil, false
	if c.Take(4); c.Number() != embeddedFormat || p.deleted {
		return
	}
	class := c.Take(c.Number())
	c.Take(c.Number()) // topic
	c.Take(c.Number()) // item
	c.Rest = c.Take(c.Number())
	p.endRun()
	if !bytes.EqualFold(class, []byte("Package\x00")) {
		if bytes.HasPrefix(c.Rest, []byte("\xd0\xcf\x11\xe0")) {
			p.d.Embed("", bytes.NewReader(c.Rest))
		}
		return
	}
	c.Take(2)
	var name []byte
	name, c.Rest, _ = bytes.Cut(c.Rest, []byte{0})
	_, c.Rest, _ = bytes.Cut(c.Rest, []byte{0}) // the path that it came from
	const holdsFile = 3
	if c.Number()>>16 != holdsFile {
		return
	}
	c.Take(c.Number()) // a temporary path
	content := bytes.NewReader(c.Take(c.Number()))
	if len(name) == 0 {
		p.d.Embed("", content)
		return
	}
	p.d.Member(document.Member{Name: string(charset.Decode(name, p.page))}, content)
}
