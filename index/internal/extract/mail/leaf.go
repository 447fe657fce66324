package mail

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"regexp"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/extract/markup"
	"dowsefs/index/internal/extract/markup/charset"
)

// leaf is a part that is a body or an attachment.
type leaf struct {
	kind, name string
	params     map[string]string
	// located is set in what a saved web page refers to, and attached in what says that it is no body.
	located, attached bool
	// elsewhere is set in an attachment that Apple Mail keeps in a file of its own.
	elsewhere bool
}

// ownEncoding has the starts of files that tell their own encoding, whatever their label.
var ownEncoding = []string{"\xef\xbb\xbf", "\xff\xfe", "\xfe\xff", "%PDF-", "PK\x03\x04", "\xd0\xcf\x11\xe0", "\x1f\x8b", `{\rtf`}

func (l leaf) read(d *document.Document, body *bufio.Reader, depth int) error {
	d.Break()
	defer d.Break()
	head, _ := body.Peek(8) // the next read meets the error again
	label, marked := l.params["charset"], false
	for _, start := range ownEncoding {
		marked = marked || bytes.HasPrefix(head, []byte(start))
	}
	decode := func(content io.Reader) io.Reader { return content }
	if !marked && strings.HasPrefix(l.kind, "text/") && (declared(label) != nil || isUTF7(label)) {
		// A byte-order mark keeps the next parser from decoding the text once more.
		decode = func(content io.Reader) io.Reader {
			return io.MultiReader(strings.NewReader("\ufeff"), textIn(label, content, nil))
		}
	}
	_, subtype, _ := strings.Cut(strings.Replace(l.kind, "/x-", "/", 1), "/")
	isHTML := subtype == "html" || subtype == "xhtml+xml" || subtype == "enriched"
	switch {
	case strings.EqualFold(l.name, "smime.p7m") || subtype == "pkcs7-mime" && !strings.HasSuffix(strings.ToLower(l.name), ".p7m"):
		d.Mention(l.name)
		return smime(d, body)
	case bytes.HasPrefix(head, []byte(TNEFSignature)):
		d.Mention(l.name)
		return tnef(d, body, depth)
	case subtype == "pkcs7-signature" || subtype == "pgp-signature" || subtype == "applefile" || l.elsewhere:
		d.Mention(l.name)
	case l.kind == "message/rfc822" || l.kind == "message/global" || l.kind == "message/news":
		d.Mention(l.name)
		d.Member(document.Member{IsMessage: true}, body)
	case (l.name != "" || l.attached) && isHTML && !marked:
		d.Member(document.Member{Name: l.name, ReadAs: "page.html", Decode: decode}, body)
	case l.name != "" || l.attached:
		d.Member(document.Member{Name: l.name, Decode: decode}, body)
	case isHTML && l.located: // a saved web page, whose title is the file's
		return markup.HTML(d.With(decode(body)))
	case isHTML:
		return markup.HTMLBody(d.With(decode(body)))
	case l.located && (subtype == "css" || subtype == "xml" || subtype == "octet-stream" || strings.HasSuffix(subtype, "script")):
	case l.kind == "text/plain" && !marked || strings.HasPrefix(l.kind, "message/"):
		return plainBody(d, textIn(label, body, d.Encoding), l.params)
	default:
		d.Embed(bodyNames[l.kind], decode(body))
	}
	return nil
}

// bodyNames tell the types of bodies that only a name tells from plain text.
var bodyNames = map[string]string{"text/calendar": "invitation.ics", "text/vcard": "card.vcf", "text/x-vcard": "card.vcf"}

func isUTF7(label string) bool { return strings.HasSuffix(strings.ToLower(label), "utf-7") }

var shifted = regexp.MustCompile(`\+[A-Za-z0-9+/]*-?`)

// textIn gives the UTF-8 of a text with a MIME label.
func textIn(label string, r io.Reader, fallback encoding.Encoding) io.Reader {
	if !isUTF7(label) {
		return charset.Reader(r, cmp.Or(declared(label), fallback))
	}
	return &lineDecoder{r: bufio.NewReader(r), decode: func(decoded, line []byte) []byte {
		return append(decoded, shifted.ReplaceAllFunc(line, func(run []byte) []byte {
			if units := new(base64Decoder).decode(nil, run[1:]); len(units) > 0 {
				return charset.Decode(units, unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM))
			}
			return []byte("+")
		})...)
	}}
}

// inMemory returns all of a part that cannot be read as a stream.
func inMemory(d *document.Document, r io.Reader) []byte {
	data, err := io.ReadAll(io.LimitReader(r, document.MaxMember))
	if d.Report(err); len(data) == document.MaxMember {
		d.Report(document.LargeMember)
	}
	return data
}
