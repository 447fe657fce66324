package extract

import (
	"bytes"
	"compress/gzip"
	"image"
	"image/png"
	"math/rand/v2"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const note = "Grüße, 防火墙 and 😀\r\n"

func utf16(t *testing.T, order unicode.Endianness, mark unicode.BOMPolicy) string {
	t.Helper()
	encoded, err := unicode.UTF16(order, mark).NewEncoder().String(note)
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

func TestWhatCountsAsText(t *testing.T) {
	var picture, packed bytes.Buffer
	if png.Encode(&picture, image.NewGray(image.Rect(0, 0, 4, 4))) != nil || gzip.NewWriter(&packed).Close() != nil {
		t.Fatal("making the samples failed")
	}
	noise := make([]byte, HeadSize)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	for _, c := range []struct{ content, want string }{
		{"", plainText},
		{"BM is what bitmaps start with, and so does this note", plainText},
		{"\x1b[31mred\x1b[0m\f\x1a", plainText},
		{"caf\xe9 in Latin-1", plainText},
		{"before" + strings.Repeat("\x00", 4096) + "after", plainText},
		{utf16(t, unicode.BigEndian, unicode.UseBOM), plainText},
		{utf16(t, unicode.LittleEndian, unicode.IgnoreBOM), unknown},
		{"%PDF-1.4\n1 0 obj\n", "application/pdf"},
		{"PK\x03\x04" + strings.Repeat("\x00", 26) + "a.pdf%PDF-1.4\n%\xe2\xe3\xcf\xd3\n", zip},
		{picture.String(), "image/png"},
		{packed.String(), "application/gzip"},
		{"\x01\x00\x00\x00l\x00\x00\x00 EMF" + strings.Repeat("\xff", 2000), unknown},
		{"\x78\x9f\x3e\x22\x01\x02", tnef},
		{string(noise), unknown},
		{string(make([]byte, HeadSize)), unknown},
	} {
		if got := Identify([]byte(c.content)); got != c.want {
			t.Errorf("%.40q is identified as %s, want %s", c.content, got, c.want)
		}
	}
}

func TestTextIsTheSameHoweverItIsSaved(t *testing.T) {
	coloured := "\x1b[1;31m" + strings.ReplaceAll(note, "and", "\x1b[0m\x1b[Kan\x1b[32md")
	for _, content := range []string{note, coloured, "\ufeff" + note, utf16(t, unicode.LittleEndian, unicode.UseBOM), utf16(t, unicode.BigEndian, unicode.UseBOM)} {
		for size := 8; size < 40; size++ {
			var text strings.Builder
			problem, err := Plan{}.Text(&text, strings.NewReader(content), make([]byte, size))
			if text.String() != note || problem != "" || err != nil {
				t.Fatalf("%q in rounds of %d gives %q, %q, %v", content, size, text.String(), problem, err)
			}
		}
	}
}

func TestBytesThatDoNotDecodeAreAProblem(t *testing.T) {
	for content, label := range map[string]string{
		"caf\xe9 au": "", "\x1b$BF|K\x1b(B au": "", "\x81 au": "shift_jis", "\xff\xfe\x00\xd8 \x00a\x00u\x00": "",
	} {
		var text strings.Builder
		problem, err := Plan{label: label}.Text(&text, strings.NewReader(content), make([]byte, 8))
		if !strings.HasSuffix(text.String(), "au") || !strings.Contains(problem, "--encoding") || err != nil {
			t.Errorf("%q gives %q, %q, %v", content, text.String(), problem, err)
		}
	}
}

func TestAMarkOutranksTheEncoding(t *testing.T) {
	for _, content := range []string{"caf\xe9", "\ufeffcafé", "\xff\xfec\x00a\x00f\x00\xe9\x00"} {
		var text strings.Builder
		if problem, err := (Plan{label: "latin1"}).Text(&text, strings.NewReader(content), make([]byte, 8)); text.String() != "café" || problem != "" || err != nil {
			t.Errorf("%q gives %q, %q, %v", content, text.String(), problem, err)
		}
	}
}

func TestTypes(t *testing.T) {
	for _, c := range []struct{ name, identified, is, isNot string }{
		{"main.go", plainText, "text text/plain text/", "document image"},
		{"a.JPG", "", "image image/jpeg image/", "text"},
		{"scan", "application/pdf", "document application/pdf", "text"},
		{"icon", "image/x-icon", "image", "video"},
		{"a.csv", plainText, "spreadsheet text text/csv", "text/plain"},
		{"a.docx", "application/zip", "document", "archive"},
		{"scan.txt", portable, "document", "text"},
		{"a.jpg", "image/png", "image image/png", "image/jpeg"},
		{"a.m4a", "video/mp4", "audio", "video"},
		{"Inbox", mbox, "mail", "text"},
		{"a.out", unknown, unknown, "text archive"},
	} {
		for want := range strings.FieldsSeq(c.is + " " + c.isNot) {
			if got := IsType([]byte(c.name), c.identified, want); got != strings.Contains(" "+c.is+" ", " "+want+" ") {
				t.Errorf("%s is %s: %v", c.name, want, got)
			}
		}
	}
}
