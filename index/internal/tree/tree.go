// Package tree is the in-memory model of a source: columns of metadata, interned
// names and parent links, in which a rename of any size is one link.
//
// A removed entry is first buried: out of the tree, but still found by its inode
// and able to move back in, with all that was below it. [Tree.Purge] frees it.
//
// A Tree does no locking.
package tree

import (
	"cmp"

	"github.com/bits-and-blooms/bitset"

	"dowsefs/query"
)

// ID is the place of an entry in the columns. It is reused after a purge. 0 is none,
// and has the zero entry.
type ID uint32

// Root is the top of the source.
const Root ID = 1

// Tree holds the entries.
type Tree struct{ Reader }

// Reader is a tree without the methods that change it.
type Reader struct {
	entries
	name                          column
	parent, first, next, previous links
	// children and files count what a folder holds: directly, and regular files at
	// any depth.
	children, files column

	used         ID // ids ever taken, counting 0
	free         ID // chained through next
	live, buried *bitset.BitSet
	count        int // of live entries
	folders      int

	names    *names
	byPlace  table // parent and name
	byInode  table
	notes    shared[Note]
	tagLists shared[string]
}

// New returns a tree that holds only its root, which is [Unread].
func New() *Tree {
	t := &Tree{Reader{used: Root + 1, live: bitset.New(0), buried: bitset.New(0), names: newNames()}}
	t.byPlace, t.byInode = newTable(t.placeHash), newTable(t.inodeHash)
	t.reset(0, Entry{})
	t.reset(Root, Entry{Kind: query.Folder, Flags: Unread})
	t.name.set(uint32(Root), 0)
	t.live.Set(uint(Root))
	t.byInode.add(uint32(Root))
	return t
}

// inodeHash spreads the entries that have no inode number, which would all be in one chain.
func (t *Tree) inodeHash(id uint32) uint64 { return cmp.Or(t.inode.get(id), uint64(id)) }

func (t *Tree) placeHash(id uint32) uint64 { return place(t.Parent(ID(id)), uint32(t.name.get(id))) }

func place(parent ID, name uint32) uint64 { return uint64(parent)*0x01000193 + uint64(name) }

func (t *Tree) reset(id ID, e Entry) {
	t.put(id, e)
	for _, l := range []*links{&t.parent, &t.first, &t.next, &t.previous} {
		l.set(id, 0)
	}
	t.children.set(uint32(id), 0)
	t.files.set(uint32(id), 0)
}

// Add puts a new entry under a name that parent does not hold.
func (t *Tree) Add(parent ID, name string, e Entry) ID {
	id := t.free
	if id != 0 {
		t.free = t.next.get(id)
	} else {
		id, t.used = t.used, t.used+1
	}
	if e.Kind == query.Folder {
		e.Size = 0
	}
	t.retain(e)
	t.reset(id, e)
	t.byInode.add(uint32(id))
	t.link(id, parent, name)
	t.setLive(id, true)
	return id
}

// Set replaces what is known of an entry, which keeps its kind.
func (t *Tree) Set(id ID, e Entry) {
	switch e.Kind {
	case query.Folder:
		e.Size = t.Size(id)
	case query.File:
		t.grow(t.Parent(id), e.Size-t.Size(id), 0)
	}
	if e.Inode != t.inode.get(uint32(id)) {
		t.byInode.remove(uint32(id))
		defer t.byInode.add(uint32(id))
	}
	t.retain(e)
	t.release(id)
	t.put(id, e)
}

// Move puts an entry, buried or not, under a name that parent does not hold.
func (t *Tree) Move(id, parent ID, name string) {
	t.unlink(id)
	t.link(id, parent, name)
	if !t.Live(id) {
		for below := range t.Walk(id) {
			t.setLive(below, true)
		}
	}
}

// Bury takes an entry out of the tree, with all that is below it.
func (t *Tree) Bury(id ID) {
	t.unlink(id)
	for below := range t.Walk(id) {
		t.setLive(below, false)
	}
}

