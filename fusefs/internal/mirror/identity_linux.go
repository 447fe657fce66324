package mirror

import (
	"slices"

	"golang.org/x/sys/unix"
)

// A node is known by its device and inode number, as far as its volume can be trusted for those.
// Where numbers change, it follows its name. Where they repeat, a second name gets a node of its own.

// is reports whether st shows this node, not another with its number. It needs mu.
func (n *Node) is(st *stat) bool {
	return n.lastKey == st.key() && n.kind == st.kind() && (!n.volume.traits().BirthTimes || n.born == st.Btime)
}

// isOnVolume tells a node from one of a later file system that has got the same device. It needs mu.
func (m *Mirror) isOnVolume(n *Node) bool {
	v := m.volumes[n.lastKey.device]
	return n.isAutomount || v != nil && v.salt == n.volume.salt
}

// known returns the node that st shows, or nil. It needs mu.
func (m *Mirror) known(st *stat) *Node {
	if n := m.inodes[st.key()]; n != nil && n.is(st) && m.isOnVolume(n) {
		return n
	}
	return nil
}

// knownAt is known, but prefers the node that had the name. It needs mu.
func (m *Mirror) knownAt(at place, st *stat) *Node {
	if n := m.nodes[at.notedID()]; n != nil && m.follow(n, st) && m.isOnVolume(n) {
		return n
	}
	return m.known(st)
}

// recognizes reports whether what was seen under a node's name is that node.
func (m *Mirror) recognizes(n *Node, st *stat) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.follow(n, st)
}

// follow is recognizes under mu. The node takes on its new key, and still shows its first number.
func (m *Mirror) follow(n *Node, st *stat) bool {
	if n.is(st) {
		return true
	}
	if !m.isRenumbered(n, st) {
		return false
	}
	m.rekey(n, st)
	m.keptNumbers[n.shownNumber] = n
	return true
}

// isRenumbered needs mu.
func (m *Mirror) isRenumbered(n *Node, st *stat) bool {
	traits, key := n.volume.traits(), st.key()
	switch {
	case n.kind != st.kind():
		return false
	case n.isAutomount:
		return st.isMountRoot() || m.isTrigger(st)
	case len(n.handles) > 0: // the source renumbers nothing that is open
		return false
	case key.device != n.lastKey.device && !n.volume.isAutomounted:
		return false
	case traits.StableInodes:
		return key.inode == n.lastKey.inode && (!traits.BirthTimes || n.born == st.Btime)
	}
	isAnother := m.known(st) != nil
	// A server may work birth times out from the other times.
	return !isAnother && (traits.HasServer || n.born == st.Btime)
}

// rekey needs mu.
func (m *Mirror) rekey(n *Node, st *stat) {
	m.dropKey(n)
	n.lastKey, n.born = st.key(), st.Btime
	m.inodes[n.lastKey] = n
}

// dropKey needs mu.
func (m *Mirror) dropKey(n *Node) {
	if m.inodes[n.lastKey] == n {
		delete(m.inodes, n.lastKey)
	}
}

// kinship is what an entry has to do with the node that has its number under another name.
type kinship uint8

const (
	// sameFile has been moved or linked, or its name is spelled in another case.
	sameFile kinship = iota
	// successor has the number of a file that is gone. Whoever holds the old name must not reach it.
	successor
	// lookalike may be a copy in a snapshot, or the same file by a way that only the server knows.
	lookalike
	// stranger is another file. A share that spans several file systems repeats their numbers.
	stranger
)

// kinshipOf asks the source about the node's other names.
func (m *Mirror) kinshipOf(n *Node, at place, st *stat) kinship {
	m.mu.Lock()
	isOpen, isSpelling := len(n.handles) > 0, slices.ContainsFunc(n.places, at.isSpelledLike)
	m.mu.Unlock()
	mayRepeat, mayBeReused := n.volume.traits().HasServer && !n.isAutomount, n.kind != unix.S_IFDIR && !isOpen
	if !mayRepeat && !mayBeReused {
		return sameFile
	}
	h, err := m.reachByName(n)
	h.close()
	switch {
	case err != nil && mayBeReused:
		return successor
	case err != nil || !mayRepeat || isSpelling:
		return sameFile
	case h.st.Size != st.Size || h.st.Mtime != st.Mtime:
		return stranger
	case st.otherNames() != 0:
		return sameFile
	}
	return lookalike
}

// adopt returns the node for what was just seen under a name in an open folder,
// with one more reference.
func (m *Mirror) adopt(at place, folderFD int, st *stat) *Node {
	m.meet(at, folderFD, st)
	m.mu.Lock()
	defer m.mu.Unlock()
	n, kin := m.knownAt(at, st), sameFile
	if other := n; other != nil && !slices.Contains(other.places, at) {
		m.mu.Unlock()
		kin = m.kinshipOf(other, at, st)
		m.mu.Lock()
		n = m.knownAt(at, st)
		if n != other || slices.Contains(n.places, at) || kin == successor && len(n.handles) > 0 {
			kin = sameFile // another call has settled it meanwhile
		}
	}
	// A bind mount can show a folder inside itself.
	if n == nil || kin != sameFile || n.kind == unix.S_IFDIR && n.holds(at.parent) {
		n = m.newNode(st, m.volumeFor(at, st), kin)
	}
	n.references++
	m.addPlace(n, at)
	return n
}
