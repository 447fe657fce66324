package fulltext

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/blevesearch/bleve/v2/index/scorch"
	segment "github.com/blevesearch/scorch_segment_api/v2"
	"github.com/blevesearch/vellum/levenshtein"

	"dowsefs/query"
)

// maxExpansion is the most terms that a prefix or a word~ may stand for.
const maxExpansion = 200_000

var errTooWide = errors.New("the term stands for too many words")

// Find implements [Index].
func (ix *Bleve) Find(ctx context.Context, content query.Lookup) (Found, error) {
	s, err := ix.snapshot()
	if err != nil {
		return Found{}, err
	}
	defer s.close()
	var counts Counts
	terms, exact := content.Terms()
	for i, term := range terms {
		l := lookup{term: term, near: content.Near, among: counts, expansion: map[string]struct{}{}}
		if term.After != "" {
			l.follow([]byte(term.After), []byte(term.Text))
			exact = term.Suffices && l.term.Text != term.Text
		}
		if err := s.run(ctx, &l); err != nil {
			return Found{}, err
		}
		if i == 0 {
			counts = l.counts
		} else {
			counts.Lower(l.counts)
		}
		if len(counts) == 0 {
			break
		}
	}
	return Found{Counts: counts, Exact: exact, Anywhere: len(terms) == 0}, nil
}

// follow narrows a look-up down to where its term comes after another.
func (l *lookup) follow(before, term []byte) {
	switch first, second := neighbourOf(before, hashOf(before)), neighbourOf(term, hashOf(term)); {
	case first.common != "" && second.common != "":
		l.term.Text = first.common + " " + second.common
	case first.hash != 0 && second.hash != 0:
		l.pair = pairOf(first.hash, second.hash)
	}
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
		err := l.search(ctx, seg, s.numbers[i])
		if errors.Is(err, errTooWide) {
			const reason = "more than %d different words match the start or the likeness %q; give more letters"
			return &query.Error{Reason: fmt.Sprintf(reason, maxExpansion, strings.TrimLeftFunc(term.Text, isSign))}
		}
		if err != nil {
			return fmt.Errorf("reading the text index: %w", err)
		}
	}
	return nil
}

// isSign tells what the term of a field starts with from its word.
func isSign(r rune) bool { return r < '0' || r == ':' }

var automata = [...]func() (*levenshtein.LevenshteinAutomatonBuilder, error){automaton(1), automaton(2)}

func automaton(edits uint8) func() (*levenshtein.LevenshteinAutomatonBuilder, error) {
	return sync.OnceValues(func() (*levenshtein.LevenshteinAutomatonBuilder, error) {
		return levenshtein.NewLevenshteinAutomatonBuilder(edits, true)
	})
}

type lookup struct {
	term          query.Term
	near          func([]byte) bool
	automaton     segment.Automaton
	expansion     map[string]struct{}
	among, counts Counts
	pair          pair

	list     segment.PostingsList // kept for reuse
	iterator segment.PostingsIterator
}

func (l *lookup) search(ctx context.Context, seg *scorch.SegmentSnapshot, numbers docNumbers) error {
	dictionary, err := seg.Segment().Dictionary(fieldName)
	if err != nil {
		return err
	}
	terms, err := l.expand(dictionary)
	if err != nil {
		return err
	}
	for _, term := range terms {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if l.list, err = dictionary.PostingsList([]byte(term), seg.Deleted(), l.list); err != nil {
			return err
		}
		l.iterator = l.list.Iterator(true, false, false, l.iterator)
		for {
			posting, err := l.iterator.Next()
			if err != nil {
				return err
			}
			if posting == nil {
				break
			}
			doc, err := numbers.of(seg, posting.Number())
			if err != nil {
				return err
			}
			wanted := l.among == nil || l.among.Of(doc) > 0
			if wanted && l.pair != 0 {
				err = seg.VisitDocument(posting.Number(), func(field string, _ byte, filter []byte, _ []uint64) bool {
					wanted = field != fieldName || l.pair.mayBeIn(filter)
					return true
				})
			}
			if err != nil {
				return err
			}
			if wanted {
				l.counts.Add(doc, posting.Frequency())
			}
		}
	}
	return nil
}

// expand returns the terms of one segment that the look-up stands for.
func (l *lookup) expand(dictionary segment.TermDictionary) ([]string, error) {
	var entries segment.DictionaryIterator
	switch {
	case l.term.Prefix:
		entries = dictionary.AutomatonIterator(nil, []byte(l.term.Text), []byte(l.term.Text+"\xff"))
	case l.term.Until != "":
		entries = dictionary.AutomatonIterator(nil, []byte(l.term.Text), []byte(l.term.Until))
	case l.term.Edits > 0:
		entries = dictionary.AutomatonIterator(l.automaton, nil, nil)
	default:
		return []string{l.term.Text}, nil
	}
	var terms []string
	for {
		entry, err := entries.Next()
		if entry == nil || err != nil {
			return terms, err
		}
		if strings.Contains(entry.Term, " ") || l.term.Edits > 0 && !l.near([]byte(entry.Term)) {
			continue
		}
		if l.term.Until == "" { // a period has no more dates than there are parts
			l.expansion[entry.Term] = struct{}{}
		}
		if len(l.expansion) > maxExpansion {
			return nil, errTooWide
		}
		terms = append(terms, entry.Term)
	}
}
