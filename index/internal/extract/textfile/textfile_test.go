package textfile_test

import (
	"archive/zip"
	"bytes"
	"io"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"dowsefs/index/internal/extract"
	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/extract/extracttest"
	"dowsefs/index/internal/extract/textfile"
)

func read(t *testing.T, name, content string) extracttest.Result {
	t.Helper()
	return extracttest.Read(t, name, []byte(content))
}

func onLines(t *testing.T, r extracttest.Result, lines map[string]int) {
	t.Helper()
	for word, want := range lines {
		if got := r.PlaceOf(word).Line; got != want {
			t.Errorf("%q is on line %d, want %d", word, got, want)
		}
	}
}

// filter returns the text of a content that comes in pieces of a size.
func filter(t *testing.T, newFilter func(*document.Document) textfile.Filter, content []byte, size int) string {
	t.Helper()
	var text strings.Builder
	parser := func(d *document.Document) error {
		f := newFilter(d)
		_, err := io.CopyBuffer(f, d, make([]byte, size))
		f.End()
		return err
	}
	extracttest.NeverPanics(t, parser, content)
	document.Parse(&text, section(content), nil, parser, nil)
	return text.String()
}

func section(content []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content)))
}

// fuzz checks that it does not matter where a buffer ends.
func fuzz(f *testing.F, newFilter func(*document.Document) textfile.Filter, keepsLines bool, seeds ...string) {
	for _, seed := range seeds {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		text := filter(t, newFilter, content, 4096)
		if piecemeal := filter(t, newFilter, content, 1); piecemeal != text {
			t.Errorf("%q gives %q, but byte by byte %q", content, text, piecemeal)
		}
		if keepsLines && strings.Count(text, "\n") != bytes.Count(content, []byte("\n")) {
			t.Errorf("%q gives other lines: %q", content, text)
		}
	})
}

var inEachFormat = map[string]string{
	"a.json": `{"note": "café\nnoir"}`,
	"a.vcf":  "BEGIN:VCARD\nNOTE:café\\nnoir\nEND:VCARD\n",
	"a.srt":  "1\n00:00:01,000 --> 00:00:02,000\n<i>caf</i>é noir\n",
}

func encoded(t *testing.T, e encoding.Encoding, text string) string {
	t.Helper()
	content, err := e.NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func TestEncodingsAreThoseOfPlainText(t *testing.T) {
	unmarked := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	for name, text := range inEachFormat {
		for _, e := range []encoding.Encoding{unicode.UTF8, unicode.UTF8BOM, unicode.UTF16(unicode.BigEndian, unicode.UseBOM)} {
			read(t, name, encoded(t, e, text)).Has("café noir").Reports("")
		}
		read(t, name, encoded(t, charmap.Windows1252, text)).Has("noir").Reports(document.Undecodable)
		if r := read(t, name, encoded(t, unmarked, text)); r.Text != "" || !strings.Contains(r.Problem, "utf-16le") {
			t.Errorf("%s without a mark gives %q and %q", name, r.Text, r.Problem)
		}
		for _, c := range []struct{ saved, named encoding.Encoding }{
			{charmap.Windows1252, charmap.Windows1252}, {unmarked, unmarked}, {unicode.UTF8BOM, charmap.Windows1252},
		} {
			var got strings.Builder
			file := section([]byte(encoded(t, c.saved, text)))
			outcome := document.Parse(&got, file, c.named, extract.SourceOf(name, file).Parser, nil)
			if !strings.Contains(got.String(), "café noir") || outcome.Problem != "" {
				t.Errorf("%s in %v gives %q and %q", name, c.saved, &got, outcome.Problem)
			}
		}
	}
}

func TestBinaryMemberUnderATextsNameIsNoProblem(t *testing.T) {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	member, err := w.Create("__MACOSX/._a.json")
	if err != nil {
		t.Fatal(err)
	}
	_, _ = io.WriteString(member, "\x00\x05\x16\x07\x00\x02\x00\x00Mac OS X \x00\x02\x00 attribute \xb0\x00")
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	read(t, "a.zip", archive.String()).Lacks("attribute").Reports("")
}

func TestLongLinesLoseNothing(t *testing.T) {
	const count = 400_000
	words := strings.Repeat("Grüße ", count)
	for name, content := range map[string]string{
		"a.ics": "BEGIN:VCALENDAR\nDESCRIPTION:" + words + "\nlast",
		"b.ics": "BEGIN:VCALENDAR\nDESCRIPTION:" + strings.Repeat("Gr\xc3\n \xbcße ", count) + "\nlast",
		"a.srt": "00:01,000 --> 00:02,000\n" + words + "\nlast",
	} {
		r := read(t, name, content).Reports("")
		if got := strings.Count(r.Text, "Grüße "); got != count {
			t.Errorf("%s has %d words, want %d", name, got, count)
		}
		onLines(t, r, map[string]int{"last": 1 + strings.Count(content, "\n")})
	}
}
