package extract

import (
	"bytes"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/extract/sandbox"
	"dowsefs/index/internal/outline"
	"dowsefs/query"
)

// subjectList is the plan for a mailbox that has a subject on each line. It is made with the
// package's variables, as a child never gets past init.
var subjectList = func() Plan {
	f := &format{class: "mail", mime: "application/x-subject-list", parser: parseSubjectList}
	byMIME[f.mime] = f
	return Plan{format: f}
}()

// parseSubjectList ends its process in a message whose subject is "fatal", and before one that is "unbuildable".
func parseSubjectList(d *document.Document) error {
	d.Collects()
	list, err := io.ReadAll(d)
	for i, subject := range strings.Split(string(list), "\n") {
		key := uint64(i + 1)
		if key < d.Start() {
			continue
		}
		decode := func(content io.Reader) io.Reader {
			if subject == "fatal" {
				os.Exit(2)
			}
			return content
		}
		d.Assemble(key, func() {
			if subject == "unbuildable" {
				os.Exit(2)
			}
			d.Member(document.Member{IsMessage: true, Key: key, Decode: decode}, strings.NewReader(messageAbout(subject)))
		})
	}
	return err
}

func messageAbout(subject string) string { return "Subject: " + subject + "\n\nSee above.\n" }

type section struct {
	text, marks []byte
	next        uint64
	problem     string
}

// sections is a sink.
type sections struct {
	cut  []section
	last section
}

func (s *sections) Take(text, marks []byte) error {
	s.last.text = append(s.last.text, text...)
	s.last.marks = append(s.last.marks, marks...)
	return nil
}

func (s *sections) Cut(next uint64, problem string) error {
	s.cut = append(s.cut, section{s.last.text, s.last.marks, next, problem})
	s.last = section{}
	return nil
}

func (s *sections) Reset() { *s = sections{} }

func (s *sections) wholeParts() (parts []query.Part) {
	for _, each := range append(slices.Clone(s.cut), s.last) {
		for _, p := range outline.Read(each.marks).Parts {
			if p.IsWhole {
				parts = append(parts, query.Part{Path: p.Path(), Locator: p.Locator().String(), Size: p.Size, CRC: p.CRC})
			}
		}
	}
	return parts
}

func partAbout(subject, locator string) query.Part {
	content := []byte(messageAbout(subject))
	return query.Part{Path: subject + ".eml", Locator: locator, Size: int64(len(content)), CRC: crc32.ChecksumIEEE(content)}
}

// mailbox is a subject list, with the children that read it.
type mailbox struct {
	t       *testing.T
	parsers *Parsers
	file    *os.File
	size    int64
}

func newMailbox(t *testing.T, subjects ...string) mailbox {
	t.Helper()
	path := filepath.Join(t.TempDir(), "list")
	list := strings.Join(subjects, "\n")
	err := os.WriteFile(path, []byte(list), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	parsers := NewParsers(t.TempDir())
	t.Cleanup(parsers.Close)
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { file.Close() })
	return mailbox{t, parsers, file, int64(len(list))}
}

func (m mailbox) wantRead(wantProblem document.Problem, want ...query.Part) {
	m.t.Helper()
	var got sections
	problem, err := m.parsers.Read(m.t.Context(), m.file, m.size, subjectList, 0, &got)
	if err != nil || problem != string(wantProblem) {
		m.t.Errorf("got the problem %q, %v; want %q", problem, err, wantProblem)
	}
	parts := got.wholeParts()
	if !slices.Equal(parts, want) {
		m.t.Errorf("got the parts %v, want %v", parts, want)
	}
}

func (m mailbox) unpack(part query.Part) (string, error) {
	var out strings.Builder
	err := m.parsers.Unpack(m.t.Context(), m.file, m.size, subjectList, part, &out)
	return out.String(), err
}

func TestAChildTellsOfEachPart(t *testing.T) {
	newMailbox(t, "roof", "door").wantRead("", partAbout("roof", "1"), partAbout("door", "2"))
}

func TestReadingGoesOnAfterAMessageThatEndsItsChild(t *testing.T) {
	m := newMailbox(t, "fatal", "roof", "unbuildable", "fatal", "door", "fatal")
	m.wantRead(document.Crashed.Inside(), partAbout("roof", "2"), partAbout("door", "5"))
}

func TestAMailboxThatEndsTooManyChildrenIsGivenUp(t *testing.T) {
	fatal := slices.Repeat([]string{"fatal"}, mostFatalMessages)
	m := newMailbox(t, append(fatal, "roof", "fatal", "door")...)
	m.wantRead(document.Crashed, partAbout("roof", "33"))
}

func TestAPartIsUnpackedOnlyWithTheBytesThatItIsKnownBy(t *testing.T) {
	m := newMailbox(t, "roof", "fatal", "door")
	content, err := m.unpack(partAbout("door", "3"))
	if err != nil || content != messageAbout("door") {
		t.Errorf("got %q, %v", content, err)
	}
	for _, part := range []query.Part{
		partAbout("door", "1"), partAbout("do", "3"), partAbout("doors", "3"),
		partAbout("door", "4"), partAbout("door", "3-1"), partAbout("door", "three"),
	} {
		content, err := m.unpack(part)
		if !errors.Is(err, ErrOtherBytes) || int64(len(content)) > part.Size {
			t.Errorf("%v gives %q, %v", part, content, err)
		}
	}
}

func TestFramesArriveWholeHoweverThePacketsAreCut(t *testing.T) {
	first := section{bytes.Repeat([]byte("text "), longestFrame/2), bytes.Repeat([]byte("o"), longestFrame+1), 77, "it is odd"}
	last := section{text: []byte("more"), marks: []byte("marks")}
	var frames bytes.Buffer
	s := sender{out: &frames}
	err := errors.Join(s.Take(first.text, first.marks), s.Cut(first.next, first.problem), s.Reach(78), s.Take(last.text, last.marks))
	if err != nil {
		t.Fatal(err)
	}
	for _, size := range []int{2, 1000, longestFrame, frames.Len()} {
		var got sections
		r := newReceiver(&got, 0)
		for packet := range slices.Chunk(frames.Bytes(), size) {
			_, err := r.Write(packet)
			if err != nil {
				t.Fatal(err)
			}
		}
		if !reflect.DeepEqual(got, sections{[]section{first}, last}) || r.reached != 78 {
			t.Errorf("packets of %d bytes give other sections, or the key %d", size, r.reached)
		}
	}
}

func TestAFrameThatIsOutOfOrderCountsAsACrash(t *testing.T) {
	for _, frame := range []string{"?\x00\x00", "r\x01\x00k", "c\x01\x00k", "c\x0b\x00" + "12345678" + "a\nb"} {
		_, err := newReceiver(&sections{}, 0).Write([]byte(frame))
		if !errors.Is(err, sandbox.ErrCrashed) {
			t.Errorf("%q gives %v", frame, err)
		}
	}
}
