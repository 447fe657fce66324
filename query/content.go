package query

import (
	"slices"
	"unicode/utf8"

	"dowsefs/query/internal/grep"
)

// Content holds for files whose text contains a word, a phrase or a literal, or has a line
// that matches a pattern.
type Content struct {
	typed  string
	pieces []piece
	prefix bool // the last piece may be the start of a word
	edits  int  // of the only piece

	// A loose phrase, a number and a pattern have no pieces, but one of the next two, and terms or hops.
	sequence sequence
	pattern  *grep.Pattern
	terms    []Term
	hops     []Hop
}

// piece is a folded word or, in a literal, a run of punctuation.
type piece struct {
	text []byte
	kind class // of its first character; 0 for punctuation
	// tight is set when nothing may stand between it and the piece before.
	tight bool
}

// Term is a look-up in an index of a [Tokenizer]'s terms.
type Term struct {
	Text string
	// Prefix asks for every term that starts with Text.
	Prefix bool
	// Edits asks for every term this near to Text that [Content.Near] accepts.
	Edits int
	// Until, if not empty, asks for every term from Text on that sorts before it.
	Until string
	// After, if not empty, is a term that comes directly before this one in every match.
	After string
	// Suffices is set if that is all that a match takes.
	Suffices bool
	// Like, if not nil, asks for every term that it accepts. Text is then one of them, or empty.
	Like *Likeness
}

// Likeness stands for the terms that start with one of Starts or contain one of Insides, and that
// Accepts takes. No start begins with another.
type Likeness struct {
	Starts, Insides []string
	Accepts         func(term []byte) bool
	// Follows is set if in every match it comes directly after a term of the look-up before.
	Follows bool
}

// Hop leads from one point to another, for a text that has all its terms. Every match has a way from
// point 0 to point 1, and the hops to a point come before those from it.
type Hop struct {
	From, To int
	Terms    []Term
}

// Hops implements [Lookup].
func (c *Content) Hops() []Hop { return c.hops }

// newContent splits text into pieces. A literal keeps its punctuation, and so
// does a text that has no word.
func newContent(text string, literal bool) *Content {
	var f folded
	f.append([]byte(text), true)
	literal = literal || f.afterSeparators(0) == len(f.class)
	c := &Content{typed: text}
	for at := 0; at < len(f.class); {
		kind := f.class[at] & wordy
		end := f.afterSeparators(at)
		if kind != 0 {
			end = f.afterWord(at)
		}
		if kind != 0 || literal {
			run := at > 0 && kind&f.class[at-1]&cjk != 0
			c.pieces = append(c.pieces, piece{text: f.text[at:end], kind: kind, tight: literal || run})
		}
		at = end
	}
	return c
}

// Terms returns the look-ups that every matching text satisfies. When exact is
// false, a text that satisfies them all must still be checked with a [Finder].
func (c *Content) Terms() (terms []Term, exact bool) {
	if len(c.pieces) == 0 {
		return slices.Clone(c.terms), len(c.terms) == 1 && width(c.sequence) == 1
	}
	exact = len(c.pieces) == 1 || len(c.pieces) == 2 && c.paired(1)
	var before string
	for i, p := range c.pieces {
		term := Term{Edits: c.edits}
		word := p.text
		switch {
		case p.kind == 0:
			exact = false
			continue
		case c.paired(i + 1):
			word = append(word[:len(word):len(word)], c.pieces[i+1].text...)
		case c.paired(i):
			continue
		case c.prefix && i == len(c.pieces)-1 && p.kind != cjk:
			term.Prefix = true
		}
		term.Text = string(head(word))
		if len(word) > longestTerm {
			exact = false
			if !term.Prefix {
				term.Text += string(cutSign)
			}
		}
		if p.kind == cjk || term.Prefix || len(word) > longestTerm {
			before = ""
		} else {
			term.After, before = before, term.Text
			term.Suffices = term.After != "" && len(c.pieces) == 2 && !p.tight
		}
		terms = append(terms, term)
	}
	return terms, exact
}

// paired reports whether piece i and the one before it are indexed as a pair.
func (c *Content) paired(i int) bool {
	return i > 0 && i < len(c.pieces) && c.pieces[i].tight && c.pieces[i].kind&c.pieces[i-1].kind == cjk
}

// Near reports whether a term is within the edits of a word~. An edit adds,
// drops or changes one character, or swaps two neighbours.
func (c *Content) Near(term []byte) bool {
	if r, _ := utf8.DecodeRune(term); len(c.pieces) == 0 || r >= utf8.RuneSelf && classOf(r) == cjk {
		return false
	}
	return within(c.pieces[0].text, term, c.edits)
}

func within(a, b []byte, edits int) bool {
	for len(a) > 0 && len(b) > 0 {
		x, n := utf8.DecodeRune(a)
		y, m := utf8.DecodeRune(b)
		if x == y {
			a, b = a[n:], b[m:]
			continue
		}
		if edits == 0 {
			return false
		}
		x2, n2 := utf8.DecodeRune(a[n:])
		y2, m2 := utf8.DecodeRune(b[m:])
		return within(a[n:], b[m:], edits-1) || within(a[n:], b, edits-1) || within(a, b[m:], edits-1) ||
			x == y2 && y == x2 && within(a[n+n2:], b[m+m2:], edits-1)
	}
	return utf8.RuneCount(a)+utf8.RuneCount(b) <= edits
}
