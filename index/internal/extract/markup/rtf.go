package markup

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/hex"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"

	"dowsefs/index/internal/extract/document"
)

// maxGroups is how many open groups have a state of their own.
const maxGroups = 1 << 16

// RTF writes the text of a file in the Rich Text Format, version 1.9.1, or of the
// HTML that Outlook wrapped in it by [MS-OXRTFEX].
func RTF(d *document.Document) error {
	p := &rtf{d: d, r: bufio.NewReader(d), fonts: map[int]font{}, group: group{font: defaultFont, fallback: 1}}
	p.created = map[string]int{}
	p.page = cmp.Or(d.Encoding, encoding.Encoding(charmap.Windows1252))
	head, _ := p.r.Peek(256) // the next read meets the error again
	start := bytes.Index(head, []byte(`{\rtf`))
	if start < 0 {
		return document.Damaged
	}
	_, _ = p.r.Discard(start)
	d.Report(p.scan())
	return p.finish()
}

// rtf is the state of reading RTF.
type rtf struct {
	d *document.Document
	r *bufio.Reader
	group
	outer  []group
	beyond int
	// fresh tells that the group has just opened, and starred that it did so with \*.
	fresh, starred bool
	// toSkip counts down the characters that stand in for the last \u.
	toSkip int

	page  encoding.Encoding
	fonts map[int]font
	// mainFont is the number of the default font.
	mainFont int

	// property is the name of a shape's property, and object the data of an OLE object.
	property, object []byte
	halfByte         bool
	rtfText
	rtfInfo
}

// group is what a pair of braces confines.
type group struct {
	destination    destination
	font, fallback int
	// aside is set in text that lies outside the flow, such as a footnote.
	aside, deleted bool
	// fontless is set where the document's code page counts, and label in the number or
	// bullet of a list item.
	fontless, label bool
	// twin is set in the copy of a destination that is meant for readers without Unicode.
	twin bool
	// notHTML is set in what only stands in for the wrapped HTML.
	notHTML bool
	// inInfo is set in the info group, and field in one of its [infoFields].
	inInfo bool
	field  string
}

func (p *rtf) scan() error {
	for {
		c, err := p.r.ReadByte()
		if err != nil {
			if err == io.EOF {
				return document.Damaged
			}
			return err
		}
		switch c {
		case '{':
			p.open()
			p.fresh = true
			continue
		case '}':
			if p.close(); len(p.outer) == 0 {
				if !p.goesOn() {
					return nil
				}
				p.open()
			}
		case '\\':
			p.control()
		case '\r', '\n':
			continue
		default:
			p.character(c)
		}
		p.fresh = p.fresh && c == ' '
	}
}

func (p *rtf) open() {
	if p.toSkip, p.starred = 0, false; len(p.outer) == maxGroups {
		p.beyond++
		p.d.Report(document.Damaged)
		return
	}
	p.outer = append(p.outer, p.group)
}

func (p *rtf) close() {
	if p.toSkip, p.starred = 0, false; p.beyond > 0 {
		p.beyond--
		return
	}
	inner, outer := p.group, p.outer[len(p.outer)-1]
	switch {
	case inner.field != "" && outer.field == "":
		p.endField()
	case inner.destination == creationTime && outer.destination != creationTime:
		p.endCreationTime()
	}
	if inner.aside && (!outer.aside || inner.destination != outer.destination) {
		p.addRune('\n')
	}
	p.group, p.outer = outer, p.outer[:len(p.outer)-1]
	if inner.destination == objectData && outer.destination != objectData {
		p.embedded()
	}
}

// goesOn tells a brace too many from the end, which padding may follow.
func (p *rtf) goesOn() bool {
	next, _ := p.r.Peek(512)
	next, _, _ = bytes.Cut(next, []byte{0})
	return bytes.ContainsAny(next, `\}`)
}

func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }

// control reads what follows a backslash.
func (p *rtf) control() {
	next, _ := p.r.Peek(64)
	if len(next) == 0 {
		return
	}
	end := 0
	for end < len(next) && isLetter(next[end]) {
		end++
	}
	if end == 0 {
		p.symbol(next)
		return
	}
	word, n, sign := string(next[:end]), 1, 1
	if end+1 < len(next) && next[end] == '-' && next[end+1]-'0' <= 9 {
		sign, end = -1, end+1
	}
	if end < len(next) && next[end]-'0' <= 9 {
		for n = 0; end < len(next) && next[end]-'0' <= 9; end++ {
			n = min(n, 1<<27)*10 + int(next[end]-'0')
		}
	}
	if end < len(next) && next[end] == ' ' {
		end++
	}
	_, _ = p.r.Discard(end)
	switch {
	case word == "bin":
		p.binary(sign * n)
	case p.toSkip > 0 && word != "u":
		p.toSkip--
	default:
		p.word(word, sign*n)
	}
	p.starred = false
}

func (p *rtf) symbol(next []byte) {
	c := next[0]
	var value [1]byte
	if c == '\'' && len(next) >= 3 {
		if _, err := hex.Decode(value[:], next[1:3]); err == nil {
			_, _ = p.r.Discard(3)
			p.character(value[0])
			return
		}
	}
	_, _ = p.r.Discard(1)
	switch c {
	case '\\', '{', '}':
		p.character(c)
	case '*':
		p.starred = p.fresh // OpenOffice also stars a style in the middle of a text
	case '~':
		p.character(' ')
	case '_':
		p.character('-')
	case '\r', '\n':
		p.word("par", 1)
	default: // an optional hyphen, for one
		p.toSkip = max(p.toSkip-1, 0)
	}
}
