package mirror

import (
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"dowsefs/walker"
)

// Node is an inode of the source. A hit is the same node as the original, so the
// kernel knows them for one file, and a node remembers only its real names.
type Node struct {
	id uint64
	// key is the one that it was first seen with.
	key         InodeKey
	shownNumber uint64
	kind        uint32
	volume      *volume
	isAutomount bool
	locks       locks
	// opening keeps the opens of a file on a share in turn, so that all get the same file.
	opening sync.Mutex

	// The rest is guarded by the mirror's mu.

	lastKey InodeKey
	born    unix.StatxTimestamp
	// references counts the kernel's lookups, open handles and places in it.
	references uint64
	places     []place // the last one seen comes first
	lastMove   uint64  // the mirror's count of moves when it last lost one
	handles    []*handle
	backing    int32 // the kernel's id for passthrough, while handles use it
	// parting is the last sight of a node that lost its last name.
	parting *stat
	// lostOpenName is when a name in this folder was last removed while it was in use.
	lostOpenName time.Time
	// retries counts those that hold it.
	retries int
	names   kernelNames
	trust
}

// place is a name of a node.
type place struct {
	parent *Node
	name   string
}

// isSpelledLike reports whether two places may be one, on a volume that ignores case.
func (at place) isSpelledLike(other place) bool {
	mayIgnoreCase := at.parent.volume.traits().Case != walker.CaseExact
	return mayIgnoreCase && at.parent == other.parent && strings.EqualFold(at.name, other.name)
}

// newNode needs mu.
func (m *Mirror) newNode(st *stat, v *volume, kin kinship) *Node {
	m.lastNode++
	n := &Node{id: m.lastNode, key: st.key(), kind: st.kind(), volume: v, shownNumber: v.number(st.Ino)}
	n.isAutomount = n.id != rootID && v.traits().Automount
	switch {
	case n.isAutomount:
		n.shownNumber = v.number(0)
	case kin == stranger || m.keptNumbers[n.shownNumber] != nil:
		n.shownNumber = MadeUpNumber(n.id, "")
	}
	m.nodes[n.id] = n
	m.rekey(n, st)
	return n
}

// ID is the one that the kernel knows it by.
func (n *Node) ID() uint64 { return n.id }

// Kind is the type in its mode.
func (n *Node) Kind() uint32 { return n.kind }

// Key is the one that it was first seen with. It outlasts the node.
func (n *Node) Key() InodeKey { return n.key }

// NumberOf returns the number that the mount shows for an inode on the node's volume.
func (n *Node) NumberOf(inode uint64) uint64 { return n.volume.number(inode) }

// Number is the inode number that the mount shows.
func (n *Node) Number() uint64 { return n.shownNumber }

// attr is what the kernel is told of a node.
func (n *Node) attr(st *stat) fuse.Attr {
	attr := st.attr(n.volume)
	if n.id != rootID { // which is another folder once the source is replaced
		attr.Ino = n.shownNumber
	}
	return attr
}

// IsOpenForWriting reports whether any program has a node open so.
func (m *Mirror) IsOpenForWriting(n *Node) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return n.isOpenForWriting()
}

// isOpenForWriting needs mu.
func (n *Node) isOpenForWriting() bool {
	return slices.ContainsFunc(n.handles, func(h *handle) bool { return h.writable })
}

// Node returns nil for an id that the kernel does not have.
func (m *Mirror) Node(id uint64) *Node {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.nodes[id]
}

func (n *Node) holds(other *Node) bool {
	for other != n && len(other.places) > 0 {
		other = other.places[0].parent
	}
	return other == n
}

// addPlace needs mu. A folder has one place. A file keeps its latest few; if
// those are gone, ESTALE makes the kernel look its name up again.
func (m *Mirror) addPlace(n *Node, at place) {
	most := 16
	if n.kind == unix.S_IFDIR {
		most = 1
	}
	if at.name == "" || len(n.places) > 0 && n.places[0] == at {
		return
	}
	if i := slices.Index(n.places, at); i >= 0 {
		n.places = slices.Delete(n.places, i, i+1)
	} else {
		at.parent.references++
	}
	n.places, n.parting = slices.Insert(n.places, 0, at), nil
	if len(n.places) <= most {
		return
	}
	oldest := n.places[most]
	if oldest.parent.watch != 0 && oldest.notedID() == n.id {
		oldest.noteName(lostNode) // the kernel keeps it, and the watcher must know
	}
	m.dropPlace(n, oldest)
}

// dropPlace needs mu.
func (m *Mirror) dropPlace(n *Node, at place) {
	i := slices.Index(n.places, at)
	if i < 0 {
		return
	}
	if at.notedID() == n.id {
		at.forgetName()
	}
	m.moves++
	n.places, n.lastMove = slices.Delete(n.places, i, i+1), m.moves
	m.unreference(at.parent, 1)
}

// unreference needs mu.
func (m *Mirror) unreference(n *Node, count uint64) {
	n.references -= count
	if n.references > 0 || n == m.root {
		return
	}
	delete(m.nodes, n.id)
	m.dropKey(n)
	if m.keptNumbers[n.shownNumber] == n {
		delete(m.keptNumbers, n.shownNumber)
	}
	m.uncover(n)
	for len(n.places) > 0 {
		m.dropPlace(n, n.places[0])
	}
}

// Forget takes back some lookups of a node.
func (m *Mirror) Forget(id, lookups uint64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if n := m.nodes[id]; n != nil {
		m.unreference(n, lookups)
	}
}

// path returns the path of a place, unless a folder above it has lost its name.
// It needs mu.
func (at place) path() (string, bool) {
	names := append(make([]string, 0, 16), at.name)
	n := at.parent
	for ; len(n.places) > 0; n = n.places[0].parent {
		names = append(names, n.places[0].name)
	}
	slices.Reverse(names)
	return strings.Join(names, "/"), n.id == rootID
}

const rootID = fuse.FUSE_ROOT_ID

// VirtualBit marks the ids of nodes that exist only in the mount. The mirror refuses them with EROFS.
const VirtualBit = 1 << 62

// IsVirtual reports whether an id has [VirtualBit].
func IsVirtual(id uint64) bool { return id&VirtualBit != 0 }

// paths needs mu.
func (n *Node) paths() (paths []string) {
	if n.id == rootID {
		return []string{""}
	}
	for _, at := range n.places {
		if path, ok := at.path(); ok {
			paths = append(paths, path)
		}
	}
	return paths
}

// PathOf returns a path of a node in the source, or ENOENT if it has lost its last.
func (m *Mirror) PathOf(n *Node) (string, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if paths := n.paths(); len(paths) > 0 {
		return paths[0], nil
	}
	return "", unix.ENOENT
}

// changed tells the index of a change to a node, which it finds under its other
// names by the inode number.
func (m *Mirror) changed(n *Node, written bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	c := walker.Change{Written: written}
	if n.kind != unix.S_IFDIR {
		c.Inode = n.lastKey.inode
	}
	if len(n.places) > 0 {
		c.Path, _ = n.places[0].path()
	}
	m.index.Changed(c)
}

// FolderWithKey returns nil for a folder that the kernel has forgotten, below which nothing is open.
func (m *Mirror) FolderWithKey(key InodeKey) *Node {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.root.key == key {
		return m.root
	}
	return m.inodes[key]
}
