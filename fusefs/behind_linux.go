package fusefs

import (
	"slices"

	"golang.org/x/sys/unix"

	"dowsefs/walker"
)

// ChangedBehind drops what the kernel has cached of a path that was changed in the
// source. It waits for operations in that folder, so call it from no handler.
func (s *Server) ChangedBehind(path string) {
	m := s.mirror
	folderPath, name := walker.Split(path)
	fd, err := m.source.Open(folderPath, unix.O_PATH|unix.O_DIRECTORY)
	if err != nil {
		return
	}
	// No rename through the mount may come between the look and what follows from it.
	m.renaming.RLock()
	folderStat, folderErr := statAt(fd, "")
	st, err := statAt(fd, name)
	_ = unix.Close(fd)
	m.mu.Lock()
	folder, n := m.known(&folderStat), m.known(&st)
	if folderPath == "" {
		folder = m.root
	}
	if err != nil {
		n = nil
	}
	at := place{folder, name}
	same := n != nil && slices.Contains(n.places, at)
	writing := n != nil && slices.ContainsFunc(n.handles, func(h *handle) bool { return h.writable })
	m.mu.Unlock()
	m.renaming.RUnlock()
	if n != nil && n.kind == unix.S_IFDIR && !same {
		m.followFolder(path)
	}

	// The kernel's answers only say that it had nothing cached.
	const attributesOnly = -1
	switch {
	case writing:
		m.server.InodeNotify(n.id, attributesOnly, 0) // the pages are the writer's own
	case n != nil:
		m.server.InodeNotify(n.id, 0, 0)
	}
	// Dropping a name that is still right would cut off the programs below it.
	if folder != nil && folderErr == nil && !same {
		m.server.EntryNotify(folder.id, name)
	}
	if folder != nil {
		m.server.InodeNotify(folder.id, attributesOnly, 0)
	}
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
	m.server.InodeNotify(rootID, 0, 0)
}
