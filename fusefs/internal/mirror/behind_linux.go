package mirror

import (
	"errors"
	"maps"
	"slices"

	"golang.org/x/sys/unix"

	"dowsefs/walker"
)

// attributesOnly, as the offset of a notification, leaves the cached pages alone.
const attributesOnly = -1

// ChangedBehind passes over a share that hangs, whose names the kernel keeps only briefly.
func (m *Mirror) ChangedBehind(path string) {
	folderPath, name := walker.Split(path)
	if m.source.MountAt(folderPath).Automount {
		return // to look would mount what has just expired
	}
	m.shares.attempt(folderPath, func() {
		h, err := hold(m.source.Open(folderPath, unix.O_PATH|unix.O_DIRECTORY))
		if err != nil {
			return
		}
		defer h.close()
		m.mu.Lock()
		folder := m.known(&h.st)
		m.mu.Unlock()
		if folderPath == "" {
			folder = m.root
		}
		if folder == nil {
			// The kernel has no name in there, but it may know the entry by another.
			m.checkName(place{&Node{volume: m.root.volume}, name}, h.fd, path)
			return
		}
		m.checkName(place{folder, name}, h.fd, path)
		m.checkAttributes(folder, &h.st)
	})
}

// checkName drops what the kernel has of a name, if that is out of date.
func (m *Mirror) checkName(at place, folderFD int, path string) {
	n, st, moved := m.lookAtName(at, folderFD)
	if n == nil || st.remembered {
		return
	}
	m.checkAttributes(n, &st)
	if n.kind != unix.S_IFDIR {
		return
	}
	if m.self.UID != 0 {
		err := unix.Faccessat(folderFD, at.name, unix.X_OK, 0)
		if errors.Is(err, unix.EACCES) {
			m.dropAttributesBelow(n)
		}
	}
	if moved {
		m.followFolder(path)
	}
}

// lookAtName returns the node of what has a name now, if there is one, and whether that has
// come from elsewhere. It drops the name if the kernel has another node for it.
func (m *Mirror) lookAtName(at place, folderFD int) (n *Node, st stat, moved bool) {
	release := m.claim(at)
	defer release()
	// What the kernel is given from here on may be newer than this look.
	m.mu.Lock()
	noted := at.notedID()
	m.mu.Unlock()
	st, err := m.shares.statEntry(folderFD, at.name)
	if err == nil && noted != 0 {
		m.meet(at, folderFD, &st)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if err == nil {
		n = m.knownAt(at, &st)
	} else if !walker.Gone(err) && at.parent.watch == 0 {
		return nil, st, false // the share is in trouble, and the kernel asks again within a second
	}
	if n == nil || n.id != noted {
		m.dropName(at, noted)
	}
	return n, st, n != nil && !slices.Contains(n.places, at)
}

func (m *Mirror) checkAttributes(n *Node, st *stat) {
	m.mu.Lock()
	changed, writing := n.told != st.version(), n.isOpenForWriting()
	open := n.kind == unix.S_IFREG && len(n.handles) > 0
	n.paged = version{}
	m.mu.Unlock()
	switch {
	case changed && writing:
		m.dropWritersAttributes(n) // the pages are the writer's own
	case changed || open && !writing:
		m.server.InodeNotify(n.id, 0, 0)
	}
}

// dropAttributesBelow is for a folder that may no longer be entered. On a private mount
// the kernel checks no rights, and would go on answering for what lies in there.
func (m *Mirror) dropAttributesBelow(folder *Node) {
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
func (m *Mirror) followWatcher(done <-chan struct{}) {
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
			path, _ := m.PathOf(folder)
			m.shares.attempt(path, func() { m.checkFolder(folder, names) }) // a disk can be mounted in a share
		}
		for _, path := range news.Mounts {
			m.ChangedBehind(path)
		}
	}
}

func (m *Mirror) namesIn(news walker.News) map[*Node][]string {
	names := map[*Node][]string{}
	m.mu.Lock()
	defer m.mu.Unlock()
	add := func(folder *Node, name string) {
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
			for name, id := range n.names.ids {
				if id == lostNode {
					add(n, name)
				}
			}
		}
	}
	return names
}

// checkFolder cannot ask about a folder that has moved, so it drops those names unseen.
func (m *Mirror) checkFolder(folder *Node, names []string) {
	h, err := m.reachByName(folder)
	defer h.close()
	path, _ := m.PathOf(folder)
	for _, name := range names {
		at := place{folder, name}
		if err == nil {
			m.checkName(at, h.fd, walker.Join(path, name))
			continue
		}
		m.mu.Lock()
		m.dropName(at, at.notedID())
		m.mu.Unlock()
	}
	m.checkAttributes(folder, &h.st)
}

// followFolder gives a moved folder its new place, which the kernel may never have
// looked up, so that whoever has it as a working directory goes on working.
func (m *Mirror) followFolder(path string) {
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
func (m *Mirror) SourceReplaced() {
	m.source.Replaced()
	top, err := hold(m.source.Open("", unix.O_PATH))
	if err != nil {
		return
	}
	defer top.close()
	mount := mountOfTop(m.source, &top)
	m.mu.Lock()
	delete(m.volumes, m.root.lastKey.device)
	m.root.volume.mount.Store(&mount)
	m.root.volume.refusal = nil
	m.volumes[top.st.key().device] = m.root.volume
	m.rekey(m.root, &top.st)
	names := slices.Collect(maps.Keys(m.root.names.ids))
	m.uncover(m.root)
	m.root.tried = false
	m.mu.Unlock()
	m.checkFolder(m.root, names)
	m.server.InodeNotify(rootID, 0, 0)
}
