package fusefs

import (
	"errors"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"dowsefs/walker"
)

// held is a descriptor of a node, for the length of one operation.
type held struct {
	fd   int
	from *handle // if the descriptor is borrowed
	// st is filled in if the descriptor was opened by name.
	st stat
	ok bool
}

func (h *held) close() {
	switch {
	case h.from != nil:
		h.from.borrowers.Done()
	case h.ok:
		_ = unix.Close(h.fd)
	}
}

// reach returns a descriptor of a node. It gives ESTALE if another inode is under
// the node's names now, and the kernel then looks the name up again.
func (m *mirror) reach(n *node) (held, error) {
	if n.kind != unix.S_IFDIR {
		if h, ok := m.borrow(n); ok {
			return h, nil
		}
	}
	h, err := m.reachByName(n)
	if err != nil {
		if borrowed, ok := m.borrow(n); ok {
			return borrowed, nil
		}
	}
	return h, err
}

func (m *mirror) borrow(n *node) (held, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	from := n.pin
	if len(n.handles) > 0 {
		from = n.handles[0]
	}
	if from == nil {
		return held{}, false
	}
	from.borrowers.Add(1)
	return held{fd: from.fd, from: from, ok: true}, true
}

// reachByName is the only way to a folder whose entries are worked on: an open
// one may have been moved out of the source.
func (m *mirror) reachByName(n *node) (held, error) {
	h, err := m.tryNames(n)
	if errors.Is(err, unix.ESTALE) {
		m.renaming.RLock()
		defer m.renaming.RUnlock()
		return m.tryNames(n)
	}
	return h, err
}

func (m *mirror) tryNames(n *node) (held, error) {
	m.mu.Lock()
	paths := n.paths()
	m.mu.Unlock()
	var failure error = unix.ESTALE
	for _, path := range paths {
		fd, err := m.source.Open(path, unix.O_PATH)
		if err == nil {
			h := held{fd: fd, ok: true}
			// The top is held open, so it is itself even if a share renumbers it.
			if h.st, err = statAt(fd, ""); err == nil && (n.is(&h.st) || n == m.root) {
				return h, nil
			}
			h.close()
		}
		if err != nil && !walker.Gone(err) {
			failure = err
		}
	}
	return held{}, failure
}

// withNode runs an operation on a node itself.
func (m *mirror) withNode(id uint64, operation func(n *node, fd int) error) fuse.Status {
	n := m.node(id)
	h, err := m.reach(n)
	if err != nil {
		return status(err)
	}
	defer h.close()
	return status(operation(n, h.fd))
}

// withFolder runs an operation on a name in a folder.
func (m *mirror) withFolder(id uint64, name string, operation func(at place, folderFD int) error) fuse.Status {
	if name == "." || name == ".." {
		return fuse.Status(unix.ESTALE) // only an NFS export of the mount asks for these
	}
	n := m.node(id)
	h, err := m.reachByName(n)
	if err != nil {
		return status(err)
	}
	defer h.close()
	return status(operation(place{n, name}, h.fd))
}
