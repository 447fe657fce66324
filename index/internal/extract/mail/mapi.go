package mail

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/extract/markup"
	"dowsefs/index/internal/extract/markup/charset"
)

// item is a message, a recipient or an attachment as Outlook sees it: a set of the
// properties of [MS-OXPROPS]. Both .msg and TNEF are read into items.
type item struct {
	numbers                 map[uint16]uint32
	values                  map[uint16][]value
	recipients, attachments []*item
	// embedded is the message that an attachment is, or nil.
	embedded *item
}

// value is a string or the bytes of a property, and can be read once.
type value struct {
	kind uint16
	io.Reader
}

func newItem() *item { return &item{numbers: map[uint16]uint32{}, values: map[uint16][]value{}} }

// The types of properties.
const (
	typeInteger, typeObject, typeBinary = 0x0003, 0x000d, 0x0102
	typeString8, typeUnicode            = 0x001e, 0x001f
	typeMultiple                        = 0x1000
)

// The properties that are read by name.
const (
	tagClass, tagSubject, tagDisplayName            = 0x001a, 0x0037, 0x3001
	tagBody, tagRTF, tagHTML                        = 0x1000, 0x1009, 0x1013
	tagData, tagShortName, tagLongName, tagMIMEType = 0x3701, 0x3704, 0x3707, 0x370e
	tagInternetPage, tagLocale, tagPage             = 0x3fde, 0x3ff1, 0x3ffd
	// tagNamed stands for the named properties that are shown, whose numbers differ
	// from file to file.
	tagNamed = 0x8000
)

var (
	// recipientTags are the name and the addresses.
	recipientTags = []uint16{tagDisplayName, 0x3003, 0x39fe}
	messageTags   = []uint16{
		tagSubject, 0x0c1a, 0x0c1f, 0x5d01, 0x0042, 0x0065, 0x5d02, // the sender, and on whose behalf
		0x0e04, 0x0e03, 0x0e02, // To, Cc and Bcc
		tagDisplayName, 0x3a06, 0x3a44, 0x3a11, 0x3a4f, 0x3a48, 0x3a30, 0x3a4e, // a contact's names, spouse, assistant and manager
		0x3a16, 0x3a17, 0x3a18, 0x3a19, 0x3a46, 0x3a50, 0x3a51, // work and web pages
		0x3a08, 0x3a09, 0x3a1a, 0x3a1b, 0x3a1c, 0x3a1f, 0x3a21, 0x3a23, 0x3a24, 0x3a25, 0x3a2f, 0x3a57, // telephones
		0x3a15, 0x3a26, 0x3a27, 0x3a28, 0x3a29, 0x3a2a, 0x3a59, 0x3a5a, 0x3a5b, 0x3a5c, 0x3a5d, // addresses
		tagNamed,
	}
	// shownNames are a contact's postal, mail and chat addresses, the place of an
	// appointment, and the owner of a task.
	shownNames = []uint32{0x801a, 0x801b, 0x801c, 0x8083, 0x8093, 0x80a3, 0x8062, 0x8208, 0x811f}
)

var utf16 = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)

// codePage returns the encoding that a message declares for its 8-bit strings, or nil.
func (it *item) codePage() encoding.Encoding {
	const utf16Page, westernPage = 1200, 1252
	own := int(it.numbers[tagPage])
	e := charset.CodePage(own)
	if e != nil && own != utf16Page {
		return e
	}
	locale := int(it.numbers[tagLocale])
	page := cmp.Or(charset.LanguagePage(locale), charset.SystemPage(int(it.numbers[tagInternetPage])))
	if page == 0 && locale != 0 {
		page = westernPage
	}
	return charset.CodePage(page)
}

// text gives a string as UTF-8.
func (v value) text(page encoding.Encoding) io.Reader {
	if v.kind == typeUnicode {
		page = utf16
	}
	return charset.Reader(v, page)
}

func (v value) line(d *document.Document, page encoding.Encoding) []byte {
	return bytes.TrimRight(inMemory(d, v.text(page)), "\x00")
}

// first returns the first string that one of the properties has.
func (it *item) first(d *document.Document, page encoding.Encoding, tags ...uint16) string {
	for _, tag := range tags {
		for _, v := range it.values[tag] {
			if text := v.line(d, page); len(text) > 0 {
				return string(text)
			}
		}
	}
	return ""
}

func (it *item) writeFields(d *document.Document, page encoding.Encoding, tags []uint16) {
	for _, tag := range tags {
		for _, v := range it.values[tag] {
			// Exchange's own addresses, such as /O=FIRM/CN=RECIPIENTS, are never shown.
			if text := v.line(d, page); v.kind != typeBinary && !bytes.EqualFold(text[:min(len(text), 3)], []byte("/o=")) {
				charset.Line(d, text)
			}
		}
	}
}

// writeMessage takes the code page of the message around it, for want of its own.
func (it *item) writeMessage(d *document.Document, page encoding.Encoding, depth int) {
	if depth > document.MaxDepth {
		d.Report(document.TooDeep)
		return
	}
	page = cmp.Or(it.codePage(), page)
	it.writeFields(d, page, messageTags)
	for _, r := range it.recipients {
		r.writeFields(d, page, recipientTags)
	}
	it.writeBodies(d, page)
	secured := strings.Contains(strings.ToUpper(it.first(d, page, tagClass)), ".SMIME")
	for _, a := range it.attachments {
		a.writeAttachment(d, page, secured, depth)
	}
}

// writeBodies writes the plain body and a formatted one, as either may have words that
// the other lacks.
func (it *item) writeBodies(d *document.Document, page encoding.Encoding) {
	defer d.Break()
	for _, v := range it.values[tagBody] {
		d.Report(plainBody(d, v.text(page), nil))
	}
	d.Break()
	if html := it.values[tagHTML]; len(html) > 0 {
		v, body := html[0], d.With(html[0])
		if e := charset.CodePage(int(it.numbers[tagInternetPage])); e != nil || v.kind == typeUnicode {
			body = d.With(io.MultiReader(strings.NewReader("\ufeff"), v.text(e)))
		}
		body.Encoding = page
		d.Report(markup.HTML(body))
		return
	}
	for _, v := range it.values[tagRTF] {
		if rtf := decompressRTF(d, inMemory(d, v)); len(rtf) > 0 {
			d.Report(markup.RTF(d.With(bytes.NewReader(rtf))))
		}
	}
}

func (it *item) writeAttachment(d *document.Document, page encoding.Encoding, secured bool, depth int) {
	name := it.first(d, page, tagLongName, tagDisplayName, tagShortName)
	if it.embedded != nil {
		charset.Line(d, []byte(name))
		it.embedded.writeMessage(d, page, depth+1)
	}
	kind := strings.ToLower(it.first(d, page, tagMIMEType))
	for _, v := range it.values[tagData] {
		switch content := bufio.NewReader(v); {
		case strings.HasPrefix(kind, "multipart/"): // a signed message, with its MIME header
			d.Unwrap(messageName, content)
		case secured:
			d.Report(smime(d, content))
		case strings.HasSuffix(name, ".rpmsg"): // under rights management
			d.Report(document.Encrypted)
		default:
			d.Report(leaf{name: strings.ToValidUTF8(name, " ")}.read(d, content, depth+1))
		}
	}
}
