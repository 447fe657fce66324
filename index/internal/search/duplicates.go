package search

import (
	"cmp"
	"context"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/bits-and-blooms/bitset"

	"dowsefs/index/internal/tree"
	"dowsefs/index/internal/volumes"
	"dowsefs/walker"
)

// twin is a file whose content has another name too.
type twin struct {
	id     tree.ID
	entry  tree.Entry
	bytes  bytesKey
	object uint64
	path   string
}

func (t twin) place() volumes.Place { return volumes.Place{Path: t.path} }

// bytesKey is what duplicates have in common. The size tells a file that has changed since it was
// hashed.
type bytesKey struct {
	firstDoc uint32
	size     int64
}

// findDuplicates looks at the whole source, as far as the caller may open it.
func (s *search) findDuplicates() error {
	if s.duplicates == nil {
		return nil
	}
	firstDocs, err := s.firstDocs()
	if err != nil {
		return err
	}
	var inside, outside []twin
	s.withView(func(v *view) {
		for _, t := range v.twins(v.Below(tree.Root), firstDocs) {
			if _, isInside := walker.Below(s.request.Scope, t.path); isInside {
				inside = append(inside, t)
			} else {
				outside = append(outside, t)
			}
		}
	})
	inside = volumes.Permitted(s.ctx, s.rights, inside, twin.place)
	fromTop := s.Volumes.Rights(s.request.Caller, "")
	outside = volumes.Permitted(s.ctx, fromTop, outside, twin.place)
	s.reportSilence(fromTop)
	firstObjects, isRepeated := map[bytesKey]uint64{}, map[bytesKey]bool{}
	for _, t := range append(outside, inside...) {
		first, isKnown := firstObjects[t.bytes]
		if !isKnown {
			firstObjects[t.bytes] = t.object
		} else if first != t.object {
			isRepeated[t.bytes] = true
		}
	}
	for _, t := range inside {
		if isRepeated[t.bytes] {
			s.duplicates[t.id] = t.entry.Doc
		}
	}
	return context.Cause(s.ctx)
}

// firstDocs leads from a document to the first with its hash, if that is another: equal bytes that
// were read in two ways are two documents.
func (s *search) firstDocs() (map[uint32]uint32, error) {
	firsts := map[uint32]uint32{}
	var last [32]byte
	var first uint32
	err := s.Contents.Hashes("", func(hash [32]byte, doc uint32) {
		if hash == last {
			firsts[doc] = first
		} else {
			last, first = hash, doc
		}
	})
	return firsts, err
}

// twins returns those of some entries whose content another of them has too.
func (v *view) twins(all *bitset.BitSet, firstDocs map[uint32]uint32) (twins []twin) {
	keyOf := func(id tree.ID) (_ bytesKey, counts bool) {
		doc, size := v.HashedDoc(id), v.View.Size(id)
		return bytesKey{cmp.Or(firstDocs[doc], doc), size}, doc != 0 && size > 0 && v.Live(id)
	}
	var once, twice roaring.Bitmap
	for id := range each(v.search.ctx, all, v.Yield) {
		key, counts := keyOf(id)
		if counts && once.Contains(key.firstDoc) {
			twice.Add(key.firstDoc)
		} else if counts {
			once.Add(key.firstDoc)
		}
	}
	for id := range each(v.search.ctx, all, v.Yield) {
		if key, counts := keyOf(id); counts && twice.Contains(key.firstDoc) {
			twins = append(twins, twin{id: id, entry: v.Get(id), bytes: key, object: v.Object(id), path: v.PathOf(id)})
		}
	}
	return twins
}
