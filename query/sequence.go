package query

import (
	"math/bits"
	"regexp"
	"strings"
	"unicode"

	"dowsefs/query/internal/forms"
)

// sequence is a loose phrase or number: a way through consecutive terms of a text. Its state is a set
// of bits, each for how far some match has come; the lowest is for one that is yet to begin.
type sequence interface {
	step(state uint64, term []byte) uint64
	// end is the bit of a whole match.
	end() uint64
}

const longestSequence = 62

// looseWord takes one term.
type looseWord struct{ *forms.Word }

func (looseWord) end() uint64 { return 2 }

func (w looseWord) step(state uint64, term []byte) uint64 {
	if state&1 != 0 && w.StandsFor(term) {
		return w.end()
	}
	return 0
}

// phrase is words and numbers in a row. The end of each is the start of the next.
type phrase []sequence

func width(s sequence) int { return bits.TrailingZeros64(s.end()) }

func (p phrase) width() (sum int) {
	for _, s := range p {
		sum += width(s)
	}
	return sum
}

func (p phrase) end() uint64 { return 1 << p.width() }

func (p phrase) step(state uint64, term []byte) (next uint64) {
	for i, at := 0, 0; i < len(p) && state>>at != 0; i, at = i+1, at+width(p[i]) {
		next |= p[i].step(state>>at&(p[i].end()-1), term) << at
	}
	return next
}

// number takes its characters in groups of any size.
type number string

func (n number) end() uint64 { return 1 << len(n) }

func (n number) step(state uint64, term []byte) (next uint64) {
	for ; state != 0; state &= state - 1 {
		from := bits.TrailingZeros64(state)
		to := from + len(term)
		if to <= len(n) && string(n[from:to]) == string(term) && n.isGroup(from, to) {
			next |= 1 << to
		}
	}
	return next
}

// isGroup allows a lone digit only at either end, as in 1.250,5, and near the start of a long number,
// as in +43 1 2345678. Most texts have every digit somewhere, and would all have to be read.
func (n number) isGroup(from, to int) bool {
	const head, long = 5, 9
	return to-from > 1 || from == 0 || to == len(n) || to <= head && len(n) >= long
}

var ibanHead = regexp.MustCompile(`^[A-Za-z]{2}\d\d $`)

func countDigits(text string) (digits int) {
	for _, r := range text {
		if unicode.IsDigit(r) {
			digits++
		}
	}
	return digits
}

// isGroup reports whether a term may be one of those that a number was typed in.
func isGroup(text string) bool {
	return text != "" && (countDigits(text) > 0 || !strings.ContainsFunc(text, unicode.IsLetter))
}

// numberIn returns "" unless some pieces are mostly digits, at least four, and have no longer word than a bank's code.
func numberIn(pieces []piece) (n number) {
	const fewestDigits, longest, longestCode = 4, 40, 4
	for _, p := range pieces {
		if p.kind != 0 && len(p.text) > longestCode && countDigits(string(p.text)) == 0 {
			return ""
		}
		if p.kind != 0 {
			n += number(p.text)
		}
	}
	if digits := countDigits(string(n)); digits < fewestDigits || 2*digits < len(n) || len(n) > longest {
		return ""
	}
	return n
}

// numberOf returns nil unless some words are one number.
func numberOf(words *Content) *Content {
	n := numberIn(words.pieces)
	if n == "" || !words.isPlain() {
		return nil
	}
	points := make([]int, len(n)+1) // of each offset
	for offset := 1; offset < len(n); offset++ {
		points[offset] = offset + 1
	}
	points[len(n)] = 1
	c := &Content{sequence: n}
	for from := range len(n) {
		for to := from + 1; to <= len(n); to++ {
			if n.isGroup(from, to) {
				c.hops = append(c.hops, Hop{points[from], points[to], []Term{{Text: string(n[from:to])}}})
			}
		}
	}
	return c
}

// walk is the state of a sequence in a text. As in an exact phrase, it may go on from a word or any
// of its parts to the next word or part.
type walk struct {
	// before is the state at the start of the current word, word after all of it, and part after its last part so far.
	before, word, part uint64
}

// take reports whether a term completes a match.
func (w *walk) take(s sequence, term []byte, role Role) bool {
	switch role {
	case Word:
		w.before = w.word | w.part
		w.word, w.part = s.step(w.before|1, term), 0
		return w.word&s.end() != 0
	case FirstPart:
		w.part = s.step(w.before|1, term)
	default:
		w.part = s.step(w.part|1, term)
	}
	return w.part&s.end() != 0
}

// endOfSequence returns the end of a match that goes on from a state at an offset, or 0.
func endOfSequence(s sequence, state uint64, f *folded, at int) int {
	for _, end := range f.termsAt(at) {
		next := s.step(state, f.text[at:end])
		if next&s.end() != 0 {
			return end
		}
		if next == 0 {
			continue
		}
		if end := endOfSequence(s, next, f, f.afterSeparators(end)); end > 0 {
			return end
		}
	}
	return 0
}
