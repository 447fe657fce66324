package extract

import (
	"archive/tar"
	"bytes"
	"io"
	"strings"
	"testing"

	"dowsefs/index/internal/extract/archive"
	"dowsefs/index/internal/extract/document"
)

func problemOf(name, identified, found string) string {
	return Problem([]byte(name), identified, Options{}.Plan(name, identified).Method, found)
}

const binaryData = "\x00\x01\x00\x02\x00\x03\x00\x04\x00\x05\x00\x06\x00\x07\x00\x08\x00\x09\x00\x0e"

var unreadSamples = []struct{ name, content, noun string }{
	{"a", "\xe4\x52\x5c\x7b\x8c\xd8\xa7\x4d\xae\xb1\x53\x78\xd0\x29\x96\xd3" + binaryData, "OneNote"},
	{"a.txt", "ITSF\x03\x00\x00\x00\x60\x00\x00\x00" + binaryData, "CHM"},
	{"a", "AC1027" + binaryData, "DWG"},
	{"a.mdb", "\x00\x01\x00\x00Standard Jet DB\x00" + binaryData, "Access"},
	{"a", "\xcf\xad\x12\xfe\xc5\xfd\x74\x6f" + binaryData, "DBX"},
	{"a.tar.Z", "\x1f\x9d\x90" + binaryData, "compress"},
	{"a", "\x04\x22\x4d\x18" + binaryData, "lz4"},
	{"a", "\x60\xea\x2b\x00\x22\x0b\x01\x02\x10\x00\x02" + binaryData, "arj"},
	{"a.ps", "%!PS-Adobe-3.0\n" + binaryData, "PostScript"},
	{"A.WPD", binaryData, "WordPerfect"},
	{"a.iso", string(make([]byte, HeadSize)), "ISO"},
	{"a.dmg", "\x78\xda" + binaryData, "DMG"},
	{"a.xps", "PK\x05\x06" + string(make([]byte, 18)), "XPS"},
}

func TestATypeThatNoParserReadsIsAProblem(t *testing.T) {
	for _, c := range unreadSamples {
		got := problemOf(c.name, Identify([]byte(c.content)), "")
		if !strings.HasPrefix(got, "it is ") || !strings.Contains(got, c.noun) || !strings.HasSuffix(got, " to search it") {
			t.Errorf("%s has the problem %q, want one of %s", c.name, got, c.noun)
		}
		var packed bytes.Buffer
		w := tar.NewWriter(&packed)
		_ = w.WriteHeader(&tar.Header{Name: c.name, Size: int64(len(c.content))})
		_, _ = io.WriteString(w, c.content)
		_ = w.Close()
		inside := Parse(io.Discard, "a.tar", io.NewSectionReader(bytes.NewReader(packed.Bytes()), 0, int64(packed.Len()))).Problem
		if want := document.Problem(got).Inside().Error(); inside != want {
			t.Errorf("in an archive, %s gives %q, want %q", c.name, inside, want)
		}
	}
}

func TestAnOLEFileKeepsItsMethodWhateverItTurnsOutToBe(t *testing.T) {
	for name, identified := range map[string]string{"a.vsd": compound, "a.pub": compound, "a.mpp": compound, "renamed": visio} {
		if problemOf(name, identified, "") == "" || (Options{}).Plan(name, identified).Method != methods[byMIME[compound]] {
			t.Errorf("%s has no problem, or is not read for its title", name)
		}
	}
	if reason := Unread("setup.msi", compound, methods[byMIME[compound]]); !strings.Contains(reason, "only the title") {
		t.Errorf("of another OLE file it is said: %q", reason)
	}
}

func TestWhatIsNoDocumentIsNoProblem(t *testing.T) {
	for name, identified := range map[string]string{
		"a.out": "application/x-executable", "a.ttf": "font/ttf", "a.db": "application/vnd.sqlite3", "data.mdb": unknown, "a.bin": unknown,
		"plugin.dbx": "application/vnd.microsoft.portable-executable", "id.pub": unknown, "server.key": unknown, "~$plan.vsd": unknown,
		"setup.msi": compound, "letter.wps": "application/msword", "game.z64": unknown,
	} {
		if got := problemOf(name, identified, ""); got != "" {
			t.Errorf("%s has the problem %q", name, got)
		}
	}
}

func TestTextStaysTextUnderTheExtensionOfAnUnreadType(t *testing.T) {
	for _, name := range []string{"a.one", "id.pub", "a.iso", "a.123", "server.key", "man.pages", "phone.numbers", "a.z01"} {
		isText := Options{}.Plan(name, plainText).IsPlain() && Classes(name, plainText) == [2]string{"text"}
		if got := problemOf(name, plainText, ""); got != "" || !isText {
			t.Errorf("%s is text: %v, and has the problem %q", name, isText, got)
		}
	}
}

func TestAPiecesNameExplainsWhatLooksLikeDamage(t *testing.T) {
	const sevenZip = "application/x-7z-compressed"
	for _, c := range []struct {
		name, identified string
		found, want      document.Problem
	}{
		{"a.7z.001", sevenZip, document.Damaged, archive.Split},
		{"a.7z.123", unknown, "", archive.Split},
		{"a.Z02", unknown, document.Damaged, archive.Split},
		{"a.7z.001", sevenZip, document.Encrypted, document.Encrypted},
		{"a.7z.001", sevenZip, "", ""},
		{"a.7z", sevenZip, document.Damaged, document.Damaged},
	} {
		if got := problemOf(c.name, c.identified, c.found.Error()); got != c.want.Error() {
			t.Errorf("%s with %q has the problem %q, want %q", c.name, c.found, got, c.want)
		}
	}
}

func TestTheTypesOfTheFirstReleaseLeadToTheNewParsers(t *testing.T) {
	for _, c := range []struct{ name, identified, want string }{
		{"a.p7m", "application/pkcs7-signature", envelope}, {"a.p7m", plainText, envelope}, {"a.p7m", unknown, envelope}, {"1.emlx", plainText, emlx},
	} {
		if got := readAs(c.name, c.identified); got != byMIME[c.want] || problemOf(c.name, c.identified, "") != "" {
			t.Errorf("%s holding %s is read as %v, or has a problem", c.name, c.identified, got)
		}
	}
}
