package textfile

import (
	"bytes"
	"regexp"

	"golang.org/x/text/encoding"

	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/extract/markup/charset"
)

// Cards reads vCard, iCalendar and vCalendar. It takes bytes, as a line may be folded inside a
// character and each property may declare its charset.
func Cards(d *document.Document) Filter { return newCards(d, d.Encoding, false) }

// DecodedCards is [Cards] for a file that is in UTF-8 by now, whatever its properties declare.
func DecodedCards(d *document.Document) Filter { return newCards(d, nil, true) }

func newCards(d *document.Document, fallback encoding.Encoding, isDecoded bool) *cards {
	c := &cards{d: d, fallback: fallback, isDecoded: isDecoded, line: 1, textLine: 1}
	c.use = c.take
	return c
}

type cards struct {
	splitter
	d         *document.Document
	fallback  encoding.Encoding
	isDecoded bool
	// begun is set by the first card. Files of other kinds have the extension .vcf too.
	begun bool
	// line is the file's current line, and textLine the one that the text has reached.
	line, textLine int
	last           ending
	property       property
}

var cardStart = regexp.MustCompile(`(?i)^\s*BEGIN\s*:\s*V`)

func (c *cards) End() {
	c.emit(endOfFile)
	c.endProperty()
}

func (c *cards) take(line []byte, end ending) {
	c.begun = c.begun || cardStart.Match(line)
	p := &c.property
	continues := c.last == cut
	if c.begun && !continues {
		line, continues = p.unfold(line)
	}
	if !continues {
		c.endProperty()
		*p = property{raw: p.raw[:0], line: c.line, reached: c.line, isVerbatim: !c.begun}
	}
	p.add(line, c.line)
	if len(p.raw) > maxLine {
		c.write(max(wholeWords(p.raw), p.value))
	}
	c.last = end
	if end == newline {
		c.line++
	}
}

func (c *cards) endProperty() {
	if c.property.line == 0 {
		return
	}
	c.write(len(c.property.raw))
	if c.last != endOfFile {
		c.d.AddRune('\n')
		c.textLine++
	}
}

// write adds the first bytes of the property to the text.
func (c *cards) write(size int) {
	p := &c.property
	text := p.take(size)
	e := c.fallback
	if p.charset != nil && (!c.isDecoded || p.isQuoted) {
		e = p.charset
	}
	text = charset.Decode(text, e)
	if !p.isVerbatim {
		text = unescape(text)
	}
	for more := true; more; {
		var piece []byte
		piece, text, more = bytes.Cut(text, []byte{fold})
		if len(piece) > 0 && c.textLine != p.line {
			c.d.OnLine(p.line)
			c.textLine = p.line
		}
		charset.Write(c.d, piece)
		if more {
			p.line++
		}
	}
}

// unescape works in place.
func unescape(text []byte) []byte {
	kept := text[:0]
	for i := 0; i < len(text); i++ {
		b := text[i]
		if b == '\\' && i+1 < len(text) {
			switch text[i+1] {
			case 'n', 'N':
				b = ' '
				i++
			case '\\', ',', ';', ':', '"':
				b = text[i+1]
				i++
			}
		}
		kept = append(kept, b)
	}
	return kept
}
