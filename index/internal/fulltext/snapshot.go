package fulltext

import (
	"errors"
	"sync/atomic"

	"github.com/blevesearch/bleve/v2/index/scorch"
)

// snapshot is the index as it was at one moment. It reads Bleve's segments
// directly: its searchers score and sort each hit, at sixty times the cost.
type snapshot struct {
	state   *scorch.IndexSnapshot
	numbers []docNumbers // of each segment
}

// docNumbers caches the document of each of a segment's pieces; 0 if not known.
type docNumbers []atomic.Uint32

// snapshot returns the current state, which the caller closes.
func (ix *Bleve) snapshot() (*snapshot, error) {
	reader, err := ix.engine.Reader()
	if err != nil {
		return nil, err
	}
	state, ok := reader.(*scorch.IndexSnapshot)
	if !ok || state == nil {
		return nil, errors.New("the text index is closed")
	}
	s := &snapshot{state: state}
	ix.mu.Lock()
	defer ix.mu.Unlock()
	current := map[uint64]docNumbers{}
	for _, seg := range state.Segments() {
		numbers := ix.numbers[seg.Id()]
		if numbers == nil {
			numbers = make(docNumbers, seg.Segment().Count())
		}
		current[seg.Id()], s.numbers = numbers, append(s.numbers, numbers)
	}
	ix.numbers = current
	return s, nil
}

func (s *snapshot) close() { _ = s.state.Close() }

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
