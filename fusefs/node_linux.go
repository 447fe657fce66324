package fusefs

import (
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"dowsefs/walker"
)

// node is an inode of the source. A hit is the same node as the original, so the
// kernel knows them for one file, and a node remembers only its real names.
type node struct {
	id     uint64
	key    inodeKey
	kind   uint32
	born   unix.StatxTimestamp
	volume *volume
	locks  locks

	// The rest is guarded by the mirror's mu.

	// references counts the kernel's lookups, open handles and places in it.
	references uint64
	places     []place // the last one seen comes first
	lastMove   uint64  // the mirror's count of moves when it last lost one
	handles    []*handle
	backing    int32 // the kernel's id for passthrough, while handles use it
	// parting is the last sight of a node that lost its last name, and pin holds
	// it open for a moment longer.
	parting *stat
	pin     *handle
	// sentBack has the threads that were told to look the node's name up again.
	sentBack map[uint32]retry
	names    kernelNames
	trust
}

// place is a name of a node.
type place struct {
	parent *node
	name   string
}

func (m *mirror) newNode(st *stat) *node {
	m.lastNode++
	n := &node{id: m.lastNode, key: st.key(), kind: st.kind(), born: st.Btime, volume: m.volumes[st.key().device]}
	m.nodes[n.id], m.inodes[n.key] = n, n
	return n
}

// is reports whether st shows this node, not another with its number.
func (n *node) is(st *stat) bool {
	return n.key == st.key() && n.kind == st.kind() && (!n.volume.steadyBirth || n.born == st.Btime)
}

func (n *node) number() uint64 { return n.volume.number(n.key.inode) }

func (m *mirror) isOpenForWriting(n *node) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return n.isOpenForWriting()
}

// isOpenForWriting needs mu.
func (n *node) isOpenForWriting() bool {
	return slices.ContainsFunc(n.handles, func(h *handle) bool { return h.writable })
}

// known returns the node that st shows, or nil. It needs mu.
func (m *mirror) known(st *stat) *node {
	if n := m.inodes[st.key()]; n != nil && n.is(st) {
		return n
	}
	return nil
}

func (m *mirror) node(id uint64) *node {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.nodes[id]
}

// adopt returns the node for what was just seen under a name in an open folder,
// with one more reference.
func (m *mirror) adopt(at place, folderFD int, st *stat) *node {
	m.meet(at, folderFD, st)
	m.mu.Lock()
	n := m.known(st)
	// A file that turns up under a new name, with its old ones gone, may be a new
	// file with a reused number. Whoever still holds an old name must not reach it.
	suspect := n != nil && n.kind != unix.S_IFDIR && len(n.handles) == 0 && !slices.Contains(n.places, at)
	if suspect {
		m.mu.Unlock()
		held, err := m.reach(n)
		held.close()
		m.mu.Lock()
		if err != nil && m.inodes[n.key] == n && len(n.handles) == 0 && !slices.Contains(n.places, at) {
			delete(m.inodes, n.key)
		}
		n = m.known(st)
	}
	defer m.mu.Unlock()
	if n == nil || n.kind == unix.S_IFDIR && n.holds(at.parent) {
		n = m.newNode(st) // a bind mount can show a folder inside itself
	}
	n.references++
	m.addPlace(n, at)
	return n
}

func (n *node) holds(other *node) bool {
	for other != n && len(other.places) > 0 {
		other = other.places[0].parent
	}
	return other == n
}

// addPlace needs mu. A folder has one place. A file keeps its latest few; if
// those are gone, ESTALE makes the kernel look its name up again.
func (m *mirror) addPlace(n *node, at place) {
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
func (m *mirror) dropPlace(n *node, at place) {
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
func (m *mirror) unreference(n *node, count uint64) {
	n.references -= count
	if n.references > 0 || n == m.root {
		return
	}
	delete(m.nodes, n.id)
	if m.inodes[n.key] == n {
		delete(m.inodes, n.key)
	}
	n.unpin()
	m.uncover(n)
	for len(n.places) > 0 {
		m.dropPlace(n, n.places[0])
	}
}

func (m *mirror) Forget(id, lookups uint64) {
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

const rootID = 1

// paths needs mu.
func (n *node) paths() (paths []string) {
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

func (m *mirror) pathOf(n *node) (string, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if paths := n.paths(); len(paths) > 0 {
		return paths[0], nil
	}
	return "", unix.ENOENT
}

// changed tells the index of a change to a node, which it finds under its other
// names by the inode number.
func (m *mirror) changed(n *node, written bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	c := walker.Change{Written: written}
	if n.kind != unix.S_IFDIR {
		c.Inode = n.key.inode
	}
	if len(n.places) > 0 {
		c.Path, _ = n.places[0].path()
	}
	m.index.Changed(c)
}
