// Package textfile reads the formats that are plain text but for their escapes and their layout: JSON,
// contacts and calendars, and subtitles. What does not follow its format stays as it is, and all text
// keeps the number of its line.
package textfile

import (
	"bytes"
	"io"

	"dowsefs/index/internal/extract/markup/charset"
)

// Filter is written the content of a file, and adds its text to a document.
type Filter interface {
	io.Writer
	// End adds what was held back.
	End()
}

// maxLine is how much of a line is held.
const maxLine = 1 << 20

// ending is how a line ends.
type ending uint8

const (
	// newline may follow a carriage return. Only it counts in the numbers of lines, as in plain text.
	newline ending = iota
	carriageReturn
	endOfFile
	// cut ends a piece of a line that is too long.
	cut
)

// splitter hands on one line after another.
type splitter struct {
	use  func(line []byte, end ending)
	held []byte
	// returned is set while the held line has ended with a carriage return, which a newline may follow.
	returned bool
}

func (s *splitter) Write(text []byte) (int, error) {
	for _, b := range text {
		switch b {
		case '\n':
			s.emit(newline)
		case '\r':
			s.returned = true
		default:
			if s.returned {
				s.emit(carriageReturn)
			}
			s.held = append(s.held, b)
			if len(s.held) == maxLine {
				whole := wholeWords(s.held)
				s.use(s.held[:whole], cut)
				s.held = append(s.held[:0], s.held[whole:]...)
			}
		}
	}
	return len(text), nil
}

func (s *splitter) emit(end ending) {
	s.use(s.held, end)
	s.held, s.returned = s.held[:0], false
}

// wholeWords returns where to cut a long text: after a late space, or else between two characters.
func wholeWords(text []byte) int {
	space := bytes.LastIndexAny(text, " \n")
	if space > len(text)/2 {
		return space + 1
	}
	return charset.Whole(text)
}
