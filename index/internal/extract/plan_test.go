package extract

import (
	"strings"
	"testing"
)

func TestTheKindOfATextComesFromItsStart(t *testing.T) {
	const headers = "From: Ann <ann@example.org>\r\nTo: b@example.org\r\nSubject: lunch\r\n\r\nbody"
	for content, want := range map[string]string{
		"\ufeff\n<!-- saved --><!DOCTYPE HTML><p>":             html,
		`<?xml version="1.0"?><html xmlns="x">`:                html,
		`<?xml version="1.0"?><feed>`:                          xml,
		"<stdio.h> is a header":                                plainText,
		"{\\rtf1 \\bin2 \x00\x01}":                             rtf,
		headers:                                                eml,
		"From ann Mon Jan  1 00:00:00 2024\n" + headers:        mbox,
		"From here on\nit is: a note\n":                        plainText,
		"Package: dowsefs\nVersion: 1\nDate: today\n":          plainText,
		"title: a\nfrom: b\n\nReceived: in the body\n":         plainText,
		"HTTP/1.1 200 OK\r\n\r\n%PDF-1.4\n%\xe2\xe3\xcf\xd3\n": portable,
		"%PDF-1.4 is how it starts":                            plainText,
		"From: ann@example.org\nDate: today\nAgenda: tapir\n":  plainText,
		"A PDF starts with %PDF-1.4 and a newline.":            plainText,
	} {
		if got := Identify([]byte(content)); got != want {
			t.Errorf("%q is identified as %s, want %s", content, got, want)
		}
	}
}

func options(t *testing.T, specs ...string) Options {
	t.Helper()
	encodings, err := ParseEncodings(specs)
	if err != nil {
		t.Fatal(err)
	}
	return Options{Encodings: encodings}
}

func TestHowAFileIsRead(t *testing.T) {
	o := options(t, "*.csv=windows-1252", "dos/=IBM850", "wide.*=utf-16le", "dos/new.txt=utf-8")
	for _, c := range []struct{ path, identified, want string }{
		{"a.go", plainText, "txt"},
		{"a.html", plainText, "html"},
		{"a.txt", html, "txt"},
		{"a.php", html, "txt"},
		{"saved", html, "html"},
		{"export.xls", html, "html"},
		{"letter.doc", rtf, "rtf"},
		{"readme.doc", plainText, "txt"},
		{"a.csproj", xml, "xml"},
		{"a.svg", xml, "svg"},
		{"cur/17.host,S=5:2,S", eml, "eml"},
		{"0001.patch", mbox, "txt"},
		{"Inbox", mbox, "mbox"},
		{"scan.txt", portable, "pdf"},
		{"junk.pdf", unknown, "pdf"},
		{"~$open.docx", unknown, "none"},
		{"a.jpg", "image/jpeg", "none"},
		{"a.out", unknown, "none"},
		{"d/PRICES.CSV", plainText, "txt windows-1252"},
		{"dos/a/b.txt", plainText, "txt ibm850"},
		{"dos/new.txt", plainText, "txt utf-8"},
		{"dos/a.pdf", portable, "pdf"},
		{"dos/a.exe", unknown, "none"},
		{"wide.txt", unknown, "txt utf-16le"},
	} {
		fields := strings.Fields(o.Plan(c.path, c.identified).Method)
		if fields[0], _, _ = strings.Cut(fields[0], "/"); c.identified == eml || c.identified == mbox && fields[0] != "txt" {
			fields = fields[:1]
		}
		if got := strings.Join(fields, " "); got != c.want {
			t.Errorf("%s holding %s is read as %q, want %q", c.path, c.identified, got, c.want)
		}
	}
}

func TestOnlyWhatASettingTouchesIsReadAnew(t *testing.T) {
	for identified, want := range map[string][2]bool{zip: {false, true}, portable: {}, plainText: {}, "image/png": {true, false}} {
		method := Options{}.Plan("a", identified).Method
		got := [2]bool{Options{Deep: true}.Plan("a", identified).Method != method, options(t, "*.csv=latin1").Plan("a", identified).Method != method}
		if got != want {
			t.Errorf("deep mode and an encoding change how %s is read: %v, want %v", identified, got, want)
		}
	}
}

func TestBadEncodingsAreRefused(t *testing.T) {
	for spec, want := range map[string]string{
		"windows-1252": "PATTERN=LABEL", "=utf-8": "PATTERN=LABEL", "!a=utf-8": "PATTERN=LABEL", "*.txt=": "no encoding",
		"*.txt=klingon": "no encoding", "*.txt=replacement": "no encoding", strings.Repeat("a", 9000) + "=utf-8": "8192 bytes",
	} {
		if _, err := ParseEncodings([]string{spec}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q gives %v, want %q", spec, err, want)
		}
	}
}

func TestAFileThatIsNotAsItIsNamed(t *testing.T) {
	for _, c := range []struct{ name, identified, want string }{
		{"a.pdf", html, notAsNamed},
		{"a.docx", plainText, notAsNamed},
		{"a.docx", zip, notAsNamed},
		{"a.txt", unknown, notText},
		{"a.xls", html, ""},
		{"a.doc", ooxml + "wordprocessingml.document", ""},
		{"a.zip", zip, ""},
		{"a.jpg", "image/png", ""},
	} {
		if got := Problem([]byte(c.name), c.identified, Options{}.Plan(c.name, c.identified).Method, ""); got != c.want {
			t.Errorf("%s holding %s: %q, want %q", c.name, c.identified, got, c.want)
		}
	}
}
