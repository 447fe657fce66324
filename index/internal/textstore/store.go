// Package textstore keeps the compressed text of each content, so that phrases
// are checked, and the text index is filled, without going back to the source.
//
// Texts are appended to numbered pack files. A text is a run of blocks, each a
// 32-bit little-endian length and a zstd frame with its checksum. The catalog
// knows where each text lies; a pack has no table of its own. Packs of an earlier
// process are never appended to, so a place lost in a power cut is not reused.
package textstore

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"dowsefs/internal/durable"
)

const (
	blockSize = 256 << 10 // of text
	packSize  = 32 << 20  // at which a pack takes no further text
)

// Place is where a text lies.
type Place struct {
	Pack           uint32
	Offset, Length int64
}

// Store is a folder of packs. It is safe for concurrent use.
type Store struct {
	dir      string
	unsynced durable.Set
	recent   recent

	mu   sync.Mutex
	last uint32
	idle []*Writer
	busy map[uint32]bool // packs that a Writer is filling
}

// Open opens a store, making its folder if need be. No new pack gets a number
// up to highest, which the catalog may still refer to.
func Open(dir string, highest uint32) (*Store, error) {
	if err := durable.MakeFolder(dir); err != nil {
		return nil, err
	}
	s := &Store{dir: dir, last: highest, busy: map[uint32]bool{}}
	sizes, err := s.Sizes()
	for pack := range sizes {
		s.last = max(s.last, pack)
		s.unsynced.Add(s.path(pack), dir) // a process that was killed has not synced it
	}
	return s, err
}

func (s *Store) path(pack uint32) string {
	return filepath.Join(s.dir, fmt.Sprintf("%08d.pack", pack))
}

// Sizes returns the size of each pack.
func (s *Store) Sizes() (map[uint32]int64, error) {
	files, err := os.ReadDir(s.dir)
	sizes := map[uint32]int64{}
	for _, file := range files {
		number, numberErr := strconv.ParseUint(strings.TrimSuffix(file.Name(), ".pack"), 10, 32)
		if info, infoErr := file.Info(); numberErr == nil && infoErr == nil {
			sizes[uint32(number)] = info.Size()
		}
	}
	return sizes, err
}

// Sync makes every finished text durable.
func (s *Store) Sync() error { return s.unsynced.Sync() }

// Seal stops a pack from taking more text. It fails while the pack is written.
func (s *Store) Seal(pack uint32) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.IndexFunc(s.idle, func(w *Writer) bool { return w.pack == pack }); i >= 0 {
		_ = s.idle[i].file.Close()
		s.idle = slices.Delete(s.idle, i, i+1)
	}
	return !s.busy[pack]
}

// Remove deletes a sealed pack.
func (s *Store) Remove(pack uint32) error { return os.Remove(s.path(pack)) }

// Close closes the store, after every Writer is released.
func (s *Store) Close() error {
	err := s.Sync()
	for _, w := range s.idle {
		err = errors.Join(err, w.file.Close())
	}
	return err
}
