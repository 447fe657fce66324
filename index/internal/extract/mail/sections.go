package mail

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"dowsefs/index/internal/extract/document"
)

// lookAhead is how much is looked at to tell what a line is.
const lookAhead = document.KeyReach

// sections reads a stream that certain lines divide: the messages of a mailbox, or
// the parts of a multipart. As a reader it gives the current section, without the line
// end that belongs to the divider.
type sections struct {
	r *bufio.Reader
	// inspect is given what follows the start of each line. It tells if that line is a
	// divider, or else how many of its bytes to drop.
	inspect func(ahead []byte) (divider bool, drop int)
	// keepsLastLineEnd is set if a divider has only an empty line before it, as has the stream's end.
	keepsLastLineEnd bool
	// offset is that of the next byte of r, and dividerAt that of the last divider.
	offset, dividerAt int64

	ready            bytes.Buffer
	lineEnd          []byte
	midLine, divided bool
	err              error
}

func (s *sections) Read(p []byte) (int, error) {
	for s.ready.Len() < len(p) && !s.divided && s.err == nil {
		s.readLine()
	}
	if s.ready.Len() == 0 && !s.divided {
		return 0, s.err
	}
	return s.ready.Read(p)
}

func (s *sections) readLine() {
	startsLine := !s.midLine
	if startsLine {
		ahead, _ := s.r.Peek(lookAhead) // the next read meets the error again
		var drop int
		s.divided, drop = s.inspect(ahead)
		_, _ = s.r.Discard(drop)
		s.offset += int64(drop)
	}
	line, err := s.r.ReadSlice('\n')
	s.offset += int64(len(line))
	if s.midLine = errors.Is(err, bufio.ErrBufferFull); !s.midLine {
		s.err = err
	}
	if s.divided {
		s.dividerAt = s.offset - int64(len(line))
	}
	if s.divided || s.keepsLastLineEnd && len(line) == 0 {
		s.lineEnd = s.lineEnd[:0]
		return
	}
	text := bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r"))
	if s.keepsLastLineEnd && (len(text) > 0 || !startsLine) {
		text = line
	}
	s.ready.Write(s.lineEnd)
	s.ready.Write(text)
	s.lineEnd = append(s.lineEnd[:0], line[len(text):]...)
}

// next skips what is left of the section, and reports whether a divider ended it.
func (s *sections) next() bool {
	_, _ = io.Copy(io.Discard, s) // s.err keeps it
	divided := s.divided
	s.divided = false
	return divided
}

// failure returns why the stream ended early, or nil.
func (s *sections) failure() error {
	if errors.Is(s.err, io.EOF) {
		return nil
	}
	return s.err
}
