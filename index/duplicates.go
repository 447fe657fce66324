package index

import (
	"cmp"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"dowsefs/index/internal/tree"
	"dowsefs/query"
	"dowsefs/walker"
)

// hashedDoc returns the document of a file, if it can be trusted to be its content.
func (ix *Index) hashedDoc(id tree.ID) uint32 {
	if ix.tree.Flags(id)&tree.Failed != 0 {
		return 0
	}
	return ix.tree.Doc(id)
}

// object returns a digest that is equal for all the names of one file, whether they
// are hard links or lie in two mounts of one folder.
func (ix *Index) object(id tree.ID) uint64 {
	const prime = 0x100000001b3
	share := id
	for share != tree.Root && (ix.tree.Flags(share)&tree.MountRoot == 0 || ix.tree.Kind(share) != query.Folder) {
		share = ix.tree.Parent(share)
	}
	e := ix.tree.Get(id)
	return (e.Inode*prime+uint64(e.Modified))*prime + (uint64(e.Born)<<32 | uint64(ix.tree.Get(share).Changed))
}

func (s *search) docsWithHash(start query.Hash) (*roaring.Bitmap, error) {
	docs := roaring.New()
	return docs, s.catalog.Hashes(string(start), func(_ [32]byte, doc uint32) { docs.Add(doc) })
}

// twin is a file that may be a duplicate.
type twin struct {
	id     tree.ID
	doc    uint32
	object uint64
	path   string
}

// findDuplicates returns the documents of the duplicates by their entries. It looks at
// the whole source, as far as the caller may open it.
func (s *search) findDuplicates() (map[tree.ID]uint32, error) {
	// Equal bytes that were read in two ways are two documents.
	firsts := map[uint32]uint32{}
	var last [32]byte
	var first uint32
	err := s.catalog.Hashes("", func(hash [32]byte, doc uint32) {
		if hash == last {
			firsts[doc] = first
		} else {
			last, first = hash, doc
		}
	})
	if err != nil {
		return nil, err
	}
	outside := s.source.Rights(s.request.Caller.UID, s.request.Caller.Groups, "")
	defer outside.Close()
	duplicates := map[tree.ID]uint32{}
	for _, twins := range s.twins(firsts) {
		twins = slices.DeleteFunc(twins, func(t twin) bool {
			if _, inScope := walker.Below(s.request.Scope, t.path); inScope {
				return !s.rights.MayOpen(t.path, false)
			}
			return !outside.MayOpen(t.path, false)
		})
		if slices.ContainsFunc(twins, func(t twin) bool { return t.object != twins[0].object }) {
			for _, t := range twins {
				duplicates[t.id] = t.doc
			}
		}
	}
	return duplicates, nil
}

// content is what duplicates have in common. The size tells a file that has changed
// since it was hashed.
type content struct {
	doc  uint32
	size int64
}

// twins returns the names of each content that has several.
func (s *search) twins(firsts map[uint32]uint32) map[content][]twin {
	s.mu.RLock()
	defer s.mu.RUnlock()
	all := s.tree.Below(tree.Root)
	each := func(visit func(id tree.ID, first uint32)) {
		for i := range all.EachSet() {
			if doc := s.hashedDoc(tree.ID(i)); doc != 0 && s.tree.Size(tree.ID(i)) > 0 {
				visit(tree.ID(i), cmp.Or(firsts[doc], doc))
			}
		}
	}
	var once, twice roaring.Bitmap
	each(func(_ tree.ID, first uint32) {
		if !once.CheckedAdd(first) {
			twice.Add(first)
		}
	})
	twins := map[content][]twin{}
	each(func(id tree.ID, first uint32) {
		if key := (content{first, s.tree.Size(id)}); twice.Contains(first) {
			twins[key] = append(twins[key], twin{id: id, doc: s.tree.Doc(id), object: s.object(id), path: s.tree.Path(tree.Root, id)})
		}
	})
	return twins
}
