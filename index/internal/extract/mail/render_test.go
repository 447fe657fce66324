package mail_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"reflect"
	"strings"
	"testing"

	"dowsefs/index/internal/extract/extracttest"
)

// rendered returns the MIME of a message, which it attaches to another to open it. It takes what msg does.
func rendered(t *testing.T, pairs ...string) []byte {
	t.Helper()
	outer := []string{"@0037001F", wide("outer")}
	for i := 0; i < len(pairs); i += 2 {
		outer = append(outer, "attachment0/@3701000D/"+pairs[i], pairs[i+1])
	}
	return extracttest.Read(t, "a.msg", []byte(msg(nil, outer...))).Reports("").OpenAll()[0]
}

// understood is what Python's email package makes of a message.
type understood struct {
	Fields map[string]string
	// Parts has the type and the file name of each, and the content of those that are no multipart.
	Parts   []string
	Defects []string
}

const describeInPython = `
import email, email.policy, json, sys
message = email.message_from_bytes(sys.stdin.buffer.read(), policy=email.policy.default)
parts, defects = [], []
for part in message.walk():
    defects += map(repr, part.defects + [d for value in part.values() for d in value.defects])
    content = b"" if part.is_multipart() else part.get_payload(decode=True)
    parts.append("|".join([part.get_content_type(), part.get_filename(""), content.decode()]))
fields = {name: str(value) for name, value in message.items() if not name.startswith(("Content-", "MIME-"))}
json.dump({"Fields": fields, "Parts": parts, "Defects": defects or None}, sys.stdout)
`

func inPython(t *testing.T, message []byte) (got understood) {
	t.Helper()
	_, err := exec.LookPath("python3")
	if err != nil && os.Getenv("CI") == "" {
		t.Skip("python3 is missing")
	}
	python := exec.CommandContext(t.Context(), "python3", "-c", describeInPython)
	python.Stdin = bytes.NewReader(message)
	output, err := python.CombinedOutput()
	if err != nil {
		t.Fatalf("python3: %v\n%s", err, output)
	}
	if err := json.Unmarshal(output, &got); err != nil {
		t.Fatal(err)
	}
	return got
}

// fixed is the stream of numbers and times, of which each is a tag with its type and two halves.
func fixed(values ...uint32) string {
	stream := strings.Repeat("\x00", 8)
	for ; len(values) > 0; values = values[3:] {
		stream += numbers(values[0], 0, values[1], values[2])
	}
	return stream
}

const (
	numbersName = "__properties_version1.0"
	// The halves of the time 2009-06-01 10:00 UTC.
	juneLow, juneHigh = (1243850400 + 11644473600) * 10_000_000 & 0xffffffff, (1243850400 + 11644473600) * 10_000_000 >> 32
	signedEntity      = "Content-Type: multipart/signed; boundary=s\r\n\r\n--s\r\n\r\nvouched \r\n--s\r\n" +
		"Content-Type: application/pkcs7-signature\r\n\r\nseal\r\n--s--\r\n"
)

var longName = strings.Repeat("Расписание ", 20) + "1+1.txt"

