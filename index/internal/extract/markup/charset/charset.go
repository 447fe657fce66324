// Package charset decodes text by the label or the code page that a file declares,
// and never guesses.
//
// Bytes that do not decode stay invalid UTF-8 until [Write] meets them, so that they
// are a problem only if they are among the words, and not in a comment or a script.
package charset

import (
	"bytes"
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	utf "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"dowsefs/index/internal/extract/document"
)

// Named returns the encoding of a label, or nil. As in browsers and mail programs,
// ISO 8859-1, ASCII and "user-defined" stand for Windows-1252.
func Named(label string) encoding.Encoding {
	label = strings.ToLower(strings.Trim(label, " \t\r\n\"'"))
	if label == "x-user-defined" {
		label = "windows-1252"
	}
	if e := Registered(label); e != nil {
		return e
	}
	page, _ := strconv.Atoi(strings.TrimLeft(label, "-_abcdefghijklmnopqrstuvwxyz"))
	return CodePage(page)
}

// Registered knows the labels of the web, and IANA's for the code pages of DOS and
// EBCDIC. It returns nil for any other.
func Registered(label string) encoding.Encoding {
	if e, err := htmlindex.Get(label); err == nil && e != encoding.Replacement {
		return e
	}
	e, _ := ianaindex.IANA.Encoding(label) // nil if it is unknown
	return e
}

// Reader gives the UTF-8 of a text. A nil encoding stands for UTF-8.
func Reader(r io.Reader, e encoding.Encoding) io.Reader {
	if e == nil || e == utf.UTF8 {
		return r
	}
	return transform.NewReader(r, decoder(e))
}

// Decode is [Reader] for a text in memory.
func Decode(text []byte, e encoding.Encoding) []byte {
	if e != nil && e != utf.UTF8 {
		text, _, _ = transform.Bytes(decoder(e), text) // decoders replace what they cannot read
	}
	return text
}

func decoder(e encoding.Encoding) transform.Transformer {
	// Where U+FFFD can be written, it is a character like any other.
	if _, err := e.NewEncoder().String("\ufffd"); err == nil {
		return e.NewDecoder()
	}
	return marking{e.NewDecoder()}
}

// marking makes invalid UTF-8 of the U+FFFD that a decoder gives for a bad byte.
type marking struct{ transform.Transformer }

func (m marking) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	written, read, err = m.Transformer.Transform(dst, src, atEOF)
	for rest := dst[:written]; ; {
		i := bytes.Index(rest, []byte("\ufffd"))
		if i < 0 {
			return written, read, err
		}
		rest = rest[i+copy(rest[i:], "\xff\xff\xff"):]
	}
}

// Write adds decoded text to a document, less the invisible characters that would
// split a word, and reports the bytes that did not decode.
func Write(d *document.Document, text []byte) { clean(d, d, text) }

// Clean returns what [Write] would add, for a field or a name.
func Clean(d *document.Document, text []byte) string {
	var cleaned strings.Builder
	clean(&cleaned, d, text)
	return cleaned.String()
}

func clean(out io.Writer, d *document.Document, text []byte) {
	if IsShifted(text) {
		d.Report(document.Undecodable)
	}
	start := 0
	for i := 0; i < len(text); {
		if text[i] < utf8.RuneSelf {
			i++
			continue
		}
		r, size := utf8.DecodeRune(text[i:])
		invalid := size == 1
		if invalid || IsInvisible(r) {
			_, _ = out.Write(text[start:i])
			start = i + size
			if invalid {
				d.Report(document.Undecodable)
				_, _ = io.WriteString(out, " ")
			}
		}
		i += size
	}
	_, _ = out.Write(text[start:])
}

// IsInvisible reports whether a character would split a word unseen, as a soft hyphen, a joiner or
// a direction mark does. U+200B is meant to: it parts the words of scripts that have no spaces.
func IsInvisible(r rune) bool { return r >= '\u00ad' && r != '\u200b' && unicode.Is(unicode.Cf, r) }

// IsShifted reports whether a text is in one of the ISO-2022 encodings, which pass for ASCII.
func IsShifted(text []byte) bool { return bytes.Contains(text, []byte("\x1b$")) }

// Line is [Write] for a text that no word runs into or out of.
func Line(d *document.Document, text []byte) {
	d.Break()
	Write(d, text)
	d.Break()
}

// Whole returns how much of the start of a text ends with a complete character.
func Whole(text []byte) int {
	for i := len(text) - 1; i >= 0 && i > len(text)-utf8.UTFMax; i-- {
		if !utf8.FullRune(text[i:]) {
			return i
		}
	}
	return len(text)
}

// Copy is [Write] for a stream.
func Copy(d *document.Document, text io.Reader) error {
	buffer := make([]byte, 4<<10)
	for kept := 0; ; {
		n, err := text.Read(buffer[kept:])
		filled := buffer[:kept+n]
		if err != nil {
			if Write(d, filled); err == io.EOF {
				return nil
			}
			return err
		}
		whole := Whole(filled)
		Write(d, filled[:whole])
		kept = copy(buffer, filled[whole:])
	}
}
