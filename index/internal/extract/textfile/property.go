package textfile

import (
	"bytes"
	"encoding/hex"
	"regexp"
	"strings"

	"golang.org/x/text/encoding"

	"dowsefs/index/internal/extract/markup/charset"
)

// fold stands in a property's bytes where the text goes on to the file's next line. That is said
// after the word that the line's end divides.
const fold = '\n'

// property is a line of a card as it was before folding: NAME;PARAMETERS:VALUE.
type property struct {
	raw []byte
	// line is where raw starts in the file, and reached is that plus the folds in it.
	line, reached int
	// value is where that starts in raw. Until hasValue, it is how far the colon was looked for.
	value              int
	hasValue, inQuotes bool

	charset encoding.Encoding
	// isQuoted means quoted-printable, and isVerbatim a line that is of no card.
	isQuoted, isBinary, isVerbatim bool
}

var cardEnd = regexp.MustCompile(`(?i)^END:V[A-Z]+\s*$`)

// unfold returns what a line adds to the property, if it continues it.
func (p *property) unfold(line []byte) (_ []byte, continues bool) {
	indented := len(line) > 0 && (line[0] == ' ' || line[0] == '\t')
	const mostPadding = 8
	tail := max(len(p.raw)-mostPadding, 0)
	trimmed := p.raw[:tail+len(bytes.TrimRight(p.raw[tail:], " \t"))]
	switch {
	case p.isVerbatim || p.line == 0:
		return line, false
	case p.isQuoted && bytes.HasSuffix(trimmed, []byte("=")):
		p.raw = trimmed[:len(trimmed)-1]
		if indented && bytes.HasPrefix(line[1:], []byte("=")) {
			line = line[1:]
		}
		return line, !cardEnd.Match(line)
	case indented:
		return line[1:], true
	}
	// Version 2.1 need not indent base64.
	return line, p.isBinary && len(line) > 0 && bytes.IndexByte(line, ':') < 0
}

// add appends a piece of the line with a number.
func (p *property) add(piece []byte, number int) {
	if p.isBinary {
		return
	}
	if p.reached < number {
		word, ends := p.restOfWord(piece)
		if ends {
			p.raw = append(p.raw, piece[:word]...)
			p.raw = append(p.raw, bytes.Repeat([]byte{fold}, min(number-p.reached, maxLine))...)
			piece, p.reached = piece[word:], number
		}
	}
	p.raw = append(p.raw, piece...)
	if !p.isVerbatim && !p.hasValue {
		p.findValue()
	}
	if p.hasValue && !p.isBinary {
		p.findData()
	}
	if p.isBinary {
		p.raw = p.raw[:p.value]
	}
}

// restOfWord returns how much of a piece is the end of the word before it, with the space after that.
func (p *property) restOfWord(piece []byte) (size int, ends bool) {
	if p.endsWithSpace(p.raw) {
		return 0, true
	}
	for i := range piece {
		if p.endsWithSpace(piece[:i+1]) {
			return i + 1, true
		}
	}
	return 0, false
}

func (p *property) endsWithSpace(text []byte) bool {
	ends := func(space string) bool { return bytes.HasSuffix(text, []byte(space)) }
	return ends(" ") || ends(string(fold)) || ends(`\n`) || p.isQuoted && ends("=20")
}

func (p *property) findValue() {
	for ; p.value < len(p.raw) && !p.hasValue; p.value++ {
		b := p.raw[p.value]
		p.inQuotes = p.inQuotes != (b == '"')
		p.hasValue = b == ':' && !p.inQuotes
	}
	if !p.hasValue {
		return
	}
	_, parameters, _ := bytes.Cut(p.raw[:p.value-1], []byte(";"))
	for parameter := range strings.SplitSeq(strings.ToUpper(string(parameters)), ";") {
		name, value, named := strings.Cut(parameter, "=")
		if !named { // as version 2.1 allows
			name, value = "ENCODING", name
		}
		name, value = strings.TrimSpace(name), strings.Trim(value, "\" \t\n")
		switch {
		case name == "CHARSET":
			p.charset = charset.Named(value)
		case name == "ENCODING" && value == "QUOTED-PRINTABLE":
			p.isQuoted = true
		case name == "ENCODING" && (value == "B" || value == "BASE64"):
			p.isBinary = true
		}
	}
}

var dataURI = regexp.MustCompile(`^data:[\w.+/-]*\\?;base64\\?,`)

// findData tells a picture of vCard 4.
func (p *property) findData() {
	const longestType = 100
	value := p.raw[p.value:]
	p.isBinary = bytes.HasPrefix(value, []byte("data:")) && dataURI.Match(value[:min(len(value), longestType)])
}

// take removes the first bytes of the property, and returns them without quoted-printable.
func (p *property) take(size int) []byte {
	taken := make([]byte, 0, size)
	for i := 0; i < size; i++ {
		b := p.raw[i]
		if b == '=' && p.isQuoted && i >= p.value && i+2 < size {
			b, i = unquote(p.raw, i)
		}
		taken = append(taken, b)
	}
	p.raw, p.value = append(p.raw[:0], p.raw[size:]...), 0
	return taken
}

// unquote returns the byte that =XX stands for, and the index of its end. An encoded line end is a space.
func unquote(raw []byte, i int) (_ byte, end int) {
	var b [1]byte
	_, err := hex.Decode(b[:], raw[i+1:i+3])
	switch {
	case err != nil:
		return '=', i
	case endsLine(b[0]):
		return ' ', i + 2
	}
	return b[0], i + 2
}
