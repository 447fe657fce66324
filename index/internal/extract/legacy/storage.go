package legacy

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/richardlehane/mscfb"

	"dowsefs/index/internal/extract/document"
)

// storage is a folder of an OLE file. Names match in any case, and lack the control
// character with which some start.
type storage struct {
	*document.Document
	name     string
	streams  map[string]*mscfb.File
	children []*storage
	fileSize int64
	embedded bool
}

// openStorage returns the root of an OLE file. Its streams can be read only if d is
// not nil.
func openStorage(d *document.Document, file *io.SectionReader) (*storage, error) {
	ole, err := mscfb.New(file)
	if err != nil {
		return nil, err
	}
	// The entries come depth first, so path holds the storages around the next one.
	path := []*storage{{Document: d, streams: map[string]*mscfb.File{}, fileSize: file.Size()}}
	for _, entry := range ole.File[1:] {
		path = path[:min(len(path), len(entry.Path)+1)]
		parent := path[len(path)-1]
		if !entry.FileInfo().IsDir() {
			parent.streams[strings.ToLower(entry.Name)] = entry
			continue
		}
		child := &storage{Document: d, name: entry.Name, streams: map[string]*mscfb.File{}, fileSize: file.Size(), embedded: true}
		parent.children, path = append(parent.children, child), append(path, child)
	}
	return path[0], nil
}

func (s *storage) has(stream string) bool { return s.streams[strings.ToLower(stream)] != nil }

func (s *storage) child(name string) *storage {
	for _, child := range s.children {
		if strings.EqualFold(child.name, name) {
			return child
		}
	}
	return nil
}

// stream returns as much of a stream as can be read, and reports the lack of the
// rest. Each stream can be had once.
func (s *storage) stream(name string) block {
	entry := s.streams[strings.ToLower(name)]
	if entry == nil {
		return nil
	}
	delete(s.streams, strings.ToLower(name)) // mscfb reads it only once
	// A chain of sectors may be a loop, and many streams may share one.
	size := min(entry.Size, s.fileSize)
	if size > document.MaxMember {
		s.report(document.LargeMember)
		return nil
	}
	s.Unpacked(size)
	data := make(block, size)
	for done := 0; int64(done) < entry.Size; {
		// A long read takes mscfb quadratic time, and one bad sector loses all of it.
		n, err := entry.Read(data.cut(done, 4096))
		if done += n; n == 0 || err != nil {
			s.report(fmt.Errorf("read stream %s: %w", name, cmp.Or(err, io.ErrUnexpectedEOF)))
			return data[:done]
		}
	}
	return data
}

// report is Report, but tells an embedded object's problem from the document's own.
func (s *storage) report(err error) {
	if err != nil && s.embedded {
		problem := document.Damaged
		errors.As(err, &problem)
		err = fmt.Errorf("%w: %w", problem.Inside(), err)
	}
	s.Report(err)
}

// onSheet is OnSheet, but an embedded object's sheets are no places of the document. So are the next two.
func (s *storage) onSheet(name string) {
	if !s.embedded {
		s.OnSheet(strings.Map(visible, name))
	}
}

func (s *storage) onSlide(number int) {
	if !s.embedded {
		s.OnSlide(number)
	}
}

func (s *storage) unplaced() {
	if !s.embedded {
		s.Unplaced()
	}
}

// line is Line for text as a file holds it.
func (s *storage) line(text string) { s.Line(strings.Map(visible, text)) }

// visible drops the marks that lie inside words, and blanks control characters.
func visible(r rune) rune {
	switch {
	case r == '\r' || r == '\v' || r == '\n':
		return '\n'
	case r < ' ':
		return ' '
	case r == 0xad || r >= 0x200c && r <= 0x200f || r == 0x2060 || r == 0xfeff:
		return -1
	}
	return r
}
