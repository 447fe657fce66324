package search

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"dowsefs/query"
)

// A snippet has a passage for each of the first few terms, with about reach bytes on
// either side of the term's first match.
const mostPassages, reach = 3, 80

// wantedTerms returns the terms that are not under a NOT.
func wantedTerms(node query.Node, wanted bool) (terms []*query.Content) {
	switch n := node.(type) {
	case *query.Content:
		if wanted {
			return []*query.Content{n}
		}
	case query.Not:
		wanted = !wanted
	}
	for _, operand := range operandsOf(node) {
		terms = append(terms, wantedTerms(operand, wanted)...)
	}
	return terms
}

// passage is a stretch of a text that starts at an offset.
type passage struct {
	offset int
	text   []byte
}

func (w *worker) snippet(doc uint32, wanted []*query.Content) query.Snippet {
	var passages []passage
	for _, term := range wanted {
		isShown := slices.ContainsFunc(passages, func(p passage) bool { return len(term.Places(p.text)) > 0 })
		if isShown || len(passages) == mostPassages || !w.mayHave(w.Terms[term], doc) {
			continue
		}
		if p := w.passage(doc, term); p.text != nil {
			passages = append(passages, p)
		}
	}
	return mark(join(passages), wanted)
}

// passage returns the one around a term's first match.
func (w *worker) passage(doc uint32, term *query.Content) passage {
	const stride = 4 << 10
	var window passage // the last strides
	matched := false
	begin := func() {
		w.finder.Start(term)
		window, matched = passage{}, false
	}
	w.read(doc, stride, begin, func(text []byte, last bool) bool {
		if over := len(window.text) - 2*stride; over > 0 && !matched {
			window = passage{window.offset + over, window.text[:copy(window.text, window.text[over:])]}
		}
		window.text = append(window.text, text...)
		if matched {
			return false // that was for what follows the match
		}
		matched = w.finder.Feed(text, last) > 0
		return true
	})
	// The window may start inside a word, whose rest is no match.
	isCut := func(p query.Span) bool { return p.Start == 0 && window.offset > 0 }
	places := slices.DeleteFunc(term.Places(window.text), isCut)
	if !matched || len(places) == 0 {
		return passage{}
	}
	start, end := edge(window.text, places[0].Start, -reach), edge(window.text, places[0].End, reach)
	return passage{window.offset + start, window.text[start:end]}
}

// edge returns a place at most this far from a match: at a space, or else between
// two characters.
func edge(text []byte, match, far int) int {
	const spaces = " \t\r\n"
	at := match + far
	switch {
	case at <= 0 || at >= len(text):
		return min(max(at, 0), len(text))
	case far < 0 && bytes.ContainsAny(text[at:match], spaces):
		return at + bytes.IndexAny(text[at:match], spaces)
	case far > 0 && bytes.ContainsAny(text[match:at], spaces):
		return match + bytes.LastIndexAny(text[match:at], spaces)
	}
	for at < len(text) && !utf8.RuneStart(text[at]) {
		at++
	}
	return at
}

// join makes one line of passages.
func join(passages []passage) string {
	slices.SortFunc(passages, func(a, b passage) int { return cmp.Compare(a.offset, b.offset) })
	var text []byte
	end := 0
	for i, p := range passages {
		if i > 0 && p.offset > end {
			text = append(text, " … "...)
		}
		text = append(text, p.text[min(max(end-p.offset, 0), len(p.text)):]...)
		end = max(end, p.offset+len(p.text))
	}
	return strings.Join(strings.Fields(strings.ToValidUTF8(string(text), "\ufffd")), " ")
}

func mark(text string, wanted []*query.Content) query.Snippet {
	var places []query.Span
	for _, content := range wanted {
		places = append(places, content.Places([]byte(text))...)
	}
	slices.SortFunc(places, func(a, b query.Span) int { return cmp.Compare(a.Start, b.Start) })
	snippet := query.Snippet{Text: text}
	for _, place := range places {
		if last := len(snippet.Marks) - 1; last >= 0 && place.Start <= snippet.Marks[last].End {
			snippet.Marks[last].End = max(snippet.Marks[last].End, place.End)
		} else {
			snippet.Marks = append(snippet.Marks, place)
		}
	}
	return snippet
}
