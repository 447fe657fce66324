package mail

import (
	"bufio"
	"bytes"
	"io"
	"slices"

	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/extract/markup"
	"dowsefs/index/internal/extract/markup/charset"
)

// bodies returns the forms of a message's body, the richest last. It has the plain one beside a
// formatted one, as either may have words that the other lacks. The pictures that go with the
// HTML are taken from what is attached.
func (s scope) bodies(it *item, attached *attachments) []mimePart {
	var forms []mimePart
	plain, text := firstFilled(it.values[tagBody])
	if text != nil {
		forms = append(forms, s.textPart("text/plain; charset=utf-8", charset.Reader(text, plain.encoding(s.page))))
	}
	html := s.html(it)
	if html != nil {
		forms = append(forms, s.withPictures(html, attached))
	} else {
		forms = append(forms, s.rtf(it, text == nil && attached.secured == nil)...)
	}
	if attached.secured != nil {
		forms = append(forms, attached.secured)
	}
	return forms
}

// firstFilled opens the first value that is more than the end of a string, or returns no reader.
func firstFilled(values []value) (value, *bufio.Reader) {
	for _, v := range values {
		r := bufio.NewReader(v.open())
		head, _ := r.Peek(3) // the next read meets the error again
		if len(head) == 3 || len(bytes.Trim(head, "\x00")) > 0 {
			return v, r
		}
	}
	return value{}, nil
}

// html returns nil if the message has none.
func (s scope) html(it *item) mimePart {
	v, content := firstFilled(it.values[tagHTML])
	if content == nil {
		return nil
	}
	e := v.encoding(charset.CodePage(int(it.numbers[tagInternetPage])))
	if e == nil {
		head, _ := content.Peek(content.Size()) // the next read meets the error again
		if s.page == nil || bytes.Contains(bytes.ToLower(head), []byte("charset")) {
			return s.textPart("text/html", content) // it may declare its own
		}
		e = s.page
	}
	return s.textPart("text/html; charset=utf-8", charset.Reader(content, e))
}

func (s scope) withPictures(html mimePart, attached *attachments) mimePart {
	parts := []mimePart{html}
	for _, a := range attached.files {
		if a.isPicture() {
			parts = append(parts, s.attachmentPart(a, "inline"))
		}
	}
	attached.files = slices.DeleteFunc(attached.files, attachment.isPicture)
	return s.multipart(`related; type="text/html"`, parts)
}

// rtf returns the body in RTF, if there is one. Few mail programs show that, so it can put its
// plain text before it.
func (s scope) rtf(it *item, needsPlain bool) []mimePart {
	_, packed := firstFilled(it.values[tagRTF])
	if packed == nil {
		return nil
	}
	rtf, err := decompressRTF(s.d, inMemory(s.d, packed))
	s.report(err)
	if len(rtf) == 0 {
		return nil
	}
	rich := func() {
		s.write("Content-Type: application/rtf\r\n")
		s.base64Body(bytes.NewReader(rtf))
	}
	if !needsPlain {
		return []mimePart{rich}
	}
	// Its objects come to light when the RTF itself is read.
	var text bytes.Buffer
	skip := func(*document.Document) error { return nil }
	file := io.NewSectionReader(bytes.NewReader(rtf), 0, int64(len(rtf)))
	s.report(document.Parse(&text, file, s.d.Encoding, markup.RTF, skip).Cause)
	return []mimePart{s.textPart("text/plain; charset=utf-8", &text), rich}
}
