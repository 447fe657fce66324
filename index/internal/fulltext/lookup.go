package fulltext

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/blevesearch/bleve/v2/index/scorch"
	segment "github.com/blevesearch/scorch_segment_api/v2"
	"github.com/blevesearch/vellum/levenshtein"

	"dowsefs/query"
)

// MaxExpansion is the most terms that a prefix or a word~ may stand for.
const MaxExpansion = 200_000

// ErrTooWide is the error for a look-up past [MaxExpansion].
var ErrTooWide = errors.New("the term stands for too many words")

// Snapshot is the index as it was at one moment. It reads Bleve's segments
// directly: its searchers score and sort each hit, at sixty times the cost.
type Snapshot struct {
	snapshot *scorch.IndexSnapshot
	numbers  []docNumbers // of each segment
}

// docNumbers caches the document of each of a segment's pieces; 0 if not known.
type docNumbers []atomic.Uint32

// Snapshot returns the current state, which the caller closes.
func (ix *Index) Snapshot() (*Snapshot, error) {
	reader, err := ix.engine.Reader()
	if err != nil {
		return nil, err
	}
	snapshot, ok := reader.(*scorch.IndexSnapshot)
	if !ok || snapshot == nil {
		return nil, errors.New("the text index is closed")
	}
	s := &Snapshot{snapshot: snapshot}
	ix.mu.Lock()
	defer ix.mu.Unlock()
	current := map[uint64]docNumbers{}
	for _, seg := range snapshot.Segments() {
		numbers := ix.numbers[seg.Id()]
		if numbers == nil {
			numbers = make(docNumbers, seg.Segment().Count())
		}
		current[seg.Id()], s.numbers = numbers, append(s.numbers, numbers)
	}
	ix.numbers = current
	return s, nil
}

// Close releases the snapshot.
func (s *Snapshot) Close() { _ = s.snapshot.Close() }

// Lookup counts a term in every document. For a word~, near says which of the
// terms that Bleve proposes are near enough.
func (s *Snapshot) Lookup(term query.Term, near func([]byte) bool) (Counts, error) {
	l := lookup{term: term, near: near, expansion: map[string]struct{}{}}
	if term.Edits > 0 {
		builder, err := automata[term.Edits-1]()
		if err == nil {
			l.automaton, err = builder.BuildDfa(term.Text, uint8(term.Edits))
		}
		if err != nil {
			return nil, err
		}
	}
	for i, seg := range s.snapshot.Segments() {
		if err := l.search(seg, s.numbers[i]); err != nil {
			return nil, fmt.Errorf("reading the text index: %w", err)
		}
	}
	return l.counts, nil
}

var automata = [...]func() (*levenshtein.LevenshteinAutomatonBuilder, error){automaton(1), automaton(2)}

func automaton(edits uint8) func() (*levenshtein.LevenshteinAutomatonBuilder, error) {
	return sync.OnceValues(func() (*levenshtein.LevenshteinAutomatonBuilder, error) {
		return levenshtein.NewLevenshteinAutomatonBuilder(edits, true)
	})
}

type lookup struct {
	term      query.Term
	near      func([]byte) bool
	automaton segment.Automaton
	expansion map[string]struct{}
	counts    Counts

	list     segment.PostingsList // kept for reuse
	iterator segment.PostingsIterator
}

func (l *lookup) search(seg *scorch.SegmentSnapshot, numbers docNumbers) error {
	dictionary, err := seg.Segment().Dictionary(fieldName)
	if err != nil {
		return err
	}
	terms, err := l.expand(dictionary)
	if err != nil {
		return err
	}
	for _, term := range terms {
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
			l.counts.Add(doc, posting.Frequency())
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
		if l.term.Edits > 0 && !l.near([]byte(entry.Term)) {
			continue
		}
		if l.expansion[entry.Term] = struct{}{}; len(l.expansion) > MaxExpansion {
			return nil, ErrTooWide
		}
		terms = append(terms, entry.Term)
	}
}

func (n docNumbers) of(seg *scorch.SegmentSnapshot, piece uint64) (uint32, error) {
	if doc := n[piece].Load(); doc != 0 {
		return doc, nil
	}
	id, err := seg.DocID(piece)
	if err != nil {
		return 0, err
	}
	doc, err := docOfPiece(id)
	n[piece].Store(doc)
	return doc, err
}
