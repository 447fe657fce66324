package mirror

import (
	"errors"
	"sync"

	"golang.org/x/sys/unix"
)

// madeNodes knows the made files of all results by their nodes, which is all that a call on a file names.
type madeNodes struct {
	mu      sync.Mutex
	rights  map[uint64]*madeRights
	unnamed map[uint64]namelessFile
}

// namelessFile was made with O_TMPFILE in a folder of a result. Its path is the one that it will take on
// the way to its name.
type namelessFile struct {
	madeFile
	folder *virtual
	result *result
	handle uint64
}

// holdMade takes a reference to the node of a new file. A symlink has no rights.
func (l *searchLayer) holdMade(id uint64, rights *madeRights) *node {
	l.mirror.mu.Lock()
	n := l.nodes[id]
	n.references++
	l.mirror.mu.Unlock()
	l.inMaking.setRights(id, rights)
	return n
}

func (l *searchLayer) releaseMade(n *node) {
	l.inMaking.setRights(n.id, nil)
	l.Forget(n.id, 1)
}

// forgetMade needs the result's editing.
func (l *searchLayer) forgetMade(r *result, shown string, made madeFile) {
	if wasKnown := r.dropMade(shown, made); wasKnown {
		l.releaseMade(made.node)
	}
}

// forgetUnlessEdited is for a made file that was not found. During an edit it may be on its way.
func (l *searchLayer) forgetUnlessEdited(r *result, shown string, made madeFile) {
	if r.editing.TryLock() {
		defer r.editing.Unlock()
		l.forgetMade(r, shown, made)
	}
}

func (l *searchLayer) forgetGone(r *result) {
	for shown, made := range r.allMade() {
		path, _ := l.pathOf(made.node)
		l.shares.attempt(path, func() {
			h, err := l.reachByName(made.node)
			h.close()
			if errors.Is(err, unix.ESTALE) {
				l.forgetUnlessEdited(r, shown, made)
			}
		})
	}
}

// forgetNameless is for a handle that is released.
func (l *searchLayer) forgetNameless(id, handle uint64) {
	if file, wasNameless := l.inMaking.dropNameless(id, handle); wasNameless {
		l.releaseMade(file.node)
	}
}

func (ms *madeNodes) setRights(id uint64, rights *madeRights) {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	if rights == nil {
		delete(ms.rights, id)
		return
	}
	if ms.rights == nil {
		ms.rights = map[uint64]*madeRights{}
	}
	ms.rights[id] = rights
}

// rightsOf returns nil for all but a regular file that was made in a result.
func (ms *madeNodes) rightsOf(id uint64) *madeRights {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	return ms.rights[id]
}

func (ms *madeNodes) keepNameless(file namelessFile) {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	if ms.unnamed == nil {
		ms.unnamed = map[uint64]namelessFile{}
	}
	ms.unnamed[file.node.id] = file
}

func (ms *madeNodes) nameless(id uint64) (_ namelessFile, found bool) {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	file, found := ms.unnamed[id]
	return file, found
}

func (ms *madeNodes) dropNameless(id, handle uint64) (_ namelessFile, found bool) {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	file, found := ms.unnamed[id]
	if !found || file.handle != handle {
		return namelessFile{}, false
	}
	delete(ms.unnamed, id)
	return file, true
}
