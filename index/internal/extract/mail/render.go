package mail

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"hash/crc32"
	"io"
	"mime/quotedprintable"
	"strings"
	"unicode"

	"golang.org/x/text/encoding"

	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/extract/markup/charset"
)

// rendering writes an item as MIME. The same item always gives the same bytes.
//
// All of a user's text is encoded, so none of it can pass for a field or a boundary. Bytes that
// do not decode are passed on, for the reader of the MIME to report.
type rendering struct {
	d *document.Document
	// report takes the problems of the item itself.
	report func(error)
	// out never fails.
	out *bufio.Writer
	// seed and multiparts make up the boundaries.
	seed       uint32
	multiparts int
}

// render gives the MIME of a message to use, and renders only as much as that reads.
func render(d *document.Document, message *item, report func(error), use func(io.Reader)) {
	content, stop := pull(func(w io.Writer) {
		r := &rendering{d: d, report: report, out: bufio.NewWriter(w)}
		scope{rendering: r, page: d.Encoding}.message(message)
		_ = r.out.Flush()
	})
	defer stop()
	use(content)
}

// readItem reads a message that is the document itself.
func readItem(d *document.Document, message *item, depth int) {
	render(d, message, d.Report, func(content io.Reader) {
		r := bufio.NewReader(content)
		d.Report(entity(d, readHeader(d, r), r, "text/plain", depth))
	})
}

// scope is the rendering of one message, which may be attached to another.
type scope struct {
	*rendering
	// page is the encoding of its 8-bit strings.
	page  encoding.Encoding
	depth int
}

// mimePart writes the Content fields of a part, an empty line and its body.
type mimePart func()

func (s scope) message(it *item) {
	s.page = cmp.Or(it.codePage(), s.page)
	header := s.header(it)
	if s.depth == 0 {
		s.seed = crc32.ChecksumIEEE(header)
	}
	_, _ = s.out.Write(header)
	s.write("MIME-Version: 1.0\r\n")

	attached := s.attachments(it)
	var parts []mimePart
	bodies := s.bodies(it, &attached)
	if len(bodies) > 0 {
		parts = append(parts, s.multipart("alternative", bodies))
	}
	shown := s.details(it) + attached.links
	if shown != "" || len(bodies) == 0 {
		parts = append(parts, s.textPart("text/plain; charset=utf-8", strings.NewReader(shown)))
	}
	for _, a := range attached.files {
		parts = append(parts, s.attachmentPart(a, "attachment"))
	}
	s.multipart("mixed", parts)()
}

func (r *rendering) write(text string) { _, _ = r.out.WriteString(text) }

// boundaryStart is what no base64 or quoted-printable has in it.
func (r *rendering) boundaryStart() string { return fmt.Sprintf("=_%08x_", r.seed) }

// multipart returns a lone part as it is.
func (r *rendering) multipart(subtype string, parts []mimePart) mimePart {
	if len(parts) == 1 {
		return parts[0]
	}
	return func() {
		r.multiparts++
		boundary := fmt.Sprintf("%s%d_", r.boundaryStart(), r.multiparts)
		r.write("Content-Type: multipart/" + subtype + ";\r\n boundary=\"" + boundary + "\"\r\n")
		for _, part := range parts {
			r.write("\r\n--" + boundary + "\r\n")
			part()
		}
		r.write("\r\n--" + boundary + "--\r\n")
	}
}

func (r *rendering) textPart(contentType string, text io.Reader) mimePart {
	return func() {
		r.write("Content-Type: " + contentType + "\r\nContent-Transfer-Encoding: quoted-printable\r\n\r\n")
		encoder := quotedprintable.NewWriter(r.out)
		_, err := io.CopyBuffer(&withoutNULs{Writer: encoder}, text, make([]byte, 2<<10))
		r.report(err)
		_ = encoder.Close()
	}
}

// withoutNULs drops those that end a text, and writes a space for the others.
type withoutNULs struct {
	io.Writer
	pending bool
}

func (w *withoutNULs) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		text, after, found := bytes.Cut(rest, []byte{0})
		if w.pending && len(text) > 0 {
			_, _ = w.Writer.Write([]byte(" "))
			w.pending = false
		}
		_, _ = w.Writer.Write(text)
		rest, w.pending = after, w.pending || found
	}
	return len(p), nil
}

// base64Body ends the header of a part, and writes its content.
func (r *rendering) base64Body(content io.Reader) {
	const bytesPerLine = 57
	r.write("Content-Transfer-Encoding: base64\r\n\r\n")
	data := make([]byte, 64*bytesPerLine)
	for {
		n, err := io.ReadFull(content, data)
		for rest := data[:n]; len(rest) > 0; rest = rest[min(len(rest), bytesPerLine):] {
			line := base64.StdEncoding.AppendEncode(r.out.AvailableBuffer(), rest[:min(len(rest), bytesPerLine)])
			_, _ = r.out.Write(append(line, "\r\n"...))
		}
		if err == io.EOF || err == io.ErrUnexpectedEOF {
			return
		}
		if err != nil {
			r.report(err)
			return
		}
	}
}

// bytesOf returns a value that is no body or attachment, and so is short.
func (r *rendering) bytesOf(v value) []byte {
	const longest = 1 << 20
	data, err := io.ReadAll(io.LimitReader(v.open(), longest))
	r.report(err)
	return data
}

// text returns a string as UTF-8, with all its line ends.
func (s scope) text(v value) string {
	return strings.TrimRight(string(charset.Decode(s.bytesOf(v), v.encoding(s.page))), "\x00")
}

// texts returns the strings of a property that are not blank.
func (s scope) texts(it *item, tag uint16) []string {
	var texts []string
	for _, v := range it.values[tag] {
		if v.kind != typeString8 && v.kind != typeUnicode {
			continue
		}
		text := s.text(v)
		if strings.TrimSpace(text) != "" {
			texts = append(texts, text)
		}
	}
	return texts
}

// line returns the first string that one of the properties has, as one line.
func (s scope) line(it *item, tags ...uint16) string {
	for _, tag := range tags {
		for _, text := range s.texts(it, tag) {
			return oneLine(text)
		}
	}
	return ""
}

// oneLine writes spaces for control characters.
func oneLine(text string) string {
	return strings.TrimSpace(strings.Join(strings.FieldsFunc(text, isControl), " "))
}

func isControl(r rune) bool { return unicode.IsControl(r) || r == '\u2028' || r == '\u2029' }
