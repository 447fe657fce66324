package folders

import "sync"

// namelessFiles knows those of all results by their nodes, which is all that a link names of one.
type namelessFiles struct {
	mu     sync.Mutex
	byNode map[uint64]namelessFile
}

// namelessFile was made with O_TMPFILE in a folder of a result. Its path is the one that it will take on
// the way to its name.
type namelessFile struct {
	madeFile
	folder *virtual
	result *result
	handle uint64
}

// remember gives a name to a made file. One that is gone may still have that, if another edit has kept
// the lookup from forgetting it.
func (e edit) remember(shown string, made madeFile) {
	displaced := e.keepMade(shown, made)
	switch displaced {
	case nil:
	case made.node: // the new file has the old one's inode number, and the rights are its own
		e.layer.mirror.Forget(displaced.ID(), 1)
	default:
		e.layer.mirror.ReleaseMade(displaced)
	}
}

// forgetMade needs the result's editing.
func (l *searchLayer) forgetMade(r *result, shown string, made madeFile) {
	if wasKnown := r.dropMade(shown, made); wasKnown {
		l.mirror.ReleaseMade(made.node)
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
		l.mirror.IfGone(made.node, func() { l.forgetUnlessEdited(r, shown, made) })
	}
}

// forgetNameless is for a handle that is released.
func (l *searchLayer) forgetNameless(id, handle uint64) {
	if file, wasNameless := l.nameless.drop(id, handle); wasNameless {
		l.mirror.ReleaseMade(file.node)
	}
}

func (fs *namelessFiles) keep(file namelessFile) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	if fs.byNode == nil {
		fs.byNode = map[uint64]namelessFile{}
	}
	fs.byNode[file.node.ID()] = file
}

func (fs *namelessFiles) get(id uint64) (_ namelessFile, found bool) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	file, found := fs.byNode[id]
	return file, found
}

func (fs *namelessFiles) drop(id, handle uint64) (_ namelessFile, found bool) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	file, found := fs.byNode[id]
	if !found || file.handle != handle {
		return namelessFile{}, false
	}
	delete(fs.byNode, id)
	return file, true
}
