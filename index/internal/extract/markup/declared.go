package markup

import (
	"bytes"
	"cmp"
	"io"
	"regexp"

	"golang.org/x/net/html"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/extract/markup/charset"
)

// declarationWindow is how far into a file its charset may be declared. The standard
// says 1,024 bytes, but browsers honour one that follows long comments and scripts.
const declarationWindow = 64 << 10

// signatures are the byte-order marks, and the ways to write a leading "<" by which
// the XML standard tells UTF-16 without one. [charset.Write] drops the mark itself.
var signatures = []struct {
	start string
	encoding.Encoding
}{
	{"\xef\xbb\xbf", unicode.UTF8},
	{"\xff\xfe\x00\x00", utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)},
	{"\x00\x00\xfe\xff", utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)},
	{"\xff\xfe", unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)},
	{"\xfe\xff", unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)},
	{"<\x00", unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)},
	{"\x00<", unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)},
}

var (
	xmlEncoding    = regexp.MustCompile(`^\s*<\?xml[^>]*\sencoding\s*=\s*["']?([\w.:-]+)`)
	contentCharset = regexp.MustCompile(`(?i)charset\s*=\s*["']?([\w.:-]+)`)
)

// decoded gives a file as UTF-8: by its signature, else by what declared finds in
// its head, else by what the user said.
func decoded(d *document.Document, declared func(head []byte) encoding.Encoding) io.Reader {
	head, err := d.Head(4)
	d.Report(err)
	for _, s := range signatures {
		if bytes.HasPrefix(head, []byte(s.start)) {
			return charset.Reader(d, s.Encoding)
		}
	}
	head, err = d.Head(declarationWindow)
	d.Report(err)
	return charset.Reader(d, cmp.Or(declared(head), d.Encoding))
}

// labelled returns the encoding of the label that a pattern finds, or nil.
func labelled(pattern *regexp.Regexp, text []byte) encoding.Encoding {
	match := pattern.FindSubmatch(text)
	if match == nil {
		return nil
	}
	e := charset.Named(string(match[1]))
	// A label that was legible as ASCII is wrong if it says UTF-16.
	if string(charset.Decode([]byte("<a"), e)) != "<a" {
		return unicode.UTF8
	}
	return e
}

func declaredInXML(head []byte) encoding.Encoding { return labelled(xmlEncoding, head) }

func declaredInHTML(head []byte) encoding.Encoding {
	e := declaredInXML(head)
	for z := html.NewTokenizer(bytes.NewReader(head)); e == nil && z.Next() != html.ErrorToken; {
		z.AllowCDATA(true)
		if bytes.HasSuffix(z.Raw(), []byte("/>")) {
			z.NextIsNotRawText()
		}
		if name, _ := z.TagName(); string(name) == "meta" {
			switch a := attributesOf(z); {
			case a["charset"] != "":
				e = labelled(contentCharset, []byte("charset="+a["charset"]))
			case a["http-equiv"] != "":
				e = labelled(contentCharset, []byte(a["content"]))
			}
		}
	}
	return e
}
