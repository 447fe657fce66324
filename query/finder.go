package query

import (
	"bytes"
	"strings"

	"dowsefs/query/internal/grep"
)

// margin is how many bytes next to a match decide whether it ends a word or a
// part: two characters, with room for marks.
const margin = 2 * longestCluster

// Finder counts the places where a text matches a [Content], by reading it. Its
// zero value is ready for [Finder.Start].
type Finder struct {
	content *Content
	window  folded
	counted int // matches that end at or before this offset are counted
	terms   Tokenizer
	walk    walk
	// machines has one for each pattern so far, as they get faster with use.
	machines map[*grep.Pattern]*grep.Machine
}

// Start begins a new text.
func (f *Finder) Start(c *Content) {
	f.content, f.counted = c, 0
	f.window.reset()
	f.terms.Reset()
	f.walk = walk{}
	if c != nil && c.pattern != nil {
		f.machine().Reset()
	}
}

func (f *Finder) machine() *grep.Machine {
	pattern := f.content.pattern
	if f.machines == nil {
		f.machines = map[*grep.Pattern]*grep.Machine{}
	}
	if f.machines[pattern] == nil {
		f.machines[pattern] = pattern.NewMachine()
	}
	return f.machines[pattern]
}

// Feed takes the next piece of the text, which may be cut anywhere, and returns
// the number of matches that it completes.
func (f *Finder) Feed(piece []byte, last bool) int {
	c, n := f.content, 0
	switch {
	case c.pattern != nil:
		return f.machine().Feed(piece, last)
	case c.sequence == nil && c.edits == 0:
		return f.findPieces(piece, last)
	}
	f.terms.Feed(piece, last, func(term []byte, role Role) {
		if c.sequence != nil && f.walk.take(c.sequence, term, role) || c.edits > 0 && c.Near(term) {
			n++
		}
	})
	return n
}

func (f *Finder) findPieces(piece []byte, last bool) (n int) {
	w := &f.window
	w.append(piece, last)
	decided := len(w.text)
	if !last {
		decided = max(f.counted, decided-margin)
	}
	first := f.content.pieces[0].text
	rarest := rarestByte(first)
	for at := 0; at+rarest <= len(w.text); at++ {
		i := bytes.Index(w.text[at+rarest:], first[rarest:])
		if i < 0 {
			break
		}
		at += i
		if end := f.content.matchAt(w, at); end > f.counted && end <= decided {
			n++
		}
	}
	if !last {
		f.keepTail(decided)
	}
	return n
}

// rarestByte returns the place of the byte that texts are likely to have least often. A search is
// quickest from there, since it skips from one such byte to the next.
func rarestByte(word []byte) (place int) {
	const byFrequency = "zqjkxywvbghmfpudclrsonaite"
	lowest := len(byFrequency)
	for i, b := range word {
		if rank := strings.IndexByte(byFrequency, b); rank >= 0 && rank < lowest {
			place, lowest = i, rank
		}
	}
	return place
}

// keepTail shrinks the window to what a match that ends after offset decided
// can span. Any amount of separators may stand between the words of a phrase,
// so a long run of them loses its middle.
func (f *Finder) keepTail(decided int) {
	w := &f.window
	span := margin
	for _, p := range f.content.pieces {
		span += len(p.text)
	}
	to, run := decided, 0
	for from, letters := decided-1, 0; from >= 0 && letters < span; from-- {
		if run++; w.class[from]&wordy != 0 {
			letters, run = letters+1, 0
		}
		if run > span {
			// No literal reaches this far into the run from its end, and one
			// that began before the run is decided.
			w.text[to] = 0
			continue
		}
		to--
		w.text[to], w.class[to] = w.text[from], w.class[from]
	}
	w.discard(to)
	f.counted = decided - to
}

// matchAt returns the end of the match that starts at offset at, or 0.
func (c *Content) matchAt(w *folded, at int) int {
	for i, p := range c.pieces {
		if i > 0 && !p.tight {
			at = w.afterSeparators(at)
		}
		if !bytes.HasPrefix(w.text[at:], p.text) {
			return 0
		}
		end := at + len(p.text)
		open := c.prefix && i == len(c.pieces)-1 && p.kind != cjk
		if p.kind != 0 && !w.isTerm(at, end, open) {
			return 0
		}
		at = end
	}
	return at
}

// isTerm reports whether a stretch of letters is a whole word or one part of a
// word. If open, the word or part may go on.
func (f *folded) isTerm(start, end int, open bool) bool {
	startsWord, endsWord := f.wordEdge(start), f.wordEdge(end)
	if startsWord && (endsWord || open) {
		return true
	}
	if !startsWord && !f.partEdge(start) || !open && !endsWord && !f.partEdge(end) {
		return false
	}
	for i := start + 1; i < end; i++ {
		if f.partEdge(i) {
			return false
		}
	}
	return true
}
