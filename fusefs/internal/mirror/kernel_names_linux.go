package mirror

import (
	"math"
	"time"

	"dowsefs/fusefs/internal/calls"
)

// kernelNames is what the kernel may have cached of a folder's names, under the mirror's mu.
//
// The kernel drops a name whatever it stands for by then, and that cuts off the programs
// below it: getcwd fails there. So a name is dropped only while it is known to be wrong.
type kernelNames struct {
	// ids has the node that the kernel was last given for each name.
	ids map[string]uint64
	// lastDrop is closed when all drops so far are done. It is nil before the first.
	lastDrop <-chan struct{}
	// waitedInVain is when a lookup last gave up waiting for a drop.
	waitedInVain time.Time
}

// lostNode is the id for a name whose node has been seen to go elsewhere.
const lostNode = math.MaxUint64

// noteName needs mu.
func (at place) noteName(id uint64) {
	names := &at.parent.names
	if names.ids == nil {
		names.ids = map[string]uint64{}
	}
	names.ids[at.name] = id
}

// forgetName is for a name that the kernel no longer has. It needs mu.
func (at place) forgetName() {
	names := &at.parent.names
	delete(names.ids, at.name)
	if len(names.ids) == 0 {
		names.ids = nil // a map never shrinks
	}
}

// notedID returns 0 if the kernel does not have the name. It needs mu.
func (at place) notedID() uint64 { return at.parent.names.ids[at.name] }

// dropName has the kernel look a name up again, unless it has done so since it was given
// the node wrong. It needs mu, and does not wait: a call to a hung share may hold the
// kernel's lock on the folder.
func (m *Mirror) dropName(at place, wrong uint64) {
	if wrong == 0 {
		return
	}
	earlier := at.parent.names.lastDrop
	at.parent.names.lastDrop = calls.Start(func() {
		if earlier != nil {
			<-earlier // so that a locked folder takes up one thread at most
		}
		m.dropNameNow(at, wrong)
	})
}

func (m *Mirror) dropNameNow(at place, wrong uint64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if at.notedID() != wrong {
		return
	}
	at.forgetName()
	done := make(chan struct{})
	m.dropping[at] = done
	m.mu.Unlock()
	m.server.EntryNotify(at.parent.id, at.name) // its answer only says whether it was cached
	m.mu.Lock()
	delete(m.dropping, at)
	close(done)
}

// awaitDrop lets a drop that is under way go ahead of the answer to a lookup, which it would
// undo. The wait is bounded, since the lookup may hold the kernel's lock that the drop needs.
// A folder in which that has just happened is too busy for another wait.
func (m *Mirror) awaitDrop(at place) {
	const patience, respite = 250 * time.Millisecond, 5 * time.Second
	names := &at.parent.names
	m.mu.Lock()
	done, isTooBusy := m.dropping[at], time.Since(names.waitedInVain) < respite
	m.mu.Unlock()
	if done == nil || isTooBusy || calls.ClosesWithin(patience, done) {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	names.waitedInVain = time.Now()
}
