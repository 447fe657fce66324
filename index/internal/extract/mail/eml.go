// Package mail reads messages with their attachments: MIME, as single files and in
// mailboxes, and Outlook's own formats.
//
// MIME is read as a stream, so the size of a mailbox or an attachment costs no memory,
// and no fault in one part loses the others.
package mail

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/extract/markup/charset"
)

const (
	// messageName has a member read as a message.
	messageName = "message.eml"
	// maxMultiparts is how deep the multiparts of one message may lie inside one another.
	maxMultiparts = 64
	// TooManyLevels is the problem of passing maxMultiparts.
	TooManyLevels document.Problem = "it has MIME parts nested more than 64 deep, which are not searched; save them as files to search them"
)

// EML writes the text of a MIME message, or of a web page that was saved as one.
func EML(d *document.Document) error {
	r, _ := lines(d)
	for next, _ := r.Peek(1); bytes.ContainsAny(next, "\r\n"); next, _ = r.Peek(1) {
		_, _ = r.Discard(1)
	}
	h := readHeader(d, r)
	if len(h.fields) == 0 { // not mail, though it may have a colon in its first line
		return plainBody(d, charset.Reader(io.MultiReader(bytes.NewReader(h.raw), r), d.Encoding), nil)
	}
	return entity(d, h, r, "text/plain", 0)
}

// lines gives a file without its byte-order mark, and with LF for the lone CR of old Macs.
func lines(d *document.Document) (_ *bufio.Reader, isVerbatim bool) {
	head, err := d.Head(lookAhead)
	d.Report(err)
	var r io.Reader = d
	if len(head) > 0 && head[0] >= 0xef {
		r = transform.NewReader(r, unicode.BOMOverride(transform.Nop))
	}
	if bytes.Count(head, []byte("\r")) > 1 && !bytes.Contains(head, []byte("\n")) {
		r = returnsAsNewlines{r}
	}
	return bufio.NewReader(r), r == io.Reader(d)
}

type returnsAsNewlines struct{ io.Reader }

func (r returnsAsNewlines) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	for i, c := range p[:n] {
		if c == '\r' {
			p[i] = '\n'
		}
	}
	return n, err
}

// entity reads a message or one of its parts, whose type is implied if it has none.
func entity(d *document.Document, h header, r *bufio.Reader, implied string, depth int) error {
	kind, params := h.parameters("content-type")
	if !strings.Contains(kind, "/") {
		kind = implied
	}
	fallback := cmp.Or(declared(params["charset"]), d.Encoding)
	h.write(d, fallback)
	body := transferDecoded(d, h.get("content-transfer-encoding"), r)
	switch {
	case kind == "multipart/encrypted":
		return document.Encrypted
	case !strings.HasPrefix(kind, "multipart/"):
		disposition, details := h.parameters("content-disposition")
		name := decodeWords(cmp.Or(details["filename"], params["name"]), fallback)
		return leaf{
			kind: kind, name: charset.Clean(d, name), params: params,
			located: h.get("content-location") != "", attached: disposition == "attachment",
			elsewhere: h.get("x-apple-content-length") != "" && isBlank(body),
		}.read(d, body, depth)
	case depth >= maxMultiparts:
		return TooManyLevels
	case kind == "multipart/digest":
		return multipart(d, body, params["boundary"], "message/rfc822", depth)
	}
	return multipart(d, body, params["boundary"], "text/plain", depth)
}

func isBlank(body *bufio.Reader) bool {
	head, _ := body.Peek(lookAhead) // the next read meets the error again
	return len(bytes.TrimSpace(head)) == 0
}

func multipart(d *document.Document, body *bufio.Reader, boundary, implied string, depth int) error {
	closed, delimiter := false, []byte("--"+boundary)
	parts := &sections{r: body, inspect: func(ahead []byte) (divider bool, drop int) {
		rest, found := bytes.CutPrefix(ahead, delimiter)
		if !found {
			return false, 0
		}
		rest, _, _ = bytes.Cut(rest, []byte("\n"))
		rest = bytes.TrimSpace(rest)
		closed = string(rest) == "--"
		return closed || len(rest) == 0, 0
	}}
	// The preamble is for programs that know no MIME, unless it is all there is.
	preamble, _ := io.ReadAll(io.LimitReader(parts, 1<<20)) // parts keeps the error
	if !parts.divided {
		d.Report(document.Damaged)
		d.Report(plainBody(d, io.MultiReader(bytes.NewReader(preamble), parts), nil))
	}
	for r := bufio.NewReader(parts); parts.next() && !closed; r.Reset(parts) {
		d.Report(entity(d, readHeader(d, r), r, implied, depth+1))
	}
	// An inner multipart that is left open loses nothing if the outer one goes on.
	if !closed && depth == 0 {
		return document.Damaged
	}
	return parts.failure()
}
