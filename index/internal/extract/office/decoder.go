package office

import (
	"bufio"
	"bytes"
	"encoding/xml"
	"io"
	"regexp"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var declaration = regexp.MustCompile(`^\s*<\?xml\s(?:[^>]*?encoding\s*=\s*["']([^"']*))?[^>]*>`)

// newDecoder reads XML in the encoding that it starts in or declares. The decoder is
// spared the declaration, as it would refuse UTF-16 and version 1.1.
//
// It is not strict, for the sake of the unclosed <br> in Excel's VML and the HTML
// entities in books.
func newDecoder(content io.Reader) *xml.Decoder {
	in := bufio.NewReader(content)
	head, _ := in.Peek(3) // an error comes again with the next read
	marked := true
	switch {
	case bytes.HasPrefix(head, []byte("\xff\xfe")), bytes.HasPrefix(head, []byte("<\x00")):
		in = bufio.NewReader(transform.NewReader(in, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder()))
	case bytes.HasPrefix(head, []byte("\xfe\xff")), bytes.HasPrefix(head, []byte("\x00<")):
		in = bufio.NewReader(transform.NewReader(in, unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewDecoder()))
	case bytes.Equal(head, []byte("\ufeff")):
		_, _ = in.Discard(len(head))
	default:
		marked = false
	}
	head, _ = in.Peek(256)
	if m := declaration.FindSubmatch(head); m != nil {
		declared, err := htmlindex.Get(string(m[1]))
		// What was legible so far without decoding is not UTF-16, whatever it says.
		narrow := !bytes.HasPrefix(bytes.ToLower(m[1]), []byte("utf"))
		_, _ = in.Discard(len(m[0]))
		if err == nil && narrow && !marked {
			in = bufio.NewReader(declared.NewDecoder().Reader(in))
		}
	}
	decoder := xml.NewDecoder(in)
	decoder.Strict, decoder.Entity = false, xml.HTMLEntity
	return decoder
}
