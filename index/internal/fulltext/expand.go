package fulltext

import (
	"bytes"
	"cmp"
	"context"
	"iter"
	"slices"
	"strings"
	"sync"

	segment "github.com/blevesearch/scorch_segment_api/v2"
	"github.com/blevesearch/vellum/levenshtein"

	"dowsefs/index/internal/fulltext/segments"
	"dowsefs/query"
)

var automata = [...]func() (*levenshtein.LevenshteinAutomatonBuilder, error){automaton(1), automaton(2)}

func automaton(edits uint8) func() (*levenshtein.LevenshteinAutomatonBuilder, error) {
	return sync.OnceValues(func() (*levenshtein.LevenshteinAutomatonBuilder, error) {
		return levenshtein.NewLevenshteinAutomatonBuilder(edits, true)
	})
}

// expansion yields the terms of one segment that a look-up stands for. None is kept, so there is no
// limit on their number.
type expansion struct {
	ctx        context.Context
	dictionary segment.TermDictionary
	vocabulary *vocabulary
}

func (e expansion) of(l *lookup) iter.Seq2[[]byte, error] {
	switch term := l.term; {
	case term.Like != nil:
		return e.only(e.like(term.Like), term.Like.Accepts)
	case term.Prefix:
		return e.startingWith(term.Text)
	case term.Until != "":
		return termsBetween(e.dictionary, nil, []byte(term.Text), []byte(term.Until))
	case term.Edits > 0:
		return e.only(termsBetween(e.dictionary, l.automaton, nil, nil), l.near)
	}
	return func(yield func([]byte, error) bool) { yield([]byte(l.term.Text), nil) }
}

func (e expansion) startingWith(start string) iter.Seq2[[]byte, error] {
	return termsBetween(e.dictionary, nil, []byte(start), []byte(start+"\xff"))
}

// like yields each term once, for the first of the starts and insides that it has.
func (e expansion) like(like *query.Likeness) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		for _, start := range like.Starts {
			for term, err := range e.startingWith(start) {
				if !yield(term, err) {
					return
				}
			}
		}
		if len(like.Insides) == 0 {
			return
		}
		blocks, err := e.vocabulary.load(e.ctx, e.dictionary)
		if err != nil {
			yield(nil, err)
		}
		for _, block := range blocks {
			for i, inside := range like.Insides {
				for term := range containing(block, inside) {
					if !hasAny(term, like.Starts, bytes.HasPrefix) && !hasAny(term, like.Insides[:i], bytes.Contains) && !yield(term, nil) {
						return
					}
				}
			}
		}
	}
}

func hasAny(term []byte, texts []string, has func(term, text []byte) bool) bool {
	return slices.ContainsFunc(texts, func(text string) bool { return has(term, []byte(text)) })
}

func (e expansion) only(terms iter.Seq2[[]byte, error], accepts func([]byte) bool) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		for term, err := range terms {
			err = cmp.Or(err, e.ctx.Err())
			if (err != nil || accepts(term)) && !yield(term, err) {
				return
			}
		}
	}
}

// termsBetween leaves out the pairs of common words. Each term is valid until the next.
func termsBetween(dictionary segment.TermDictionary, a segment.Automaton, first, until []byte) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		var term []byte
		for entries := segments.Terms(dictionary, a, first, until); ; {
			entry, err := entries.Next()
			if err != nil {
				yield(nil, err)
			}
			if entry == nil || err != nil {
				return
			}
			term = append(term[:0], entry.Term...)
			if !strings.Contains(entry.Term, " ") && !yield(term, nil) {
				return
			}
		}
	}
}