var renderings = []struct {
	name  string
	pairs []string
	want  understood
}{
	{"fields", []string{
		"@0037001F", wide(longName), numbersName, fixed(0x00390040, juneLow, juneHigh), "@1035001F", wide("<1@example.org>"),
		"@0042001F", wide(`Lee, "Ann"`), "@5D02001F", wide("ann@example.org"), "@0C1A001F", wide("Büro"), "@0C1F001F", wide("desk@example.org"),
		"recipient0/@3001001F", wide("Pilots"), "recipient0/@39FE001F", wide("pilots@example.org"), "recipient0/@3003001F", wide("/o=Firm/cn=p"),
		"recipient1/@3001001F", wide("Tugs"), "recipient1/@3003001F", wide("+49 40 1"), "recipient1/" + numbersName, fixed(0x0c150003, 2, 0),
		"recipient2/@3001001F", wide("'b@example.org'"), "recipient2/" + numbersName, fixed(0x0c150003, 3, 0),
		"@0E04001F", wide("Pilots; Divers"), "@1000001F", wide("Grüße\r\n\x00"),
	}, understood{Fields: map[string]string{
		"From": `"Lee, \"Ann\"" <ann@example.org>`, "Sender": "Büro <desk@example.org>", "To": "Pilots <pilots@example.org>, Divers:;",
		"Cc": `"Tugs (+49 40 1)":;`, "Bcc": "b@example.org", "Subject": longName, "Date": "Mon, 01 Jun 2009 10:00:00 +0000",
		"Message-ID": "<1@example.org>",
	}, Parts: []string{"text/plain||Grüße\r\n"}}},

	{"header of arrival", []string{
		"@0042001F", wide("Ann"), "@0065001F", wide("/O=FIRM/CN=ANN"), "recipient0/@3001001F", wide("Bob"), "@0037001F", wide("edited"),
		numbersName, fixed(0x00390040, juneLow, juneHigh),
		"@007D001F", wide("Microsoft Mail Internet Headers Version 2.0\r\nFrom: A <ann@example.org>\r\nTo: Bob <bob@example.org>\r\n" +
			"Subject: first\r\nDate: Mon, 1 Jun 2009 12:00:00 +0200\r\nList-Id: Ships\r\n\t<ships.example.org>\r\n" +
			"Content-Type: multipart/mixed; boundary=b\r\n\r\nX-Inner: no\r\n"),
	}, understood{Fields: map[string]string{
		"From": "Ann <ann@example.org>", "To": "Bob <bob@example.org>", "Subject": "edited", "Date": "Mon, 01 Jun 2009 12:00:00 +0200",
		"List-Id": "Ships <ships.example.org>",
	}, Parts: []string{"text/plain||"}}},

	{"text stays text", []string{
		"@0037001F", wide("a\r\nBcc: x@example.org\r\n\r\n=?utf-8?q?b?="), "@0042001F", wide("c <d@example.org>,\nX: e"),
		"@1035001F", wide("<1@x>\r\nX: f"), "@1000001F", wide("\r\n--=_00000000_1_--\r\n"),
		"attachment0/@3707001F", wide("g\"\r\nX: h"), "attachment0/@370E001F", wide("text/plain\r\nX: i"),
		"attachment0/@3712001F", wide("j\r\nX: k"), "attachment0/@37010102", "l",
	}, understood{Fields: map[string]string{
		"Subject": "a Bcc: x@example.org =?utf-8?q?b?=", "From": `"c <d@example.org>, X: e":;`, "Message-ID": "<1@x>",
	}, Parts: []string{"multipart/mixed||", "text/plain||\r\n--=_00000000_1_--\r\n", `application/octet-stream|g" X: h|l`}}},

	{"bodies and attachments", []string{
		"@1000001F", wide("plain"), "@10130102", "<img src=cid:p>\xe4\xe0", numbersName, fixed(0x3fde0003, 1251, 0),
		"attachment0/@3707001F", wide(longName), "attachment0/@37010102", "listed",
		"attachment1/@3707001F", wide("p.png"), "attachment1/@3712001F", wide("p"), "attachment1/@370E001F", wide("image/png"),
		"attachment1/@37010102", "dots",
		"attachment2/@3701000D/@1000001F", wide("forwarded"),
		"attachment3/@3707001F", wide("far.doc"), "attachment3/@370D001F", wide(`\\server\far.doc`),
	}, understood{Fields: map[string]string{}, Parts: []string{
		"multipart/mixed||", "multipart/alternative||", "text/plain||plain",
		"multipart/related||", "text/html||<img src=cid:p>да", "image/png|p.png|dots",
		"text/plain||Attachment: far.doc \\\\server\\far.doc\r\n",
		"application/octet-stream|" + longName + "|listed", "message/rfc822||", "text/plain||forwarded",
	}}},

	{"only RTF", []string{"@10090102", packedRTF}, understood{Fields: map[string]string{}, Parts: []string{
		"multipart/alternative||", "text/plain||haha\r\n", `application/rtf||{\rtf1 haha}`,
	}}},

	{"contact", []string{"@3001001F", wide("Ann Lee"), "@3A16001F", wide("Ferries"), "@3A1C001F", wide("+49 170 1")},
		understood{Fields: map[string]string{"Subject": "Ann Lee"}, Parts: []string{"text/plain||Company: Ferries\r\nMobile: +49 170 1\r\n"}}},

	{"signed", []string{"@001A001F", wide("IPM.Note.SMIME.MultipartSigned"), "attachment0/@37010102", "Bcc: x@example.org\r\n" + signedEntity},
		understood{Fields: map[string]string{}, Parts: []string{"multipart/signed||", "text/plain||vouched ", "application/pkcs7-signature||seal"}}},
}

func TestPythonReadsRenderedMessages(t *testing.T) {
	for _, c := range renderings {
		t.Run(c.name, func(t *testing.T) {
			message := rendered(t, c.pairs...)
			for line := range bytes.Lines(message) {
				if len(line) > 100 || bytes.ContainsFunc(line, func(r rune) bool { return r > '~' }) {
					t.Errorf("the line %q is long or not ASCII", line)
				}
			}
			if got := inPython(t, message); !reflect.DeepEqual(got, c.want) {
				t.Errorf("got  %q\nwant %q\nof\n%s", got, c.want, message)
			}
		})
	}
}

func TestSignedContentCannotEndItsPart(t *testing.T) {
	build := func(entity string) []byte {
		return []byte(msg(nil, "@0037001F", wide("Tides"), "attachment0/@3701000D/@1000001F", wide("body"),
			"attachment0/@3701000D/attachment0/@370E001F", wide("multipart/signed"), "attachment0/@3701000D/attachment0/@37010102", entity,
			"attachment1/@3707001F", wide("after.txt"), "attachment1/@37010102", "kept"))
	}
	first := extracttest.Read(t, "a.msg", build(signedEntity))
	_, rest, _ := strings.Cut(string(first.OpenAll()[0]), `boundary="`)
	inner, _, _ := strings.Cut(rest, `"`)
	outer := strings.TrimSuffix(inner, "2_") + "1_"
	hostile := strings.Replace(signedEntity, "vouched", "--"+outer+"--", 1)
	extracttest.Read(t, "a.msg", build(hostile)).Reports("").HasParts(first.Parts()...).Has("kept")
}
