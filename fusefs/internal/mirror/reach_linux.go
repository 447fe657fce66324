package mirror

import (
	"errors"
	"log/slog"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"dowsefs/fusefs/internal/calls"
	"dowsefs/internal/durable"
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
func (m *Mirror) reach(n *Node) (held, error) {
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

func (m *Mirror) borrow(n *Node) (held, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(n.handles) == 0 {
		return held{}, false
	}
	return n.handles[0].lend(), true
}

// lend needs mu.
func (h *handle) lend() held {
	h.borrowers.Add(1)
	return held{fd: h.fd, from: h, ok: true}
}

// closeUnused closes a descriptor that is lent no more, if there is one.
func (h *handle) closeUnused() {
	if h != nil {
		h.borrowers.Wait()
		_ = unix.Close(h.fd)
	}
}

// reachFor reaches a node in a given way, or else as a thread's retry has found it.
func (m *Mirror) reachFor(who fuse.Caller, n *Node, reach func(*Node) (held, error)) (held, error) {
	h, err := reach(n)
	if errors.Is(err, unix.ESTALE) {
		return m.reachAsFound(who, n)
	}
	return h, err
}

// reachByName is the only way to a folder whose entries are worked on: an open
// one may have been moved out of the source.
func (m *Mirror) reachByName(n *Node) (h held, err error) {
	err = m.withPaths(n, func(paths []string) error {
		h, err = m.tryPaths(n, paths)
		return err
	})
	return h, err
}

func (m *Mirror) tryPaths(n *Node, paths []string) (held, error) {
	var reason error = unix.ESTALE
	for _, path := range paths {
		h, err := hold(m.source.Open(path, unix.O_PATH))
		// The top is held open, so it is itself even if a share renumbers it.
		if err == nil && (n == m.root || m.recognizes(n, &h.st)) {
			return h, nil
		}
		h.close()
		if err != nil && !walker.Gone(err) {
			reason = err
		}
	}
	return held{}, reason
}

// awaitNode returns the node of a request, once the share that it may lie on answers.
func (m *Mirror) awaitNode(in *fuse.InHeader) (*Node, error) {
	if IsVirtual(in.NodeId) {
		return nil, unix.EROFS // the search folders pass on only the changes that they refuse
	}
	n := m.Node(in.NodeId)
	if len(m.shares.all()) == 0 {
		return n, nil
	}
	path, _ := m.PathOf(n) // a node without one is reached through its handles
	return n, m.shares.await(in.Caller, path)
}

// serve runs the work of a request. Where a server judges rights, all of it runs as the caller.
func (m *Mirror) serve(in *fuse.InHeader, work func(n *Node) error) fuse.Status {
	n, err := m.awaitNode(in)
	if err == nil {
		err = m.onBehalf(in.Caller, n, func() error { return work(n) })
	}
	if errors.Is(err, unix.ESTALE) {
		m.sendBack(in.Caller, n)
	}
	return calls.Status(err)
}

// withNode runs an operation on a node itself.
func (m *Mirror) withNode(in *fuse.InHeader, operation func(n *Node, fd int) error) fuse.Status {
	return m.serve(in, func(n *Node) error {
		return m.useNode(in.Caller, n, func(h *held) error { return operation(n, h.fd) })
	})
}

func (m *Mirror) useNode(who fuse.Caller, n *Node, use func(*held) error) error {
	const mostTries = 16
	for try := 1; ; try++ {
		h, err := m.reachFor(who, n, m.reach)
		if err == nil {
			err = use(&h)
			h.close()
		}
		if try == mostTries || !m.isOvertaken(who, n, err) {
			return err
		}
	}
}

// withFolder runs an operation on a name in a folder.
func (m *Mirror) withFolder(in *fuse.InHeader, name string, operation func(at place, folderFD int) error) fuse.Status {
	if name == "." || name == ".." {
		return fuse.Status(unix.ESTALE) // only an NFS export of the mount asks for these
	}
	return m.serve(in, func(n *Node) error {
		if err := m.trigger(in.Caller, n); err != nil {
			return err
		}
		h, err := m.reachFor(in.Caller, n, m.reachByName)
		if err != nil {
			return err
		}
		defer h.close()
		return operation(place{n, name}, h.fd)
	})
}

// isSearchName reports whether a name stands for the search folder or the searches folder, unless a
// real entry has it.
func (m *Mirror) isSearchName(at place) bool {
	return at.name == m.options.SearchDir || at.parent == m.root && at.name != "" && at.name == m.options.SearchesFolder
}

// changeName is withFolder for a change. The name of a search folder takes none, unless a real
// entry has it.
func (m *Mirror) changeName(in *fuse.InHeader, name string, change func(at place, folderFD int) error) fuse.Status {
	return m.withFolder(in, name, func(at place, folderFD int) error {
		if m.isSearchName(at) {
			_, err := statAt(folderFD, name)
			if errors.Is(err, unix.ENOENT) {
				return unix.EROFS
			}
		}
		err := change(at, folderFD)
		if err == nil && m.options.SyncsNames {
			syncFolder(folderFD)
		}
		return err
	})
}

// syncFolder can only log a failure, as the change has been made.
func syncFolder(fd int) {
	if err := durable.Sync(walker.ProcPath(fd)); err != nil {
		slog.Warn("a folder could not be synced", "error", err)
	}
}
