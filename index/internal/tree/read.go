package tree

import (
	"iter"
	"strings"

	"github.com/bits-and-blooms/bitset"
)

// Live reports whether id is in the tree.
func (t *Reader) Live(id ID) bool { return t.live.Test(uint(id)) }

// Counts returns the number of entries below the root.
func (t *Reader) Counts() (folders, others int) {
	return t.folders, t.count - t.folders
}

// Parent returns the folder that holds an entry; 0 for the root.
func (t *Reader) Parent(id ID) ID { return t.parent.get(id) }

// Name returns the name of an entry, valid until the tree changes.
func (t *Reader) Name(id ID) []byte { return t.names.bytes(uint32(t.name.get(uint32(id)))) }

// Child returns the entry with this name in a folder, or 0.
func (t *Reader) Child(parent ID, name string) ID {
	number := t.names.find(name)
	if number == 0 {
		return 0
	}
	for id := range t.byPlace.chain(place(parent, number)) {
		if uint32(t.name.get(id)) == number && t.Parent(ID(id)) == parent {
			return ID(id)
		}
	}
	return 0
}

// Find returns the entry at a path, or 0.
func (t *Reader) Find(path string) ID {
	id := Root
	for path != "" && id != 0 {
		var name string
		name, path, _ = strings.Cut(path, "/")
		id = t.Child(id, name)
	}
	return id
}

// Path returns the path of an entry, relative to the folder top above it.
func (t *Reader) Path(top, id ID) string {
	size := 0
	for at := id; at != top && at != 0; at = t.Parent(at) {
		size += len(t.Name(at)) + 1
	}
	if size == 0 {
		return ""
	}
	path := make([]byte, size)
	for at := id; at != top && at != 0; at = t.Parent(at) {
		name := t.Name(at)
		size -= len(name) + 1
		path[size] = '/'
		copy(path[size+1:], name)
	}
	return string(path[1:])
}

// Holds reports whether id is folder or lies below it.
func (t *Reader) Holds(folder, id ID) bool {
	for id != folder && id != 0 {
		id = t.Parent(id)
	}
	return id == folder
}

// Children yields the entries directly in a folder.
func (t *Reader) Children(folder ID) iter.Seq[ID] {
	return func(yield func(ID) bool) {
		for id := t.first.get(folder); id != 0 && yield(id); {
			id = t.next.get(id)
		}
	}
}

// HasChildren reports whether a folder holds anything.
func (t *Reader) HasChildren(folder ID) bool { return t.first.get(folder) != 0 }

// Walk yields top and all that is below it, each folder before its entries.
func (t *Reader) Walk(top ID) iter.Seq[ID] {
	return func(yield func(ID) bool) {
		for id := top; yield(id); {
			if first := t.first.get(id); first != 0 {
				id = first
				continue
			}
			for id != top && t.next.get(id) == 0 {
				id = t.Parent(id)
			}
			if id == top {
				return
			}
			id = t.next.get(id)
		}
	}
}

// Below returns the set of entries under a folder.
func (t *Reader) Below(folder ID) *bitset.BitSet {
	if folder == Root {
		return t.live.Clone().Clear(uint(Root))
	}
	set := t.NewSet()
	for id := range t.Walk(folder) {
		set.Set(uint(id))
	}
	return set.Clear(uint(folder))
}

// NewSet returns an empty set with room for every entry.
func (t *Reader) NewSet() *bitset.BitSet { return bitset.New(uint(t.used)) }

// All yields every entry, the buried ones too.
func (t *Reader) All() iter.Seq[ID] {
	return func(yield func(ID) bool) {
		for i := range t.live.Union(t.buried).EachSet() {
			if !yield(ID(i)) {
				return
			}
		}
	}
}

// WithInode yields the entries that have this inode number, the buried ones too. 0 is no number.
func (t *Reader) WithInode(inode uint64) iter.Seq[ID] {
	return func(yield func(ID) bool) {
		for id := range t.byInode.chain(inode) {
			if inode != 0 && t.inode.get(id) == inode && !yield(ID(id)) {
				return
			}
		}
	}
}

// FirstWithInode returns the first entry that [Reader.WithInode] yields, or 0.
func (t *Reader) FirstWithInode(inode uint64) ID {
	for id := range t.WithInode(inode) {
		return id
	}
	return 0
}

// Buried returns the set of entries that [Tree.Purge] would free.
func (t *Reader) Buried() *bitset.BitSet { return t.buried.Clone() }

// MayContain returns those of a set whose folded name contains hint, and few others.
func (t *Reader) MayContain(within *bitset.BitSet, hint string) *bitset.BitSet {
	set, names := t.NewSet(), t.names.mayContain(hint)
	if lowest, some := names.NextSet(0); some {
		reaches := func(page int) bool { return t.name[page].base+1<<t.name[page].width > uint64(lowest) }
		t.name.each(within, reaches, func(id ID, name uint64) {
			if names.Test(uint(name)) {
				set.Set(uint(id))
			}
		})
	}
	return set
}

// EachDoc visits those of a set that have a document. It may leave out the ones between
// two numbers for which some returns false.
func (t *Reader) EachDoc(within *bitset.BitSet, some func(lowest, highest uint32) bool, visit func(ID, uint32)) {
	t.doc.each(within, func(page int) bool { return some(t.docRanges[page][0], t.docRanges[page][1]) }, func(id ID, doc uint64) {
		if doc != 0 {
			visit(id, uint32(doc))
		}
	})
}
