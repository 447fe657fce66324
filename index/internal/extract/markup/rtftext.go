package markup

import (
	"bytes"
	"cmp"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/extract/markup/charset"
)

// rtfText is the text of RTF on its way out.
type rtfText struct {
	// run holds bytes of one kind until they are decoded together, as a character of
	// two bytes may be written in two ways, or in two groups.
	run  []byte
	kind runKind
	// surrogate is the first half of a pair.
	surrogate rune
	// notes holds the asides until their paragraph ends, so they part no word of it.
	notes    []byte
	fromHTML bool
	html     []byte
}

type runKind struct {
	page              encoding.Encoding
	aside, tag, field bool
}

func (p *rtf) showing() bool {
	return (p.destination == shown || p.destination == htmlTag) && !p.deleted && !p.twin && !p.notHTML
}

// character takes a byte of text, in the code page of the font.
func (p *rtf) character(c byte) {
	switch {
	case p.toSkip > 0:
		p.toSkip--
	case p.destination == propertyName && len(p.property) < 64:
		p.property = append(p.property, c)
	case p.destination == objectData:
		p.hexDigit(c)
	case p.showing():
		number := p.font
		if number == defaultFont {
			number = p.mainFont
		}
		f := p.fonts[number]
		if p.fontless || p.page == unicode.UTF8 {
			f = font{}
		}
		if p.surrogate = 0; f.symbols && isLetter(c) || (f.symbols || p.label) && c >= utf8.RuneSelf {
			c = ' '
		}
		p.startRun(cmp.Or(f.page, p.page), c == ' ')
		p.run = append(p.run, c)
	}
}

// addUnit takes a unit of UTF-16, which RTF writes as a signed number.
func (p *rtf) addUnit(n int) {
	r, first := rune(n), p.surrogate
	if n < 0 {
		r = rune(uint16(n))
	}
	switch p.surrogate = 0; {
	case r >= 0xd800 && r < 0xdc00:
		p.surrogate = r
	case utf16.IsSurrogate(r):
		p.addRune(utf16.DecodeRune(first, r))
	default:
		p.addRune(r)
	}
}

func (p *rtf) addRune(r rune) {
	if p.showing() {
		p.startRun(nil, true)
		p.run = utf8.AppendRune(p.run, r)
		if r == '\n' && !p.aside && len(p.notes) > 0 {
			p.writeNotes()
		}
	}
}

// startRun ends a run that is long, or of another kind. A place between characters is
// the better one to end it.
func (p *rtf) startRun(page encoding.Encoding, between bool) {
	kind := runKind{page, p.aside, p.destination == htmlTag, p.field != ""}
	if kind != p.kind || len(p.run) > maxPiece || between && len(p.run) > 4<<10 {
		p.endRun()
		p.kind = kind
	}
}

func (p *rtf) endRun() {
	text := charset.Decode(p.run, p.kind.page)
	switch p.run = p.run[:0]; {
	case len(p.html) > maxToken:
		p.d.Report(document.LargeMember)
	case p.kind.field && len(p.value) < maxPiece:
		p.value = append(p.value, text...)
	case p.kind.tag:
		p.html = append(p.html, text...)
	case p.fromHTML:
		p.html = append(p.html, html.EscapeString(string(text))...)
	case p.kind.aside:
		if p.notes = append(p.notes, text...); len(p.notes) > maxPiece {
			p.writeNotes()
		}
	default:
		charset.Write(p.d, text)
	}
}

func (p *rtf) writeNotes() {
	if len(p.run) > 0 {
		p.endRun()
	}
	charset.Line(p.d, p.notes)
	p.notes = p.notes[:0]
}

func (p *rtf) finish() error {
	p.writeNotes()
	charset.Line(p.d, p.value) // of an entry that was cut short
	return readHTML(p.d, bytes.NewReader(p.html))
}
