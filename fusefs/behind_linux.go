package fusefs

import (
	"errors"
	"slices"

	"golang.org/x/sys/unix"

	"dowsefs/walker"
)

// attributesOnly, as the offset of a notification, leaves the cached pages alone.
const attributesOnly = -1

// ChangedBehind drops what the kernel has cached of a path that was changed in the
// source. It waits for operations in that folder, so call it from no handler.
func (s *Server) ChangedBehind(path string) { s.mirror.changedBehind(path) }

func (m *mirror) changedBehind(path string) {
	folderPath, name := walker.Split(path)
	fd, err := m.source.Open(folderPath, unix.O_PATH|unix.O_DIRECTORY)
	if err != nil {
		return
	}
	defer unix.Close(fd)
	st, _ := statAt(fd, "")
	m.mu.Lock()
	folder := m.known(&st)
	if folderPath == "" {
		folder = m.root
	}
	m.mu.Unlock()
	if m.checkName(folder, fd, name) {
		m.followFolder(path)
	}
	if folder != nil {
		m.checkAttributes(folder, &st)
	}
}

// checkName drops what the kernel has of a name, if that is out of date. The folder's
// node may be nil. It reports whether a folder has moved there.
func (m *mirror) checkName(folder *node, fd int, name string) (moved bool) {
	n, st, same := m.lookAtName(folder, fd, name)
	if !same && st.Mode&unix.S_IFMT == unix.S_IFDIR {
		// It may be the echo of a mkdir that has not returned yet.
		m.makingFolder.Lock()
		n, st, same = m.lookAtName(folder, fd, name)
		m.makingFolder.Unlock()
	}
	if n != nil {
		m.checkAttributes(n, &st)
	}
	if n != nil && n.kind == unix.S_IFDIR && m.self.uid != 0 && errors.Is(unix.Faccessat(fd, name, unix.X_OK, 0), unix.EACCES) {
		m.dropAttributesBelow(n)
	}
	// Dropping a name that is still right would cut off the programs below it.
	if folder != nil && !same {
		m.server.EntryNotify(folder.id, name) // its answer only says whether it was cached
	}
	return n != nil && n.kind == unix.S_IFDIR && !same
}

// lookAtName returns the node of what has a name now, and whether it is known by that name.
func (m *mirror) lookAtName(folder *node, fd int, name string) (n *node, st stat, same bool) {
	// No rename through the mount may come between the look and what follows from it.
	m.renaming.RLock()
	defer m.renaming.RUnlock()
	st, err := statAt(fd, name)
	if err != nil {
		return nil, st, false
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	n = m.known(&st)
	return n, st, n != nil && slices.Contains(n.places, place{folder, name})
}

func (m *mirror) checkAttributes(n *node, st *stat) {
	m.mu.Lock()
	changed, writing, open := n.told != st.version(), n.isOpenForWriting(), n.kind == unix.S_IFREG && len(n.handles) > 0
	n.paged = version{}
	m.mu.Unlock()
	switch {
	case changed && writing:
		m.server.InodeNotify(n.id, attributesOnly, 0) // the pages are the writer's own
	case changed || open && !writing:
		m.server.InodeNotify(n.id, 0, 0)
	}
}

// dropAttributesBelow is for a folder that may no longer be entered. On a private mount
// the kernel checks no rights, and would go on answering for what lies in there.
func (m *mirror) dropAttributesBelow(folder *node) {
	var below []uint64
	m.mu.Lock()
	for _, n := range m.nodes {
		if folder.holds(n) {
			below = append(below, n.id)
		}
	}
	m.mu.Unlock()
	for _, id := range below {
		m.server.InodeNotify(id, attributesOnly, 0)
	}
}

// followWatcher handles the events of the mount's own watcher until the mount ends. Most
// are the echo of changes through the mount, and lead to nothing.
func (m *mirror) followWatcher(done <-chan struct{}) {
	watcher := m.watches.watcher
	defer watcher.Close()
	for {
		select {
		case <-done:
			return
		case <-watcher.Ready():
		}
		news := watcher.Take()
		for folder, names := range m.namesIn(news) {
			m.checkFolder(folder, names)
		}
		for _, path := range news.Mounts {
			m.changedBehind(path)
		}
	}
}

func (m *mirror) namesIn(news walker.News) map[*node][]string {
	names := map[*node][]string{}
	m.mu.Lock()
	defer m.mu.Unlock()
	add := func(folder *node, name string) {
		if folder != nil && folder.watch != 0 {
			names[folder] = append(names[folder], name)
			folder.news++
		}
	}
	for _, event := range news.Events {
		add(m.watches.folders[event.Watch], event.Name)
		add(m.watches.folders[event.FromWatch], event.FromName)
	}
	if news.Overflowed {
		for _, n := range m.nodes {
			for _, at := range n.places {
				add(at.parent, at.name)
			}
		}
	}
	return names
}

// checkFolder cannot ask about a folder that has moved, so it drops those names unseen.
func (m *mirror) checkFolder(folder *node, names []string) {
	h, err := m.reachByName(folder)
	defer h.close()
	for _, name := range names {
		if err != nil {
			m.server.EntryNotify(folder.id, name)
		} else if m.checkName(folder, h.fd, name) {
			path, _ := m.pathOf(folder)
			m.followFolder(walker.Join(path, name))
		}
	}
	m.checkAttributes(folder, &h.st)
}

// followFolder gives a moved folder its new place, which the kernel may never have
// looked up, so that whoever has it as a working directory goes on working.
func (m *mirror) followFolder(path string) {
	// It fails if the folder has moved on, and then there will be word of that too.
	_ = m.descend(m.root, path, func(at place, folderFD int) error {
		n, h, err := m.stepInto(at, folderFD)
		if err == nil {
			h.close()
			m.Forget(n.id, 1)
		}
		return err
	})
}

// SourceReplaced says that the source's descriptor now refers to another folder.
func (s *Server) SourceReplaced() {
	m := s.mirror
	fd, err := m.source.Open("", unix.O_PATH)
	if err != nil {
		return
	}
	defer unix.Close(fd)
	if st, err := statAt(fd, ""); err == nil {
		v := newVolume(fd, "")
		m.mu.Lock()
		m.volumes[st.key().device] = v
		m.mu.Unlock()
	}
	names := m.namesIn(walker.News{Overflowed: true})[m.root]
	m.mu.Lock()
	m.uncover(m.root)
	m.mu.Unlock()
	m.checkFolder(m.root, names)
	m.server.InodeNotify(rootID, 0, 0)
}
