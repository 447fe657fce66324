package pdf

import (
	"bytes"
	"encoding/xml"
	"slices"
	"strings"

	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"

	"dowsefs/index/internal/extract/document"
)

// maxBookmarks ends an outline that runs in a circle: go-pdfium's handles do not
// tell that two bookmarks are the same.
const maxBookmarks = 100_000

func (r *reader) bookmarks() {
	var pending []references.FPDF_BOOKMARK
	push := func(b *references.FPDF_BOOKMARK) {
		if b != nil {
			pending = append(pending, *b)
		}
	}
	push(get(r.pdfium.FPDFBookmark_GetFirstChild(&requests.FPDFBookmark_GetFirstChild{Document: r.doc})).Bookmark)
	seen := map[string]bool{}
	for n := 0; len(pending) > 0; n++ {
		if n == maxBookmarks {
			r.Report(document.Damaged)
			return
		}
		b := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if title := get(r.pdfium.FPDFBookmark_GetTitle(&requests.FPDFBookmark_GetTitle{Bookmark: b})).Title; !seen[title] {
			seen[title] = true
			r.Line(title)
		}
		push(get(r.pdfium.FPDFBookmark_GetNextSibling(&requests.FPDFBookmark_GetNextSibling{Document: r.doc, Bookmark: b})).Bookmark)
		push(get(r.pdfium.FPDFBookmark_GetFirstChild(&requests.FPDFBookmark_GetFirstChild{Document: r.doc, Bookmark: &b})).Bookmark)
	}
}

// xfa writes the labels and the values of a form that is kept as XML, and whose
// pages may hold no more than a plea for another viewer.
func (r *reader) xfa() {
	var packets []byte
	for i := range get(r.pdfium.FPDF_GetXFAPacketCount(&requests.FPDF_GetXFAPacketCount{Document: r.doc})).Count {
		packet := get(r.pdfium.FPDF_GetXFAPacketContent(&requests.FPDF_GetXFAPacketContent{Document: r.doc, Index: i})).Content
		r.Unpacked(int64(len(packet)))
		packets = append(packets, packet...)
	}
	r.Line(xmlText(packets, "data", "text", "exData"))
}

// xmlText returns the text of XFA or of its XHTML: what lies within the elements
// named, or all if none is.
func xmlText(source []byte, within ...string) string {
	var text strings.Builder
	decoder := xml.NewDecoder(bytes.NewReader(source))
	decoder.Strict, decoder.Entity = false, xml.HTMLEntity
	// inside counts the open elements that are named.
	for inside := 0; ; {
		token, err := decoder.RawToken()
		if err != nil {
			return strings.TrimSpace(text.String())
		}
		name, step := "", 1
		switch t := token.(type) {
		case xml.StartElement:
			name = t.Name.Local
		case xml.EndElement:
			name, step = t.Name.Local, -1
		case xml.CharData:
			// A long text without a space is a picture in base64.
			if (inside > 0 || within == nil) && (len(t) < 256 || bytes.ContainsFunc(t, func(c rune) bool { return c == ' ' || c > '~' })) {
				text.Write(t)
			}
			continue
		}
		if slices.Contains(within, name) {
			inside += step
		}
		if s := text.String(); !slices.Contains([]string{"span", "b", "i", "a"}, name) && !strings.HasSuffix(s, "\n") {
			text.WriteByte('\n')
		}
	}
}
