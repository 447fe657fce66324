package index

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"dowsefs/index/internal/catalog"
	"dowsefs/index/internal/textstore"
	"dowsefs/query"
)

// A snippet has a passage for each of the first few terms, with about reach bytes on
// either side of the term's first match.
const mostPassages, reach = 3, 80

// snipper makes snippets from the stored text.
type snipper struct {
	ctx    context.Context
	finder query.Finder
	// wanted has the terms that are not under a NOT.
	wanted  []*query.Content
	mayHave func(doc uint32, content *query.Content) bool
	// read may begin more than once.
	read func(doc uint32, begin func(), visit func(text []byte, last bool) bool) error
}

func (s *search) snipper(ctx context.Context, reader *textstore.Reader) *snipper {
	return &snipper{
		ctx: ctx, wanted: wantedTerms(s.query.Root, true),
		mayHave: func(doc uint32, content *query.Content) bool {
			return s.terms[content].Counts.Of(doc) > 0 || s.terms[content].Anywhere || s.isFresh(doc)
		},
		read: func(doc uint32, begin func(), visit func([]byte, bool) bool) error {
			_, err := s.readText(reader, doc, func(catalog.Content) { begin() }, visit)
			return err
		},
	}
}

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

func (s *snipper) snippet(doc uint32) (query.Snippet, error) {
	var passages []passage
	for _, content := range s.wanted {
		shown := slices.ContainsFunc(passages, func(p passage) bool { return len(content.Places(p.text)) > 0 })
		if shown || len(passages) == mostPassages || !s.mayHave(doc, content) {
			continue
		}
		p, err := s.find(doc, content)
		if err != nil && !errors.Is(err, textstore.ErrLost) {
			return query.Snippet{}, err
		}
		if p.text != nil {
			passages = append(passages, p)
		}
	}
	return s.mark(join(passages)), s.ctx.Err()
}

// find returns the passage around a term's first match.
func (s *snipper) find(doc uint32, content *query.Content) (found passage, err error) {
	const stride = 4 << 10
	var window passage // the last strides
	matched := false
	begin := func() {
		s.finder.Start(content)
		window, matched = passage{}, false
	}
	err = s.read(doc, begin, func(text []byte, last bool) bool {
		for len(text) > 0 {
			size := min(len(text), stride)
			if over := len(window.text) - 2*stride; over > 0 && !matched {
				window = passage{window.offset + over, window.text[:copy(window.text, window.text[over:])]}
			}
			if window.text = append(window.text, text[:size]...); matched {
				return false // that was for what follows the match
			}
			matched = s.finder.Feed(text[:size], last && size == len(text)) > 0
			text = text[size:]
		}
		return s.ctx.Err() == nil
	})
	// The window may start inside a word, whose rest is no match.
	places := slices.DeleteFunc(content.Places(window.text), func(p query.Span) bool { return p.Start == 0 && window.offset > 0 })
	if !matched || len(places) == 0 {
		return passage{}, err
	}
	start, end := edge(window.text, places[0].Start, -reach), edge(window.text, places[0].End, reach)
	return passage{window.offset + start, window.text[start:end]}, err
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

func (s *snipper) mark(text string) query.Snippet {
	var places []query.Span
	for _, content := range s.wanted {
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
