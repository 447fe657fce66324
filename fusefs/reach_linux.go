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

// hold takes over the outcome of an open.
func hold(fd int, err error) (held, error) {
	if err != nil {
		return held{}, err
	}
	st, err := statAt(fd, "")
	if err != nil {
		_ = unix.Close(fd)
		return held{}, err
	}
	return held{fd: fd, st: st, ok: true}, nil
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
func (m *mirror) reachByName(n *node) (h held, err error) {
	err = m.withPaths(n, func(paths []string) error {
		h, err = m.tryPaths(n, paths)
		return err
	})
	return h, err
}

func (m *mirror) tryPaths(n *node, paths []string) (held, error) {
	var failure error = unix.ESTALE
	for _, path := range paths {
		h, err := hold(m.source.Open(path, unix.O_PATH))
		// The top is held open, so it is itself even if a share renumbers it.
		if err == nil && (n.is(&h.st) || n == m.root) {
			return h, nil
		}
		h.close()
		if err != nil && !walker.Gone(err) {
			failure = err
		}
	}
	return held{}, failure
}

// awaitNode returns the node of a request, once the share that it may lie on answers.
func (m *mirror) awaitNode(in *fuse.InHeader) (*node, error) {
	if isVirtual(in.NodeId) {
		return nil, unix.EROFS // the search layer passes on only the changes that it refuses
	}
	n := m.node(in.NodeId)
	if len(m.shares.all()) == 0 {
		return n, nil
	}
	path, _ := m.pathOf(n) // a node without one is reached through its handles
	return n, m.shares.await(in.Caller, path)
}

// withNode runs an operation on a node itself.
func (m *mirror) withNode(in *fuse.InHeader, operation func(n *node, fd int) error) fuse.Status {
	n, err := m.awaitNode(in)
	if err != nil {
		return status(err)
	}
	h, err := m.reach(n)
	if err != nil {
		return status(err)
	}
	defer h.close()
	return status(operation(n, h.fd))
}

// withFolder runs an operation on a name in a folder.
func (m *mirror) withFolder(in *fuse.InHeader, name string, operation func(at place, folderFD int) error) fuse.Status {
	if name == "." || name == ".." {
		return fuse.Status(unix.ESTALE) // only an NFS export of the mount asks for these
	}
	n, err := m.awaitNode(in)
	if err != nil {
		return status(err)
	}
	h, err := m.reachByName(n)
	if err != nil {
		return status(err)
	}
	defer h.close()
	return status(operation(place{n, name}, h.fd))
}

// changeName is withFolder for a change. The search folder's name takes none, unless a real
// entry has it.
func (m *mirror) changeName(in *fuse.InHeader, name string, change func(at place, folderFD int) error) fuse.Status {
	return m.withFolder(in, name, func(at place, folderFD int) error {
		if name == m.options.SearchDir {
			_, err := statAt(folderFD, name)
			if errors.Is(err, unix.ENOENT) {
				return unix.EROFS
			}
		}
		return change(at, folderFD)
	})
}
