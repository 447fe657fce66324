package query

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
)

// DuplicateSet is the files that have one content.
type DuplicateSet struct {
	// Hits are in the order of their paths.
	Hits []Hit
	// Copies counts the files, with all the hard links of one as one.
	Copies int
}

// Wasted returns the bytes that all copies but one take.
func (s DuplicateSet) Wasted() int64 { return s.Hits[0].Size * int64(s.Copies-1) }

// DuplicateSets groups hits by their hashes, the largest waste first. It leaves out a
// content that is empty, or that only one file has.
func DuplicateSets(hits []Hit) []DuplicateSet {
	byHash := map[string][]Hit{}
	for _, hit := range hits {
		if hit.Hash != nil && hit.Size > 0 {
			byHash[string(hit.Hash)] = append(byHash[string(hit.Hash)], hit)
		}
	}
	var sets []DuplicateSet
	for _, hits := range byHash {
		objects := map[uint64]bool{}
		for _, hit := range hits {
			objects[hit.Object] = true
		}
		if len(objects) > 1 {
			slices.SortFunc(hits, func(a, b Hit) int { return strings.Compare(a.Path, b.Path) })
			sets = append(sets, DuplicateSet{Hits: hits, Copies: len(objects)})
		}
	}
	slices.SortFunc(sets, func(a, b DuplicateSet) int {
		return cmp.Or(cmp.Compare(b.Wasted(), a.Wasted()), bytes.Compare(a.Hits[0].Hash, b.Hits[0].Hash))
	})
	return sets
}
