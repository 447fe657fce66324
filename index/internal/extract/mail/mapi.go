package mail

import (
	"bytes"
	"cmp"
	"io"
	"slices"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/extract/markup/charset"
)

// item is a message, a recipient or an attachment as Outlook sees it: a set of the
// properties of [MS-OXPROPS]. A .msg, TNEF and a store are all read into items, and an
// item is read by rendering it as MIME.
type item struct {
	numbers                 map[uint16]uint32
	times                   map[uint16]time.Time
	values                  map[uint16][]value
	recipients, attachments []*item
	// embedded gives the message that an attachment is. It is nil for a file.
	embedded func() *item
}

// value is a string or the bytes of a property.
type value struct {
	kind uint16
	open func() io.Reader
}

func valueOf(kind uint16, data []byte) value {
	return value{kind, func() io.Reader { return bytes.NewReader(data) }}
}

func newItem() *item {
	return &item{numbers: map[uint16]uint32{}, times: map[uint16]time.Time{}, values: map[uint16][]value{}}
}

// The types of properties.
const (
	typeInteger, typeObject, typeTime, typeBinary = 0x0003, 0x000d, 0x0040, 0x0102
	typeString8, typeUnicode                      = 0x001e, 0x001f
	typeMultiple                                  = 0x1000
)

// The properties of messages.
const (
	tagClass, tagSubject, tagTransportHeader       = 0x001a, 0x0037, 0x007d
	tagSent, tagDelivered, tagCreated              = 0x0039, 0x0e06, 0x3007
	tagFromName, tagFromAddress, tagFromSMTP       = 0x0042, 0x0065, 0x5d02
	tagSenderName, tagSenderAddress, tagSenderSMTP = 0x0c1a, 0x0c1f, 0x5d01
	tagShownBcc, tagShownCc, tagShownTo            = 0x0e02, 0x0e03, 0x0e04
	tagMessageID, tagReferences, tagInReplyTo      = 0x1035, 0x1039, 0x1042
	tagBody, tagRTF, tagHTML                       = 0x1000, 0x1009, 0x1013
	tagInternetPage, tagLocale, tagPage            = 0x3fde, 0x3ff1, 0x3ffd
)

// The properties of recipients and attachments.
const (
	tagRecipientType, tagDisplayName, tagAddress, tagSMTP = 0x0c15, 0x3001, 0x3003, 0x39fe
	tagData, tagShortName, tagLongName, tagLinkedPath     = 0x3701, 0x3704, 0x3707, 0x370d
	tagMethod, tagMIMEType, tagContentID                  = 0x3705, 0x370e, 0x3712
)

// methodOLE marks an attachment whose data is an object, but no message.
const methodOLE = 6

// Each file gives its own tags, from firstNamed on, to the named properties. In an item they
// have their numeric names as tags, and the categories, whose name is a word, have tagKeywords.
const firstNamed, tagListMembers, tagKeywords = 0x8000, 0x8054, 0xffff

var utf16 = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)

// setFixed keeps a number or a time, and passes over the other types.
func (it *item) setFixed(tag, kind uint16, data []byte) {
	// A time counts from 1601 in units of 100 ns.
	const unitsPerSecond, secondsTo1970 = 10_000_000, 11_644_473_600
	switch {
	case kind == typeInteger && len(data) >= 4:
		it.numbers[tag] = le.Uint32(data)
	case kind == typeTime && len(data) >= 8:
		t := time.Unix(int64(le.Uint64(data)/unitsPerSecond)-secondsTo1970, 0).UTC()
		if isSet(t) {
			it.times[tag] = t
		}
	}
}

// isSet tells a time from the two that Outlook writes for none.
func isSet(t time.Time) bool { return t.Year() > 1601 && t.Year() < 4500 }

func (it *item) add(tag uint16, v value) { it.values[tag] = append(it.values[tag], v) }

// hasLength reports whether a type is that of strings or bytes.
func hasLength(kind uint16) bool {
	return kind == typeString8 || kind == typeUnicode || kind == typeBinary || kind == typeObject
}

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

// encoding returns that of a string, given that of the 8-bit ones.
func (v value) encoding(page encoding.Encoding) encoding.Encoding {
	if v.kind == typeUnicode {
		return utf16
	}
	return page
}

// maxNames is how many bytes are read of the entries, and of the strings, of named properties.
const maxNames = 1 << 20

// namedTags leads from a file's tags for the named properties that are shown to an item's.
type namedTags map[uint16]uint16

// readNamedTags takes the entries and the strings of the map that a .msg and a store have.
func readNamedTags(entries, names []byte) namedTags {
	const entrySize, isWord = 8, 1
	tags := namedTags{}
	for entry := range slices.Chunk(entries[:len(entries)-len(entries)%entrySize], entrySize) {
		id := le.Uint32(entry)
		tag := tagOfNumber(id)
		if entry[4]&isWord != 0 {
			name := &document.Cursor{Rest: names[min(uint64(id), uint64(len(names))):]}
			tag = tagOfWord(name.Take(name.Number()))
		}
		if tag != 0 {
			tags[firstNamed+le.Uint16(entry[6:])] = tag
		}
	}
	return tags
}

// resolve returns an item's tag for a file's, or 0 for a named property that is not shown.
func (n namedTags) resolve(tag uint16) uint16 {
	if tag < firstNamed {
		return tag
	}
	return n[tag]
}

// tagOfNumber returns the tag of a named property, or 0 if it is not shown.
func tagOfNumber(name uint32) uint16 {
	isShown := name == tagListMembers || slices.ContainsFunc(details, func(d detail) bool { return uint32(d.tag) == name })
	if name < firstNamed || !isShown {
		return 0
	}
	return uint16(name)
}

// tagOfWord is tagOfNumber for a name in UTF-16.
func tagOfWord(name []byte) uint16 {
	const keywords = "K\x00e\x00y\x00w\x00o\x00r\x00d\x00s\x00"
	if string(name) == keywords || string(name) == keywords+"\x00\x00" {
		return tagKeywords
	}
	return 0
}
