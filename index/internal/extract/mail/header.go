package mail

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"net/mail"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/japanese"

	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/extract/markup/charset"
)

// What goes beyond a header's size, or its number of lines that are no field, is read as the body.
const maxHeader, maxStrayLines = 4 << 20, 100

type fieldUse uint8

const (
	shownField fieldUse = iota + 1
	technicalField
)

var keptFields = map[string]fieldUse{
	"subject": shownField, "from": shownField, "sender": shownField, "reply-to": shownField, "to": shownField, "cc": shownField,
	"bcc": shownField, "keywords": shownField, "comments": shownField, "newsgroups": shownField,
	"content-type": technicalField, "content-transfer-encoding": technicalField, "content-disposition": technicalField,
	"content-location": technicalField, "date": technicalField, "received": technicalField, "message-id": technicalField,
	"x-apple-content-length": technicalField,
}

type header struct {
	raw    []byte
	fields []field
}

type field struct{ name, value string }

var (
	fieldStart = regexp.MustCompile(`^[!-9;-~]+[ \t]*:`)
	// moreFields tells a line that was folded wrongly from a body with no empty line before it.
	moreFields = regexp.MustCompile(`^([^\r\n].*\n)+?(?i:from|to|subject|date|received|mime-version|content-[a-z-]+):`)
	unfolded   = strings.NewReplacer("\r", "", "\n", "")
)

func readHeader(d *document.Document, r *bufio.Reader) (h header) {
	start, strays := 0, 0
	endField := func() {
		name, value, _ := bytes.Cut(h.raw[start:], []byte(":"))
		if name := strings.ToLower(string(bytes.TrimSpace(name))); keptFields[name] != 0 {
			h.fields = append(h.fields, field{name, strings.TrimSpace(unfolded.Replace(string(value)))})
		}
		start = len(h.raw)
	}
	for midLine, ended := false, false; !ended; {
		switch ahead, _ := r.Peek(lookAhead); { // the next read meets the error again
		case len(h.raw) > maxHeader:
			d.Report(document.Damaged)
			endField()
			return h
		case midLine || len(ahead) > 0 && (ahead[0] == ' ' || ahead[0] == '\t') && len(h.raw) > 0:
		case len(ahead) == 0 || ahead[0] == '\r' || ahead[0] == '\n':
			ended = true
			endField()
		case fieldStart.Match(ahead):
			endField()
		case strays < maxStrayLines && moreFields.Match(ahead):
			h.raw, strays = append(h.raw, ' '), strays+1
		default:
			endField()
			return h
		}
		line, err := r.ReadSlice('\n')
		h.raw, midLine = append(h.raw, line...), errors.Is(err, bufio.ErrBufferFull)
	}
	return h
}

// write adds the fields that a reader sees, and the date.
func (h header) write(d *document.Document, fallback encoding.Encoding) {
	for _, f := range h.fields {
		if f.name == "date" {
			d.Written(dateOf(f.value))
		}
		if keptFields[f.name] != shownField {
			continue
		}
		switch value := charset.Clean(d, decodeWords(f.value, fallback)); f.name {
		case "subject":
			d.Subject(value)
		case "from", "sender":
			d.From(value)
		case "to", "cc", "bcc":
			d.To(value)
		default:
			d.Line(value)
		}
	}
}

// dateOf returns the zero time for what is no date. A program that names no zone is taken to mean UTC.
func dateOf(value string) time.Time {
	for _, spelled := range []string{value, value + " +0000"} {
		if date, err := mail.ParseDate(spelled); err == nil {
			return date
		}
	}
	for _, layout := range []string{time.RFC3339, time.ANSIC, time.UnixDate} {
		if date, err := time.Parse(layout, value); err == nil {
			return date
		}
	}
	return time.Time{}
}

func (h header) get(name string) string {
	for _, f := range h.fields {
		if f.name == name {
			return f.value
		}
	}
	return ""
}

var parameter = regexp.MustCompile(`[;\s]([\w*-]+)\s*=\s*(?:"((?:\\.|[^"\\])*)"?|([^;]*))`)

// parameters splits a field such as Content-Type. Unlike [mime.ParseMediaType] it
// takes values that lack their quotes, and those of RFC 2231 in any charset.
func (h header) parameters(name string) (kind string, params map[string]string) {
	kind, params = h.get(name), map[string]string{}
	for _, m := range parameter.FindAllStringSubmatch(kind, 1024) {
		key, value := strings.ToLower(m[1]), strings.TrimSpace(m[3])
		if i := strings.IndexAny(value, " \t("); i > 0 && key == "charset" {
			value = value[:i]
		}
		params[key] = strings.NewReplacer(`\"`, `"`, `\\`, `\`).Replace(m[2]) + value
	}
	for _, key := range []string{"name", "filename", "boundary"} {
		params[key] = cmp.Or(continued(params, key), params[key])
	}
	if i := strings.IndexAny(kind, "; \t("); i >= 0 {
		kind = kind[:i]
	}
	return strings.ToLower(kind), params
}

// continued returns a value of RFC 2231, which comes in pieces and names its charset.
func continued(params map[string]string, key string) string {
	var value, label string
	for i := 0; ; i++ {
		numbered := key + "*" + strconv.Itoa(i)
		plain, escaped := params[numbered], params[numbered+"*"]
		if i == 0 {
			escaped = cmp.Or(escaped, params[key+"*"])
			if pieces := strings.SplitN(escaped, "'", 3); len(pieces) == 3 {
				label, escaped = pieces[0], pieces[2]
			}
		} else if plain+escaped == "" {
			return string(charset.Decode([]byte(value), declared(label)))
		}
		unescaped, _ := url.PathUnescape(escaped)
		value += cmp.Or(plain, unescaped, escaped)
	}
}

// declared returns the encoding of a MIME label, or nil. Programs say ASCII when they
// do not know, so that declares nothing.
func declared(label string) encoding.Encoding {
	if label == "" || strings.Contains(strings.ToLower(label), "ascii") {
		return nil
	}
	return charset.Named(label)
}

var encodedWord = regexp.MustCompile(`=\?([^?*\s]+)[^?\s]*\?([bBqQ])\?([^?]*)\?=`)

// decodeWords gives the text of a field. Neighbouring encoded words are decoded as one,
// as some programs split a character between them.
func decodeWords(value string, fallback encoding.Encoding) []byte {
	var text, run []byte
	var label string
	endRun := func() {
		decoded, _ := io.ReadAll(textIn(label, bytes.NewReader(run), fallback)) // fails only if the reader does
		text, run = append(text, decoded...), nil
	}
	bare := func(s string) {
		switch endRun(); {
		case strings.Contains(s, "\x1b$"):
			text = append(text, charset.Decode([]byte(s), japanese.ISO2022JP)...)
		case utf8.ValidString(s): // RFC 6532
			text = append(text, s...)
		default:
			text = append(text, charset.Decode([]byte(s), fallback)...)
		}
	}
	end := 0
	for _, m := range encodedWord.FindAllStringSubmatchIndex(value, -1) {
		if between := value[end:m[0]]; strings.TrimSpace(between) != "" {
			bare(between)
		} else if !strings.EqualFold(label, value[m[2]:m[3]]) {
			endRun()
		}
		label, end = value[m[2]:m[3]], m[1]
		if data := value[m[6]:m[7]]; value[m[4]]|0x20 == 'b' {
			run = new(base64Decoder).decode(run, []byte(data))
		} else {
			run = unquote(run, []byte(strings.ReplaceAll(data, "_", "=20")))
		}
	}
	bare(value[end:])
	return text
}