// Purge frees the buried entries.
func (t *Tree) Purge() {
	for i := range t.buried.EachSet() {
		id := ID(i)
		if t.Parent(id) != 0 {
			t.byPlace.remove(uint32(id))
		}
		t.byInode.remove(uint32(id))
		t.release(id)
		t.note.set(uint32(id), 0)
		t.tags.set(uint32(id), 0)
		t.parent.set(id, 0)
		t.next.set(id, t.free)
		t.free = id
	}
	t.buried.ClearAll()
}

// Compact frees the stretches of heap in which a few pages lie among the many that have
// been replaced by wider ones.
func (t *Tree) Compact() {
	for _, c := range []column{
		t.serial, t.inode, t.size, t.seconds, t.fraction, t.changed, t.born, t.owner, t.doc, t.skipped, t.note, t.tags, t.kind, t.flags,
		t.name, t.parent.column, t.first.column, t.next.column, t.previous.column, t.children, t.files, t.names.ends,
		t.byPlace.heads, t.byPlace.next, t.byInode.heads, t.byInode.next, t.names.table.heads, t.names.table.next,
	} {
		c.gather()
	}
}

// DropUnusedNames frees the names that removals and renames have left, once they are the most.
func (t *Tree) DropUnusedNames() {
	const spare = 4096
	if int(t.names.count) <= 2*(t.count+int(t.buried.Count()))+spare {
		return
	}
	old := t.names
	t.names, t.byPlace = newNames(), newTable(t.placeHash)
	for id := range uint32(t.used) {
		if t.Parent(ID(id)) == 0 {
			t.name.set(id, 0)
			continue
		}
		t.name.set(id, uint64(t.names.intern(string(old.bytes(uint32(t.name.get(id)))))))
		t.byPlace.add(id)
	}
}

func (t *Tree) setLive(id ID, live bool) {
	t.live.SetTo(uint(id), live)
	t.buried.SetTo(uint(id), !live)
	by := 1
	if !live {
		by = -1
	}
	t.count += by
	if t.Kind(id) == query.Folder {
		t.folders += by
	}
}

func (t *Tree) link(id, parent ID, name string) {
	first := t.first.get(parent)
	t.name.set(uint32(id), uint64(t.names.intern(name)))
	t.parent.set(id, parent)
	t.next.set(id, first)
	if first != 0 {
		t.previous.set(first, id)
	}
	t.first.set(parent, id)
	t.byPlace.add(uint32(id))
	t.account(id, parent, 1)
}

func (t *Tree) unlink(id ID) {
	parent, previous, next := t.Parent(id), t.previous.get(id), t.next.get(id)
	if parent == 0 {
		return
	}
	t.byPlace.remove(uint32(id))
	t.account(id, parent, -1)
	if previous != 0 {
		t.next.set(previous, next)
	} else {
		t.first.set(parent, next)
	}
	if next != 0 {
		t.previous.set(next, previous)
	}
	for _, l := range []*links{&t.parent, &t.previous, &t.next} {
		l.set(id, 0)
	}
}

// account adds an entry to the totals of the folders above it, or takes it off.
func (t *Tree) account(id, parent ID, sign int64) {
	t.children.set(uint32(parent), t.children.get(uint32(parent))+uint64(sign))
	if totals := t.Totals(id); totals.Files > 0 {
		t.grow(parent, sign*totals.Size, sign*int64(totals.Files))
	}
}

func (t *Tree) grow(folder ID, size, files int64) {
	for ; folder != 0 && (size != 0 || files != 0); folder = t.Parent(folder) {
		i := uint32(folder)
		t.size.set(i, t.size.get(i)+uint64(size))
		t.files.set(i, t.files.get(i)+uint64(files))
	}
}

// Totals are what an entry holds. A regular file holds itself, and a link nothing.
type Totals struct {
	Size            int64
	Files, Children int
}

// Totals takes no time, whatever the folder holds.
func (t *Reader) Totals(id ID) Totals {
	switch t.Kind(id) {
	case query.File:
		return Totals{Size: t.Size(id), Files: 1}
	case query.Folder:
		return Totals{Size: t.Size(id), Files: int(t.files.get(uint32(id))), Children: int(t.children.get(uint32(id)))}
	}
	return Totals{}
}
