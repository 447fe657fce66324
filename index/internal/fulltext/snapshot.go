package fulltext

import (
	"errors"
	"sync/atomic"

	"github.com/blevesearch/bleve/v2/index/scorch"

	"dowsefs/index/internal/fulltext/segments"
)

// snapshot is the index as it was at one moment. It reads Bleve's segments
// directly: its searchers score and sort each hit, at sixty times the cost.
type snapshot struct {
	state  *scorch.IndexSnapshot
	caches []*segmentCache
}

// segmentCache has what has been learnt of a segment, which never changes.
type segmentCache struct {
	numbers    docNumbers
	vocabulary vocabulary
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
	current := map[uint64]*segmentCache{}
	for _, seg := range state.Segments() {
		cache := ix.caches[seg.Id()]
		if cache == nil {
			cache = &segmentCache{numbers: make(docNumbers, seg.Segment().Count()), vocabulary: vocabulary{turn: make(chan struct{}, 1)}}
		}
		current[seg.Id()], s.caches = cache, append(s.caches, cache)
		delete(ix.caches, seg.Id())
	}
	for _, merged := range ix.caches {
		go merged.vocabulary.drop()
	}
	ix.caches = current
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

// unmap gives up the pages of all segments that have been read.
func (ix *Bleve) unmap() error {
	s, err := ix.snapshot()
	if err != nil {
		return err
	}
	defer s.close()
	for _, seg := range s.state.Segments() {
		segments.Unmap(seg.Segment())
	}
	return nil
}
