package fusefs

import (
	"slices"
	"time"
)

// hitName is a name in a result folder that the kernel has cached for a file. Only a
// private mount allows that.
type hitName struct {
	folder uint64
	name   string
	until  time.Time
}

func (h hitName) hasLapsed() bool { return time.Now().After(h.until) }

func (m *mirror) noteHit(n *node, folder uint64, name string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	n.hits = append(slices.DeleteFunc(n.hits, func(h hitName) bool { return h.folder == folder && h.name == name || h.hasLapsed() }),
		hitName{folder, name, time.Now().Add(2 * cacheTime)})
}

// retractHits is for a file that loses a name. It needs mu.
func (m *mirror) retractHits(n *node) {
	m.retracted, n.hits = append(m.retracted, slices.DeleteFunc(n.hits, hitName.hasLapsed)...), nil
}

// dropRetracted has the kernel look those hits up again, which may be other files now.
// A search holds its folder's lock, and no file operation may wait long for one.
func (m *mirror) dropRetracted() {
	const patience = 10 * time.Millisecond
	m.mu.Lock()
	hits := m.retracted
	m.retracted = nil
	m.mu.Unlock()
	if len(hits) == 0 {
		return
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		for _, h := range hits {
			m.server.EntryNotify(h.folder, h.name)
		}
	}()
	select {
	case <-done:
	case <-time.After(patience):
	}
}
