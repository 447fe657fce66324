// Package tree is the in-memory model of a source: an arena of entries with
// interned names and parent links, in which a rename of any size is one link.
//
// A removed entry is first buried: out of the tree, but still found by its inode
// and able to move back in, with all that was below it. [Tree.Purge] frees it.
//
// A Tree does no locking.
package tree

import (
	"github.com/bits-and-blooms/bitset"

	"dowsefs/query"
)

// ID is the place of an entry in the arena. It is reused after a purge; 0 is none.
type ID uint32

// Root is the top of the source.
const Root ID = 1

type node struct {
	Entry
	name                  uint32 // 0 for the root and for a free node
	parent, first         ID
	nextSibling, previous ID
}

// pageSize nodes are allocated at a time, so that growth never copies the arena.
const pageSize = 4096

// Tree holds the entries.
type Tree struct {
	pages        []*[pageSize]node
	used         ID // nodes ever taken, counting node 0
	free         ID // chained through nextSibling
	live, buried *bitset.BitSet
	folders      int

	names   *names
	byPlace table // parent and name
	byInode table
	notes   []Note
	noteIDs map[Note]NoteID
}

// New returns a tree that holds only its root.
func New() *Tree {
	t := &Tree{
		pages: []*[pageSize]node{{}}, used: Root + 1, live: bitset.New(0), buried: bitset.New(0),
		names: newNames(), notes: []Note{{}}, noteIDs: map[Note]NoteID{{}: 0},
	}
	t.byPlace = newTable(t.placeHash)
	t.byInode = newTable(func(id uint32) uint64 { return t.node(ID(id)).Inode })
	t.node(Root).Kind = query.Folder
	t.live.Set(uint(Root))
	t.byInode.add(uint32(Root))
	return t
}

func (t *Tree) node(id ID) *node { return &t.pages[id/pageSize][id%pageSize] }

func (t *Tree) placeHash(id uint32) uint64 {
	n := t.node(ID(id))
	return place(n.parent, n.name)
}

func place(parent ID, name uint32) uint64 { return uint64(parent)*0x01000193 + uint64(name) }

// Add puts a new entry under a name that parent does not hold.
func (t *Tree) Add(parent ID, name string, e Entry) ID {
	id := t.free
	if id != 0 {
		t.free = t.node(id).nextSibling
	} else {
		if id, t.used = t.used, t.used+1; id%pageSize == 0 {
			t.pages = append(t.pages, new([pageSize]node))
		}
	}
	if e.Kind == query.Folder {
		e.Size = 0
	}
	*t.node(id) = node{Entry: e}
	t.byInode.add(uint32(id))
	t.link(id, parent, name)
	t.setLive(id, true)
	return id
}

// Set replaces what is known of an entry, which keeps its kind.
func (t *Tree) Set(id ID, e Entry) {
	n := t.node(id)
	if e.Kind == query.Folder {
		e.Size = n.Size
	}
	t.grow(n.parent, -n.weight())
	if e.Inode != n.Inode {
		t.byInode.remove(uint32(id))
		defer t.byInode.add(uint32(id))
	}
	n.Entry = e
	t.grow(n.parent, n.weight())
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
		n := t.node(ID(i))
		if n.parent != 0 {
			t.byPlace.remove(uint32(i))
		}
		t.byInode.remove(uint32(i))
		*n, t.free = node{nextSibling: t.free}, ID(i)
	}
	t.buried.ClearAll()
	if len(t.names.ends) > 2*int(t.live.Count())+pageSize {
		t.dropUnusedNames()
	}
}

func (t *Tree) dropUnusedNames() {
	old := t.names
	t.names, t.byPlace = newNames(), newTable(t.placeHash)
	for i := range t.live.EachSet() {
		if n := t.node(ID(i)); n.parent != 0 {
			n.name = t.names.intern(string(old.bytes(n.name)))
			t.byPlace.add(uint32(i))
		}
	}
}

func (t *Tree) setLive(id ID, live bool) {
	t.live.SetTo(uint(id), live)
	t.buried.SetTo(uint(id), !live)
	if t.node(id).Kind != query.Folder {
		return
	}
	if live {
		t.folders++
	} else {
		t.folders--
	}
}

func (t *Tree) link(id, parent ID, name string) {
	n, p := t.node(id), t.node(parent)
	n.name, n.parent, n.previous, n.nextSibling = t.names.intern(name), parent, 0, p.first
	if p.first != 0 {
		t.node(p.first).previous = id
	}
	p.first = id
	t.byPlace.add(uint32(id))
	t.grow(parent, n.weight())
}

func (t *Tree) unlink(id ID) {
	n := t.node(id)
	if n.parent == 0 {
		return
	}
	t.byPlace.remove(uint32(id))
	t.grow(n.parent, -n.weight())
	if n.previous != 0 {
		t.node(n.previous).nextSibling = n.nextSibling
	} else {
		t.node(n.parent).first = n.nextSibling
	}
	if n.nextSibling != 0 {
		t.node(n.nextSibling).previous = n.previous
	}
	n.parent, n.previous, n.nextSibling = 0, 0, 0
}

// weight is what a node adds to the size of the folders above it.
func (n *node) weight() int64 {
	if n.Kind == query.File || n.Kind == query.Folder {
		return n.Size
	}
	return 0
}

func (t *Tree) grow(folder ID, by int64) {
	for ; folder != 0 && by != 0; folder = t.node(folder).parent {
		t.node(folder).Size += by
	}
}
