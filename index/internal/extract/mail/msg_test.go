package mail_test

import (
	"strings"
	"testing"
	"time"

	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/extract/extracttest"
	"dowsefs/index/internal/extract/mail"
	"dowsefs/query"
)

// msg builds a message from its properties, as pairs of a path and a value. In a path,
// "@" stands for the start of a property's name.
func msg(integers []uint32, pairs ...string) string {
	names := strings.NewReplacer("@", "__substg1.0_", "recipient", "__recip_version1.0_#0000000", "attachment", "__attach_version1.0_#0000000")
	fixed := strings.Repeat("\x00", 32)
	for i := 0; i < len(integers); i += 2 {
		fixed += numbers(integers[i]<<16|3, 0, integers[i+1], 0)
	}
	streams := map[string]string{"__properties_version1.0": fixed}
	for i := 0; i < len(pairs); i += 2 {
		streams[names.Replace(pairs[i])] = pairs[i+1]
	}
	return compound(streams)
}

// packedRTF is {\rtf1 haha}: six bytes of the dictionary, three literals, two of those
// again, a literal, and the reference that ends it.
var packedRTF = numbers(25, 12) + "LZFu" + numbers(0) + "\x51\x00\x04 ha\x0d\x60}\x0d\xb0"

var message = msg(nil, "@0037001F", wide("Grüße"), "@0C1A001F", wide("Port office"), "@0C1F001F", wide("/O=FIRM/CN=DESK"), "@1000001F", wide("plain body"),
	"recipient0/@3001001F", wide("Pilots"), "recipient0/@39FE001F", wide("pilots@example.org"),
	"attachment0/@3707001F", wide("note.html"), "attachment0/@37010102", "<p>attached</p>",
	"attachment1/@3701000D/@0037001F", wide("forwarded"), "attachment1/@3701000D/@10090102", packedRTF)

var msgSamples = []sample{
	{"message", message, "Grüße|Port office|plain body|Pilots pilots example org|note html attached|forwarded haha", "FIRM|p", ""},
	{"code page", msg([]uint32{0x3ffd, 1251}, "@0037001E", "\xec\xe8\xf0\x00"), "мир", "", ""},
	{"page of the locale", msg([]uint32{0x3ff1, 0x419, 0x3fde, 65001}, "@0037001E", "\xec\xe8\xf0", "@10130102", "<meta charset=latin1>да"), "мир да", "", ""},
	{"page of the mail", msg([]uint32{0x3fde, 20866}, "@0037001E", "\xec\xe8\xf0", "@10130102", "<p>\xc4\xc1"), "мир да", "", ""},
	{"no page", msg(nil, "@0037001E", "caf\xe9 noir"), "noir", "", document.Undecodable},
	{"named", msg(nil, "__nameid_version1.0/@00030102", numbers(0x8208, 6, 0x8554, 1<<16|6, 0, 2<<16|5), "__nameid_version1.0/@00040102", numbers(16)+wide("Keywords"),
		"@8000001F", wide("Pier 4"), "@8001001F", wide("version"), "@8002101F", numbers(8), "@8002101F-00000000", wide("red"), "@3A16001F", wide("Ferries")),
		"Pier 4|red|Ferries", "version", ""},
	{"encrypted", msg(nil, "@001A001F", wide("IPM.Note.SMIME"), "@0037001F", wide("Tides"), "attachment0/@37010102", "\x30\x80"+pkcs7+"\x03"), "Tides", "", document.Encrypted},
	{"signed", msg(nil, "@001A001F", wide("IPM.Note.SMIME.MultipartSigned"), "attachment0/@370E001E", "multipart/signed",
		"attachment0/@37010102", mixed("b", encoded("text/plain", "vouched"))), "vouched", "", ""},
	{"pasted file", msg(nil, "@0037001F", wide("Tides"), "attachment0/@3701000D/Package", "packaged"), "packaged", "", ""},
	{"rights management", msg(nil, "@0037001F", wide("Tides"), "attachment0/@3707001F", wide("message.rpmsg"), "attachment0/@37010102", "\x00"),
		"Tides", "", document.Encrypted},
	{"pasted object", msg(nil, "@0037001F", wide("Tides"), "attachment0/@3701000D/Workbook", "x"), "Tides", "", mail.UnreadObject},
	{"RTF cut short", msg(nil, "@10090102", packedRTF[:22]), "ha", "", document.Damaged},
	{"cut short", message[:len(message)-1100], "", "", document.Damaged},
	{"deep", msg(nil, "@0037001F", wide("Tides"), strings.Repeat("attachment0/@3701000D/", 14)+"@0037001F", wide("core")), "Tides", "core", document.TooDeep},
}

