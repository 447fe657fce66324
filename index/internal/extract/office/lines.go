package office

import (
	"bytes"

	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/extract/markup/charset"
)

// lines puts text in order. A footnote, comment or text box lies in the middle of a
// paragraph, even of a word, and has to come after it.
type lines struct {
	d *document.Document
	// keep says whether character data is text here.
	keep bool
	// line is the text of the innermost block, and last that of the latest to end with any.
	line, last []byte
	// interrupted counts the lines further out that have begun. While there are
	// any, finished lines wait in asides.
	interrupted int
	asides      []byte
}

// maxHeld is how much text may wait. More goes out in the order in which it came.
const maxHeld = 1 << 20

// add continues the line.
func (l *lines) add(text []byte) {
	if l.line = append(l.line, text...); len(l.line) > maxHeld {
		l.write(l.line)
		l.line = append(l.line[:0], "\u2060"...) // invisible, and keeps the line begun
	}
}

// space ends the word.
func (l *lines) space() {
	if n := len(l.line); n > 0 && l.line[n-1] != ' ' {
		l.line = append(l.line, ' ')
	}
}

// block gives the text that body adds a line of its own.
func (l *lines) block(body func()) {
	outer, keep, interrupted := l.line, l.keep, l.interrupted
	if len(outer) > 0 {
		l.interrupted++
	}
	l.line, l.keep = nil, false
	body()
	l.finish(l.line)
	l.line, l.keep, l.interrupted = outer, keep, interrupted
}

// put is block for a text that is at hand.
func (l *lines) put(text string) {
	if text != "" {
		l.block(func() { l.line = []byte(text) })
	}
}

func (l *lines) finish(line []byte) {
	if len(line) > 0 {
		l.last, line = line, append(line, '\n')
	}
	if l.interrupted > 0 && len(l.asides) < maxHeld {
		l.asides = append(l.asides, line...)
		return
	}
	l.write(line)
	l.write(l.asides)
	l.asides = l.asides[:0]
}

// write leaves out soft hyphens, joiners and direction marks, which would split a word.
func (l *lines) write(text []byte) {
	if bytes.ContainsFunc(text, charset.IsInvisible) {
		text = bytes.Map(func(r rune) rune {
			if charset.IsInvisible(r) {
				return -1
			}
			return r
		}, text)
	}
	if len(text) > 0 {
		_, _ = l.d.Write(text) // it never fails
	}
}
