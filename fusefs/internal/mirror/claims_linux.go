package mirror

import (
	"errors"
	"slices"

	"golang.org/x/sys/unix"
)

// claim keeps names to one operation, from its call to the source until the nodes show
// the outcome. A call that hangs thus holds up only those who need the same names.
func (m *Mirror) claim(places ...place) (release func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for slices.ContainsFunc(places, m.isClaimed) {
		m.claimEnded.Wait()
	}
	for _, at := range places {
		m.claims[at] = true
	}
	return func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		for _, at := range places {
			delete(m.claims, at)
		}
		m.claimEnded.Broadcast()
	}
}

// isClaimed needs mu.
func (m *Mirror) isClaimed(at place) bool { return m.claims[at] }

// withPaths has look try the paths of a node. An ESTALE from it may only mean that a
// rename was on the disk but not yet in the nodes, and then it gets the new paths.
func (m *Mirror) withPaths(n *Node, look func(paths []string) error) error {
	for {
		m.mu.Lock()
		paths, moves := n.paths(), m.moves
		m.mu.Unlock()
		err := look(paths)
		if !errors.Is(err, unix.ESTALE) || !m.hasMovedSince(n, moves) {
			return err
		}
	}
}

// hasMovedSince first waits for the claims on the way to a node.
func (m *Mirror) hasMovedSince(n *Node, moves uint64) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	for n.anyOnTheWay(func(n *Node) bool { return slices.ContainsFunc(n.places, m.isClaimed) }) {
		m.claimEnded.Wait()
	}
	return n.anyOnTheWay(func(n *Node) bool { return n.lastMove > moves })
}

// anyOnTheWay tests a node and the folders above it. It needs mu.
func (n *Node) anyOnTheWay(test func(*Node) bool) bool {
	return test(n) || slices.ContainsFunc(n.places, func(at place) bool { return at.parent.anyOnTheWay(test) })
}
