package fulltext

import (
	"context"
	"fmt"
	"slices"

	"github.com/blevesearch/bleve/v2/index/scorch"
	segment "github.com/blevesearch/scorch_segment_api/v2"

	"dowsefs/query"
)

// Find implements [Index].
func (ix *Bleve) Find(ctx context.Context, content Terms) (Found, error) {
	s, err := ix.snapshot()
	if err != nil {
		return Found{}, err
	}
	defer s.close()
	var last lookup
	terms, exact := content.Terms()
	for i, term := range terms {
		l := lookup{term: term, near: content.Near, among: last.counts}
		if term.After != "" {
			l.follow([]byte(term.After), []byte(term.Text))
			exact = term.Suffices && l.term.Text != term.Text
		}
		if term.Like != nil && term.Like.Follows && len(last.found) <= mostNeighbours {
			l.before = last.found
		}
		if err := s.run(ctx, &l); err != nil {
			return Found{}, err
		}
		if i > 0 {
			l.counts.Lower(last.counts)
		}
		last = l
		if len(l.counts) == 0 {
			break
		}
	}
	return Found{Counts: last.counts, Exact: exact, Anywhere: len(terms) == 0}, nil
}

// mostNeighbours is for how many forms of a word the pairs with the next word are tested.
const mostNeighbours = 256

// lookup counts one term.
type lookup struct {
	term      query.Term
	near      func([]byte) bool
	automaton segment.Automaton
	// among, if not nil, has the only documents that matter.
	among, counts Counts
	// before, if not nil, has the words of which one must come directly before. found has those that
	// a likeness has accepted, up to one more than mostNeighbours.
	before, found []neighbour

	list     segment.PostingsList // kept for reuse
	iterator segment.PostingsIterator
}

// follow narrows a look-up down to where its term comes after another.
func (l *lookup) follow(before, term []byte) {
	first, second := neighbourOf(before, hashOf(before)), neighbourOf(term, hashOf(term))
	if first.common != 0 && second.common != 0 {
		l.term.Text = string(appendCommonPair(nil, first.common, second.common))
	} else {
		l.before = []neighbour{first}
	}
}

// pairsWith returns those of which a piece must have one, or nil if the filters do not tell.
func (l *lookup) pairsWith(second neighbour) (pairs []pair) {
	for _, first := range l.before {
		if first.hash == 0 || second.hash == 0 || first.common != 0 && second.common != 0 {
			return nil
		}
		pairs = append(pairs, pairOf(first.hash, second.hash))
	}
	return pairs
}

func (s *snapshot) run(ctx context.Context, l *lookup) error {
	term := l.term
	if term.Edits > 0 {
		builder, err := automata[term.Edits-1]()
		if err == nil {
			l.automaton, err = builder.BuildDfa(term.Text, uint8(term.Edits))
		}
		if err != nil {
			return err
		}
	}
	for i, seg := range s.state.Segments() {
		if err := l.search(ctx, seg, s.caches[i]); err != nil {
			return fmt.Errorf("reading the text index: %w", err)
		}
	}
	return nil
}

func (l *lookup) search(ctx context.Context, seg *scorch.SegmentSnapshot, cache *segmentCache) error {
	dictionary, err := seg.Segment().Dictionary(fieldName)
	if err != nil {
		return err
	}
	for term, err := range (expansion{ctx, dictionary, &cache.vocabulary}).of(l) {
		if err == nil {
			err = ctx.Err()
		}
		if err == nil {
			l.list, err = dictionary.PostingsList(term, seg.Deleted(), l.list)
		}
		if err == nil {
			err = l.count(term, seg, cache.numbers)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// count goes through the current list, which is that of a term.
func (l *lookup) count(term []byte, seg *scorch.SegmentSnapshot, numbers docNumbers) error {
	word := neighbourOf(term, hashOf(term))
	if l.term.Like != nil && len(l.found) <= mostNeighbours && !slices.Contains(l.found, word) {
		l.found = append(l.found, word)
	}
	pairs := l.pairsWith(word)
	l.iterator = l.list.Iterator(true, false, false, l.iterator)
	for {
		posting, err := l.iterator.Next()
		if err != nil || posting == nil {
			return err
		}
		doc, err := numbers.of(seg, posting.Number())
		if err != nil {
			return err
		}
		isWanted := l.among == nil || l.among.Of(doc) > 0
		if isWanted && pairs != nil {
			isWanted, err = mayHavePair(seg, posting.Number(), pairs)
		}
		if err != nil {
			return err
		}
		if isWanted {
			l.counts.Add(doc, posting.Frequency())
		}
	}
}

func mayHavePair(seg *scorch.SegmentSnapshot, piece uint64, pairs []pair) (mayHave bool, _ error) {
	err := seg.VisitDocument(piece, func(field string, _ byte, filter []byte, _ []uint64) bool {
		mayHave = field != fieldName || slices.ContainsFunc(pairs, func(p pair) bool { return p.mayBeIn(filter) })
		return true
	})
	return mayHave, err
}
