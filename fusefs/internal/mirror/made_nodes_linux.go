package mirror

import (
	"errors"

	"golang.org/x/sys/unix"
)

// holdMade takes a reference to the node of a new file. A symlink has no rights.
func (m *Mirror) holdMade(id uint64, rights *madeRights) *Node {
	m.mu.Lock()
	defer m.mu.Unlock()
	n := m.nodes[id]
	n.references++
	if rights != nil {
		m.made[id] = rights
	}
	return n
}

// ReleaseMade gives back a node that a [View] has made or an [Entry] has held. It is a file like any
// other from then on.
func (m *Mirror) ReleaseMade(n *Node) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.made, n.id)
	m.unreference(n, 1)
}

// rightsOf returns nil for all but a regular file that was made through a view.
func (m *Mirror) rightsOf(id uint64) *madeRights {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.made[id]
}

// IfGone calls then if none of a node's names leads to it. On a slow share, that may come after it has
// returned.
func (m *Mirror) IfGone(n *Node, then func()) {
	path, _ := m.PathOf(n)
	m.shares.attempt(path, func() {
		h, err := m.reachByName(n)
		h.close()
		if errors.Is(err, unix.ESTALE) {
			then()
		}
	})
}
