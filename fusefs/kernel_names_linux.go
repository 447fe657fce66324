package fusefs

import (
	"math"
	"time"
)

// kernelNames is what the kernel may have cached of a folder's names, under the mirror's mu.
//
// The kernel drops a name whatever it stands for by then, and that cuts off the programs
// below it: getcwd fails there. So a name is dropped only while it is known to be wrong.
type kernelNames struct {
	// ids has the node that the kernel was last given for each name.
	ids map[string]uint64
	// dropped is closed when all drops so far are done. It is nil before the first.
	dropped <-chan struct{}
}

// lostNode is the id for a name whose node has been seen to go elsewhere.
const lostNode = math.MaxUint64

// dropPatience bounds the wait of a file operation for a drop. That takes the kernel's lock
// on the folder, which the operation itself or a search may hold.
const dropPatience = 10 * time.Millisecond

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
func (m *mirror) dropName(at place, wrong uint64) {
	if wrong == 0 {
		return
	}
	earlier := at.parent.names.dropped
	at.parent.names.dropped = start(func() {
		if earlier != nil {
			<-earlier // so that a locked folder takes up one thread at most
		}
		m.mu.Lock()
		stillWrong := at.notedID() == wrong
		if stillWrong {
			at.forgetName()
		}
		m.mu.Unlock()
		if stillWrong {
			m.server.EntryNotify(at.parent.id, at.name) // its answer only says whether it was cached
		}
	})
}

// awaitDrops lets the drops in a folder go ahead of the answer to a lookup, which they
// would otherwise undo.
func (m *mirror) awaitDrops(folder *node) {
	m.mu.Lock()
	dropped := folder.names.dropped
	m.mu.Unlock()
	if dropped != nil {
		closesWithin(dropPatience, dropped)
	}
}