func TestMsg(t *testing.T) { check(t, "a.msg", msgSamples) }

var june = time.Date(2009, 6, 1, 10, 0, 0, 0, time.UTC)

func TestMsgHasFieldsAndParts(t *testing.T) {
	r := extracttest.Read(t, "a.msg", []byte(message)).HasParts("note.html", "forwarded.eml")
	r.HasField(query.Subject, "Grüße").HasField(query.From, "Port office").HasField(query.To, "pilots@example.org")
	if got := r.Open("note.html"); string(got) != "<p>attached</p>" {
		t.Errorf("the attachment opens as %q", got)
	}
	dated := msg(nil, "@0E03001F", wide("Tugs"), numbersName, fixed(0x00390040, juneLow, juneHigh))
	extracttest.Read(t, "a.msg", []byte(dated)).HasField(query.To, "Tugs").Written(june)
}

func attribute(id uint32, data string) string {
	return "\x01" + numbers(id, uint32(len(data))) + data + "\x00\x00"
}

func property(tag uint32, data string) string {
	return numbers(tag, 1, uint32(len(data))) + padded(data, 4)
}

const tnefStart = "\x78\x9f\x3e\x22\x01\x00"

var winmail = tnefStart + attribute(0x69007, numbers(1251, 0)) +
	attribute(0x69003, numbers(2, 0x00390040, 0, 0)+property(0x10090102, packedRTF)) +
	attribute(0x69002, "") + attribute(0x18010, "SHORT.TXT\x00") + attribute(0x6800f, "attached") +
	attribute(0x69005, numbers(1)+property(0x3707001e, "\xec\xe8\xf0.txt\x00")) +
	attribute(0x69002, "") + attribute(0x69005, numbers(1)+property(0x3701000d, padded("id", 16)+tnefStart+attribute(0x18004, "forwarded")))

func TestTNEF(t *testing.T) {
	check(t, "a.eml", []sample{
		{"whole", envelope + encoded("application/ms-tnef", winmail), "haha мир txt attached forwarded", "SHORT", ""},
		{"cut short", envelope + encoded("application/ms-tnef", winmail[:len(winmail)-30]), "haha мир txt attached", "", document.Damaged},
	})
}

func TestAttachmentsOfTNEFAreThoseOfItsMessage(t *testing.T) {
	r := extracttest.Read(t, "a.eml", []byte(envelope+encoded("application/ms-tnef; name=winmail.dat", winmail)))
	if got := r.HasParts("мир.txt", "forwarded.eml").OpenAll()[0]; string(got) != "attached" {
		t.Errorf("the attachment opens as %q", got)
	}
}

func TestTNEFHasFields(t *testing.T) {
	sender := numbers(4, 4|21<<16) + "Ann\x00SMTP:ann@example.org\x00"
	file := tnefStart + attribute(0x8000, sender) + attribute(0x18004, "Tid") + attribute(0x38005, numbers(2009|6<<16, 1|10<<16, 0)) +
		attribute(0x69004, numbers(1, 1)+property(0x3003001e, "bob@example.org")) +
		attribute(0x69003, numbers(1)+property(0x0037001f, wide("Tides")))
	r := extracttest.Read(t, "winmail.dat", []byte(file)).Reports("").Written(june)
	r.HasField(query.From, "Ann ann@example.org").HasField(query.To, "bob@example.org").HasField(query.Subject, "Tides")
}

func FuzzMsg(f *testing.F)  { fuzz(f, mail.Msg, msgSamples) }
func FuzzTNEF(f *testing.F) { fuzz(f, mail.TNEF, []sample{{content: winmail}}) }
