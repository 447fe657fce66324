package document

import (
	"errors"
	"hash/crc32"
	"io"
	"slices"
	"strings"
	"testing"

	"dowsefs/index/internal/outline"
)

// record is a sink that keeps all sections as one.
type record struct {
	text, marks []byte
	reached     []uint64
}

func (r *record) Take(text, marks []byte) error {
	r.text = append(r.text, text...)
	r.marks = append(r.marks, marks...)
	return nil
}

func (*record) Cut(uint64, string) error { return nil }

func (r *record) Reach(key uint64) error {
	r.reached = append(r.reached, key)
	return nil
}

func (r *record) parts() []*outline.Part { return outline.Read(r.marks).Parts[1:] }

// collection has a member for each content.
func collection(member func(content string) Member, contents ...string) Source {
	parser := func(d *Document) error {
		d.Collects()
		for _, content := range contents {
			d.Member(member(content), strings.NewReader(content))
		}
		return nil
	}
	return Source{File: io.NewSectionReader(strings.NewReader(""), 0, 0), Parser: parser, Members: copyOrFail}
}

func asMessage(string) Member           { return Member{IsMessage: true} }
func namedByContent(name string) Member { return Member{Name: name} }

func copyOrFail(d *Document) error {
	content, err := io.ReadAll(d)
	switch string(content) {
	case "panic":
		panic("a parser's fault")
	case "bomb":
		d.Unpacked(2 * MaxText)
	}
	d.Add(string(content))
	return err
}

func TestAMailboxIsReadOnAfterAMessageThatFails(t *testing.T) {
	for content, problem := range map[string]Problem{"panic": Crashed, "bomb": TooPacked} {
		var got record
		outcome := Read(&got, collection(asMessage, "before", content, "after"), 0)
		if string(got.text) != "before\nafter\n" || outcome.Problem != string(problem.Inside()) {
			t.Errorf("a %s gives %q, and the problem %q", content, got.text, outcome.Problem)
		}
		parts := got.parts()
		if len(parts) != 3 || !parts[1].IsWhole || parts[2].Outer.Number != 0 {
			t.Errorf("a %s does not leave three messages side by side", content)
		}
	}
}

func TestAnArchivesMembersShareItsLimits(t *testing.T) {
	var got record
	outcome := Read(&got, collection(namedByContent, "bomb", "after"), 0)
	if string(got.text) != "bomb\n" || outcome.Problem != string(TooPacked) {
		t.Errorf("got %q, and the problem %q", got.text, outcome.Problem)
	}
}

func TestReadingStartsAtAKeyAndTellsOfEachMessage(t *testing.T) {
	var got record
	Read(&got, collection(asMessage, "one", "two", "three"), 2)
	if string(got.text) != "two\nthree\n" || !slices.Equal(got.reached, []uint64{2, 3}) {
		t.Errorf("got %q, and the keys %v", got.text, got.reached)
	}
}

func TestEachMemberHasAPathOfItsOwn(t *testing.T) {
	var got record
	Read(&got, collection(namedByContent, "a.txt", "a (2).txt", "../a.txt", "/a.txt", "", ".."), 0)
	var paths []string
	for _, p := range got.parts() {
		paths = append(paths, p.Path())
	}
	want := []string{"a.txt", "a (2).txt", "a (2) (2).txt", "a (3).txt", "unnamed", "unnamed (2)"}
	if !slices.Equal(paths, want) {
		t.Errorf("got %q, want %q", paths, want)
	}
}

func TestALocatorOpensTheBytesThatTheOutlineSumsUp(t *testing.T) {
	contents := []string{"one", "panic", "three"}
	source := collection(namedByContent, contents...)
	var got record
	Read(&got, source, 0)
	for i, content := range contents {
		p := got.parts()[i]
		var opened strings.Builder
		err := Open(&opened, source, p.Locator())
		if err != nil || opened.String() != content {
			t.Errorf("%s opens as %q, %v", content, opened.String(), err)
		}
		if p.Size != int64(len(content)) || p.CRC != crc32.ChecksumIEEE([]byte(content)) {
			t.Errorf("%s has the size %d and the CRC %x", content, p.Size, p.CRC)
		}
	}
	for _, locator := range []outline.Locator{{0}, {4}, {1, 1}} {
		err := Open(io.Discard, source, locator)
		if !errors.Is(err, ErrNoPart) {
			t.Errorf("%s gives %v", locator, err)
		}
	}
}
