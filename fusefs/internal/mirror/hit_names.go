package mirror

import (
	"slices"
	"time"

	"dowsefs/fusefs/internal/calls"
)

// hitName is a name in a result folder that the kernel has cached for a file. Only a
// private mount allows that.
type hitName struct {
	folder uint64
	name   string
}

// hitNames has those names for as long as the kernel trusts them, under the mirror's mu.
type hitNames struct {
	// newer becomes older after hitNameTime, and is forgotten after another.
	newer, older map[*Node][]hitName
	// retracted are of files that have lost a name.
	retracted []hitName
}

const hitNameTime = 2 * CacheTime

func (m *Mirror) noteHit(n *Node, name hitName) {
	m.mu.Lock()
	defer m.mu.Unlock()
	hits := &m.hits
	if hits.newer == nil && hits.older == nil {
		time.AfterFunc(hitNameTime, m.ageHits)
	}
	if hits.newer == nil {
		hits.newer = map[*Node][]hitName{}
	}
	if !slices.Contains(hits.newer[n], name) {
		hits.newer[n] = append(hits.newer[n], name)
	}
}

func (m *Mirror) ageHits() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.hits.newer, m.hits.older = nil, m.hits.newer
	if m.hits.older != nil {
		time.AfterFunc(hitNameTime, m.ageHits)
	}
}

// retract is for a file that loses a name.
func (hits *hitNames) retract(n *Node) {
	hits.retracted = slices.Concat(hits.retracted, hits.newer[n], hits.older[n])
	delete(hits.newer, n)
	delete(hits.older, n)
}

// dropRetracted has the kernel look those hits up again, which may be other files now.
// A search holds the kernel's lock on its folder, and no file operation may wait long for one.
func (m *Mirror) dropRetracted() {
	const patience = 10 * time.Millisecond
	m.mu.Lock()
	hits := m.hits.retracted
	m.hits.retracted = nil
	m.mu.Unlock()
	if len(hits) == 0 {
		return
	}
	calls.ClosesWithin(patience, calls.Start(func() {
		for _, h := range hits {
			m.server.EntryNotify(h.folder, h.name)
		}
	}))
}
