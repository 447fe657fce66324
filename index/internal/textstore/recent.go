package textstore

import (
	"bytes"
	"maps"
	"sync"
)

// recent keeps the blocks that were just written as they were, for the one reader who comes for
// each at once. To unpack them again would take a twentieth of a first index.
type recent struct {
	mu     sync.Mutex
	blocks map[blockPlace]recentBlock
	size   int
}

const mostRecent = 24 << 20

type blockPlace struct {
	pack   uint32
	offset int64
}

type recentBlock struct {
	text []byte
	// length is that in the pack.
	length int64
}

func (r *recent) put(at blockPlace, text []byte, length int64) {
	r.mu.Lock()
	isFull := r.size > mostRecent
	r.mu.Unlock()
	if isFull {
		return
	}
	block := recentBlock{bytes.Clone(text), length}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.blocks == nil {
		r.blocks = map[blockPlace]recentBlock{}
	}
	r.blocks[at], r.size = block, r.size+len(text)
}

func (r *recent) take(at blockPlace) (block recentBlock, isThere bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	block, isThere = r.blocks[at]
	delete(r.blocks, at)
	r.size -= len(block.text)
	return block, isThere
}

// dropFrom is for a pack whose end is about to be written anew.
func (r *recent) dropFrom(from blockPlace) {
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.blocks, func(at blockPlace, block recentBlock) bool {
		isDropped := at.pack == from.pack && at.offset >= from.offset
		if isDropped {
			r.size -= len(block.text)
		}
		return isDropped
	})
}

// ForgetRecent gives up the memory that [Store.FirstReader] would have used.
func (s *Store) ForgetRecent() {
	s.recent.mu.Lock()
	defer s.recent.mu.Unlock()
	s.recent.blocks, s.recent.size = nil, 0
}
