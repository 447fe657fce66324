package extracttest

import (
	"bytes"
	"slices"
	"strings"
	"time"

	"dowsefs/index/internal/extract"
	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/outline"
	"dowsefs/query"
)

type section struct{ text, outline []byte }

type sink struct{ *Result }

func (s sink) Take(text, outline []byte) error {
	last := &s.sections[len(s.sections)-1]
	last.text, last.outline = append(last.text, text...), append(last.outline, outline...)
	return nil
}

func (s sink) Cut(uint64, string) error {
	s.sections = append(s.sections, section{})
	return nil
}

func (sink) Reach(uint64) error { return nil }

// parts returns those that can be opened.
func (r Result) parts() (parts []*outline.Part) {
	for _, s := range r.sections {
		parts = append(parts, outline.Read(s.outline).Parts...)
	}
	return slices.DeleteFunc(parts, func(p *outline.Part) bool { return !p.IsWhole })
}

// Parts returns their paths.
func (r Result) Parts() (paths []string) {
	for _, p := range r.parts() {
		paths = append(paths, p.Path())
	}
	return paths
}

// HasParts checks the paths of all parts, in their order.
func (r Result) HasParts(paths ...string) Result {
	r.t.Helper()
	if got := r.Parts(); !slices.Equal(got, paths) {
		r.t.Errorf("%s has the parts %q, want %q", r.name, got, paths)
	}
	return r
}

// Part returns the first with a path, or the file itself for "".
func (r Result) Part(path string) *outline.Part {
	r.t.Helper()
	if path == "" {
		return outline.Read(r.sections[0].outline).Parts[0]
	}
	parts := r.parts()
	i := slices.IndexFunc(parts, func(p *outline.Part) bool { return p.Path() == path })
	if i < 0 {
		r.t.Fatalf("%s has no part %q, but %q", r.name, path, r.Parts())
	}
	return parts[i]
}

// Open returns the bytes of the first part with a path.
func (r Result) Open(path string) []byte {
	r.t.Helper()
	return r.open(r.Part(path))
}

// OpenAll returns the bytes of each part, in the order of Parts.
func (r Result) OpenAll() (contents [][]byte) {
	r.t.Helper()
	for _, p := range r.parts() {
		contents = append(contents, r.open(p))
	}
	return contents
}

// open checks that the bytes are those that the reading saw.
func (r Result) open(p *outline.Part) []byte {
	r.t.Helper()
	var content bytes.Buffer
	if err := document.Open(&content, extract.SourceOf(r.name, reader(r.content)), p.Locator()); err != nil {
		r.t.Fatalf("opening %q in %s: %v", p.Path(), r.name, err)
	}
	var sum document.Checksum
	_, _ = sum.Write(content.Bytes())
	if want := (document.Checksum{Size: p.Size, CRC: p.CRC}); sum != want {
		r.t.Errorf("%q in %s opens as %+v, but was read as %+v", p.Path(), r.name, sum, want)
	}
	return content.Bytes()
}

// HasField checks that the file itself has a value of a property with these words in it.
func (r Result) HasField(property query.Property, words string) Result {
	r.t.Helper()
	return r.PartHasField("", property, words)
}

// PartHasField is HasField for a part.
func (r Result) PartHasField(path string, property query.Property, words string) Result {
	r.t.Helper()
	values := slices.Collect(r.Part(path).Values(property))
	if !slices.ContainsFunc(values, func(v []byte) bool { return strings.Contains(spaced(string(v)), spaced(words)) }) {
		r.t.Errorf("%q in %s has the values %q of property %d, want %q", path, r.name, values, property, words)
	}
	return r
}

// Written checks the date that the file gives itself.
func (r Result) Written(want time.Time) Result {
	r.t.Helper()
	if got := r.Part("").Written; !slices.ContainsFunc(got, want.Equal) {
		r.t.Errorf("%s was written at %v, want %v", r.name, got, want)
	}
	return r
}

// PlaceOf returns where some bytes first stand in the text.
func (r Result) PlaceOf(text string) query.Place {
	r.t.Helper()
	for _, s := range r.sections {
		at := bytes.Index(s.text, []byte(text))
		if at < 0 {
			continue
		}
		run := outline.Read(s.outline).RunAt(int64(at))
		place := run.Place()
		if place.Line > 0 {
			place.Line += bytes.Count(s.text[run.Start:at], []byte("\n"))
		}
		return place
	}
	r.t.Fatalf("%s lacks %q; its text is %.2000q", r.name, text, r.Text)
	return query.Place{}
}

// HasScans checks the numbers of the pages for OCR, and what a file without another problem lacks until then.
func (r Result) HasScans(lack outline.Lack, pages ...uint32) Result {
	r.t.Helper()
	read := outline.Read(r.sections[0].outline)
	var got []uint32
	for _, page := range read.Scanned {
		got = append(got, page.Number)
	}
	if read.Lack != lack || !slices.Equal(got, pages) {
		r.t.Errorf("%s has the scanned pages %v and the lack %d, want %v and %d", r.name, got, read.Lack, pages, lack)
	}
	return r.Reports("")
}
