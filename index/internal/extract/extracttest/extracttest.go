// Package extracttest is for the tests of parsers.
package extracttest

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"dowsefs/index/internal/extract"
	"dowsefs/index/internal/extract/document"
)

// Result is what came of reading a file.
type Result struct {
	Text string
	document.Outcome
	t        testing.TB
	name     string
	content  []byte
	sections []section
}

// Read identifies and parses a file as the index does. It fails the test if a
// parser panics.
func Read(t testing.TB, name string, content []byte) Result {
	t.Helper()
	r := Result{t: t, name: name, content: content, sections: make([]section, 1)}
	r.Outcome = document.Read(sink{&r}, extract.SourceOf(name, reader(content)), 0)
	if errors.Is(r.Cause, document.Crashed) {
		t.Fatalf("%s: %v", name, r.Cause)
	}
	var text strings.Builder
	for _, s := range r.sections {
		text.Write(s.text)
	}
	r.Text = text.String()
	return r
}

// Fixture returns a file of the package's testdata.
func Fixture(t testing.TB, name string) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return content
}

// ReadFixture is Read for a file of the package's testdata.
func ReadFixture(t testing.TB, name string) Result {
	t.Helper()
	return Read(t, name, Fixture(t, name))
}

var separators = regexp.MustCompile(`[^\pL\pN\pM]+`)

func spaced(text string) string {
	return " " + strings.TrimSpace(separators.ReplaceAllString(text, " ")) + " "
}

// Has checks that the text has each phrase, as whole words.
func (r Result) Has(phrases ...string) Result {
	r.t.Helper()
	text := spaced(r.Text)
	for _, phrase := range phrases {
		if !strings.Contains(text, spaced(phrase)) {
			r.t.Errorf("%s lacks %q; its text is %.2000q", r.name, phrase, r.Text)
		}
	}
	return r
}

// Lacks checks that the text has none of the phrases.
func (r Result) Lacks(phrases ...string) Result {
	r.t.Helper()
	text := spaced(r.Text)
	for _, phrase := range phrases {
		if strings.Contains(text, spaced(phrase)) {
			r.t.Errorf("%s has %q; its text is %.2000q", r.name, phrase, r.Text)
		}
	}
	return r
}

// Reports checks the problem, which is "" for a file that was read whole.
func (r Result) Reports(want document.Problem) Result {
	r.t.Helper()
	if r.Problem != want.Error() {
		r.t.Errorf("%s has the problem %q (%v), want %q", r.name, r.Problem, r.Cause, want)
	}
	return r
}

// NeverPanics is the body of a fuzz target for a parser.
func NeverPanics(t *testing.T, parser document.Parser, content []byte) {
	t.Helper()
	skip := func(*document.Document) error { return nil }
	if cause := document.Parse(io.Discard, reader(content), nil, parser, skip).Cause; errors.Is(cause, document.Crashed) {
		t.Fatal(cause)
	}
}

func reader(content []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content)))
}
