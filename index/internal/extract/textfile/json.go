package textfile

import (
	"bytes"
	"strconv"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"dowsefs/index/internal/extract/document"
)

// JSON resolves the escapes in strings, and leaves all else. It allows for comments and single quotes.
func JSON(d *document.Document) Filter { return &jsonFilter{d: d} }

// Notebook is [JSON] without the pictures that Jupyter keeps in base64.
func Notebook(d *document.Document) Filter { return &jsonFilter{d: d, pictures: pictureTypes} }

var pictureTypes = document.Set("image/png image/jpeg image/gif image/webp image/bmp application/pdf")

type jsonState uint8

const (
	betweenStrings jsonState = iota
	inString
	inEscape
	inLineComment
	inBlockComment
)

type jsonFilter struct {
	d        *document.Document
	terminal Colours
	text     []byte

	state           jsonState
	quote, previous byte
	// escape is what has come of one after its backslash.
	escape []byte
	// high is the first half of a surrogate pair, or 0.
	high rune

	// pictures are the keys whose values are left out, and key is the start of the last string.
	pictures           map[string]bool
	key                []byte
	inPicture, inArray bool
}

func (f *jsonFilter) Write(content []byte) (int, error) {
	for _, b := range content {
		switch f.state {
		case betweenStrings:
			f.between(b)
		case inString:
			f.character(b)
		case inEscape:
			f.escaped(b)
		case inLineComment, inBlockComment:
			f.comment(b)
		}
	}
	_, _ = f.d.Write(f.terminal.Strip(f.text))
	f.text = f.text[:0]
	return len(content), nil
}

func (f *jsonFilter) End() {
	if f.state == inEscape {
		f.keepEscape()
	}
	_, _ = f.Write(nil)
}

func (f *jsonFilter) between(b byte) {
	previous := f.previous
	f.text, f.previous = append(f.text, b), b
	switch b {
	case '"', '\'':
		f.state, f.quote, f.key = inString, b, f.key[:0]
	case '/':
		if previous == '/' {
			f.state, f.previous = inLineComment, 0
		}
	case '*':
		if previous == '/' {
			f.state, f.previous = inBlockComment, 0
		}
	case ':':
		f.inPicture, f.inArray = f.pictures[string(f.key)], false
	case '[':
		f.inArray = true
	case ',':
		f.inPicture = f.inPicture && f.inArray
	case '{', '}', ']':
		f.inPicture = false
	}
}

func (f *jsonFilter) comment(b byte) {
	previous := f.previous
	f.text, f.previous = append(f.text, b), b
	if f.state == inLineComment && endsLine(b) || f.state == inBlockComment && previous == '*' && b == '/' {
		f.state, f.previous = betweenStrings, 0
	}
}

func endsLine(b byte) bool { return b == '\n' || b == '\r' }

// character ends a string at the end of its line, so that a lost quote spoils no other.
func (f *jsonFilter) character(b byte) {
	if b == '\\' {
		f.state, f.escape = inEscape, f.escape[:0]
		return
	}
	f.dropHalf()
	if b == f.quote || endsLine(b) {
		f.state, f.text = betweenStrings, append(f.text, b)
		return
	}
	const longestKey = 32
	if f.pictures != nil && len(f.key) < longestKey {
		f.key = append(f.key, b)
	}
	if !f.inPicture {
		f.text = append(f.text, b)
	}
}

func (f *jsonFilter) escaped(b byte) {
	const digits = 4
	switch {
	case len(f.escape) == 0 && b == 'u':
		f.escape = append(f.escape, b)
	case len(f.escape) == 0 && bytes.IndexByte([]byte("bfnrt"), b) >= 0:
		f.resolve(' ')
	case len(f.escape) == 0 && bytes.IndexByte([]byte(`"'\/`), b) >= 0:
		f.resolve(rune(b))
	case len(f.escape) == 0 || !unicode.Is(unicode.ASCII_Hex_Digit, rune(b)):
		f.keepEscape()
		f.character(b)
	case len(f.escape) < digits:
		f.escape = append(f.escape, b)
	default:
		code, _ := strconv.ParseUint(string(append(f.escape[1:], b)), 16, 16) // all are digits
		f.resolve(rune(code))
	}
}

// keepEscape writes one that JSON does not have, as in a path of Windows.
func (f *jsonFilter) keepEscape() {
	f.dropHalf()
	f.state, f.text = inString, append(append(f.text, '\\'), f.escape...)
}

// resolve gives a space for a control character, since an escaped newline is no line of the file.
func (f *jsonFilter) resolve(c rune) {
	f.state = inString
	pair := utf16.DecodeRune(f.high, c)
	if pair != unicode.ReplacementChar {
		c, f.high = pair, 0
	}
	f.dropHalf()
	switch {
	case f.inPicture:
	case utf16.IsSurrogate(c):
		f.high = c
	case c < ' ' && c != escape:
		f.text = append(f.text, ' ')
	default:
		f.text = utf8.AppendRune(f.text, c)
	}
}

// dropHalf gives up a surrogate whose other half has not come.
func (f *jsonFilter) dropHalf() {
	if f.high != 0 {
		f.high, f.text = 0, utf8.AppendRune(f.text, unicode.ReplacementChar)
	}
}
