package fusefs

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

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

// retry is how far a thread has come since confirmNames sent it back.
type retry uint8

const (
	awaited retry = iota + 1
	// reopened lasts for the truncation that follows an open with O_TRUNC, which
	// the kernel would not repeat a second time.
	reopened
)

// confirmNames gives ESTALE if a name that the kernel may have cached leads elsewhere
// by now, while a handle or another name would still reach the old file. It suits
// only calls that the kernel then repeats after a fresh lookup. A thread that comes
// back means this very file, by a good name or through /proc, and is let through.
func (m *mirror) confirmNames(in *fuse.InHeader, opens bool) error {
	m.mu.Lock()
	n := m.nodes[in.NodeId]
	state := n.sentBack[in.Pid]
	if delete(n.sentBack, in.Pid); state == awaited && opens {
		n.sentBack[in.Pid] = reopened
	}
	settled := state == awaited || state == reopened && !opens || n.kind == unix.S_IFDIR || len(n.handles) == 0 && len(n.places) < 2
	m.mu.Unlock()
	if settled || !m.hasStaleName(n) {
		return nil
	}
	m.renaming.RLock()
	defer m.renaming.RUnlock()
	if !m.hasStaleName(n) {
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if n.sentBack == nil {
		n.sentBack = map[uint32]retry{}
	}
	n.sentBack[in.Pid] = awaited
	return unix.ESTALE
}

func (m *mirror) hasStaleName(n *node) bool {
	m.mu.Lock()
	paths := n.paths()
	m.mu.Unlock()
	return slices.ContainsFunc(paths, func(path string) bool {
		fd, err := m.source.Open(path, unix.O_PATH)
		if err != nil {
			return walker.Gone(err)
		}
		defer unix.Close(fd)
		st, err := statAt(fd, "")
		return err == nil && !n.is(&st)
	})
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

// descend visits the place of a path below top, making nodes on the way as the
// kernel's lookups would have.
func (m *mirror) descend(top *node, path string, visit func(at place, folderFD int) error) error {
	if folder, h := m.leapTo(top, path); folder != nil {
		defer m.Forget(folder.id, 1)
		defer h.close()
		_, name := walker.Split(path)
		return visit(place{folder, name}, h.fd)
	}
	h, err := m.reachByName(top)
	if err != nil {
		return err
	}
	defer func() { h.close() }()
	for folder := top; ; {
		name, rest, more := strings.Cut(path, "/")
		if !more {
			return visit(place{folder, name}, h.fd)
		}
		var next held
		if folder, next, err = m.stepInto(place{folder, name}, h.fd); err != nil {
			return err
		}
		defer m.Forget(folder.id, 1)
		h.close()
		h, path = next, rest
	}
}

// leapTo returns the folder that holds a path below top, with one more reference, if it
// has a node at that place already.
func (m *mirror) leapTo(top *node, path string) (*node, held) {
	scope, err := m.pathOf(top)
	if err != nil {
		return nil, held{}
	}
	path, _ = walker.Split(walker.Join(scope, path))
	fd, err := m.source.Open(path, unix.O_PATH|unix.O_DIRECTORY)
	h := held{fd: fd, ok: err == nil}
	if err == nil {
		h.st, err = statAt(fd, "")
	}
	m.mu.Lock()
	if n := m.known(&h.st); err == nil && n != nil && top.holds(n) && slices.Contains(n.paths(), path) {
		n.references++
		m.mu.Unlock()
		return n, h
	}
	m.mu.Unlock()
	h.close()
	return nil, held{}
}

// stepInto keeps renames out, as the kernel does for its own lookups. Otherwise a
// folder could be given the name that it has just lost.
func (m *mirror) stepInto(at place, folderFD int) (*node, held, error) {
	m.renaming.RLock()
	defer m.renaming.RUnlock()
	fd, err := unix.Openat(folderFD, at.name, unix.O_PATH|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, held{}, err
	}
	h := held{fd: fd, ok: true}
	if h.st, err = statAt(fd, ""); err != nil || h.st.key().device == m.device {
		h.close()
		return nil, held{}, cmp.Or[error](err, unix.ENOENT)
	}
	return m.adopt(at, folderFD, &h.st), h, nil
}

// pinFor keeps a file that was replaced by a rename within reach for a moment. A
// program that looked it up just before still gets to open it, as on a local disk.
// It needs mu, and takes over fd.
func (m *mirror) pinFor(n *node, fd int) {
	n.unpin()
	pin := &handle{fd: fd}
	n.pin = pin
	time.AfterFunc(cacheTime, func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		if n.pin == pin {
			n.unpin()
		}
	})
}

// unpin needs mu, under which nothing may wait for the disk.
func (n *node) unpin() {
	if pin := n.pin; pin != nil {
		n.pin = nil
		go func() {
			pin.borrowers.Wait()
			_ = unix.Close(pin.fd)
		}()
	}
}
