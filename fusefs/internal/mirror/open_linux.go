package mirror

import (
	"errors"
	"slices"
	"sync"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"dowsefs/fusefs/internal/calls"
	"dowsefs/walker"
)

// handle is an open file or folder.
type handle struct {
	id       uint64
	node     *Node
	fd       int
	writable bool
	// isUncached is set if its writes go past the kernel's pages.
	isUncached bool
	// borrowers are operations on the node that use fd in place of a name.
	borrowers sync.WaitGroup

	// mu guards the rest, and keeps fd's flags and offset steady.
	mu      sync.RWMutex
	appends bool
	cursor  cursor
}

// forExec is the kernel's own flag on an open for execve.
const forExec = 0x20

// sourceFlags returns the flags for the source's descriptor. O_DIRECT is left to
// the kernel's side, as our buffers are not aligned for it.
func sourceFlags(flags uint32) int {
	return int(flags) &^ (unix.O_CREAT | unix.O_EXCL | unix.O_NOFOLLOW | unix.O_DIRECT | forExec)
}

func (m *Mirror) Open(_ <-chan struct{}, in *fuse.OpenIn, out *fuse.OpenOut) fuse.Status {
	return m.serve(&in.InHeader, func(n *Node) error {
		if n.kind == unix.S_IFREG && n.volume.traits().HasServer {
			n.opening.Lock()
			defer n.opening.Unlock()
		}
		if err := m.trigger(in.Caller, n); err != nil {
			return err
		}
		if err := m.confirmNames(in.Caller, n, true); err != nil {
			return err
		}
		return m.useNode(in.Caller, n, func(h *held) error {
			fd, err := m.reopen(in, n, h.fd)
			if err == nil {
				opened := m.register(in.Caller, n, fd, in.Flags, out)
				m.freshen(n, fd, out)
				m.noteOpened(in.Caller, n, opened.writable)
			}
			return err
		})
	})
}

func (m *Mirror) reopen(in *fuse.OpenIn, n *Node, pathFD int) (fd int, err error) {
	open := func() error {
		fd, err = walker.Reopen(pathFD, sourceFlags(in.Flags))
		return err
	}
	// Running a program takes no right to read it. A server that judges allows for that by itself.
	if in.Flags&forExec != 0 && n.volume.traits().Rights != walker.ByServer {
		err = open()
	} else {
		err = m.as(in.Caller, open)
	}
	return fd, err
}

// freshen makes sure that what is opened is seen as it is now, whatever the kernel has
// cached and however far behind the watcher is.
func (m *Mirror) freshen(n *Node, fd int, out *fuse.OpenOut) {
	st, err := statAt(fd, "")
	m.mu.Lock()
	stale := err != nil || n.told != st.version()
	if n.kind == unix.S_IFDIR && err == nil {
		out.OpenFlags |= n.listingFlags(&st)
	} else if err == nil {
		out.OpenFlags |= n.pageFlags(&st)
	}
	m.mu.Unlock()
	if stale {
		m.server.InodeNotify(n.id, attributesOnly, 0)
	}
}

func (m *Mirror) OpenDir(cancel <-chan struct{}, in *fuse.OpenIn, out *fuse.OpenOut) fuse.Status {
	return m.Open(cancel, in, out)
}

func (m *Mirror) Create(_ <-chan struct{}, in *fuse.CreateIn, name string, out *fuse.CreateOut) fuse.Status {
	return m.create(in, name, out, func(folderFD, flags int, mode uint32) (int, error) {
		for {
			fd, err := unix.Openat(folderFD, name, flags|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, mode)
			if !errors.Is(err, unix.EEXIST) || in.Flags&unix.O_EXCL != 0 {
				return fd, err
			}
			fd, err = openExisting(folderFD, name, flags)
			if !errors.Is(err, unix.ENOENT) {
				return fd, err
			}
		}
	})
}

// openExisting opens what was made behind the mount since the kernel's lookup.
func openExisting(folderFD int, name string, flags int) (int, error) {
	pathFD, err := unix.Openat(folderFD, name, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return -1, err
	}
	defer unix.Close(pathFD)
	switch st, err := statAt(pathFD, ""); {
	case err != nil:
		return -1, err
	case st.kind() == unix.S_IFDIR:
		return -1, unix.EISDIR
	case st.kind() != unix.S_IFREG:
		return -1, unix.ESTALE // the kernel follows a symlink, and opens a pipe
	}
	return walker.Reopen(pathFD, flags)
}

func (m *Mirror) Tmpfile(_ <-chan struct{}, in *fuse.CreateIn, out *fuse.CreateOut) fuse.Status {
	return m.create(in, "", out, func(folderFD, flags int, mode uint32) (int, error) {
		return unix.Openat(folderFD, ".", flags|unix.O_TMPFILE|unix.O_CLOEXEC, mode)
	})
}

// opener makes a file in a folder, and returns its descriptor.
type opener func(folderFD, flags int, mode uint32) (int, error)

func (m *Mirror) create(in *fuse.CreateIn, name string, out *fuse.CreateOut, open opener) fuse.Status {
	return m.changeName(&in.InHeader, name, func(at place, folderFD int) error {
		var fd int
		err := m.as(in.Caller, func() (err error) {
			mode := m.newMode(in.Caller, folderFD, in.Mode, in.Umask) &^ unix.S_IFMT
			fd, err = open(folderFD, sourceFlags(in.Flags), mode)
			return err
		})
		if err != nil {
			return err
		}
		st, err := statAt(fd, "")
		if err != nil {
			_ = unix.Close(fd)
			return err
		}
		n := m.entered(at, folderFD, &st, &out.EntryOut)
		if name != "" {
			m.mu.Lock()
			at.noteName(n.id)
			m.mu.Unlock()
		}
		h := m.register(in.Caller, n, fd, in.Flags, &out.OpenOut)
		if !h.writable {
			m.changed(n, false)
		}
		return nil
	})
}

func (m *Mirror) register(who fuse.Caller, n *Node, fd int, flags uint32, out *fuse.OpenOut) *handle {
	h := &handle{node: n, fd: fd, writable: flags&unix.O_ACCMODE != unix.O_RDONLY, appends: flags&unix.O_APPEND != 0}
	m.mu.Lock()
	// The kernel refuses an inode that is open both ways, so the first open decides.
	if len(n.handles) == 0 {
		m.offerBacking(who, n, fd)
	}
	m.lastHandle++
	h.id, m.handles[m.lastHandle] = m.lastHandle, h
	n.handles = append(n.handles, h)
	n.references++
	out.Fh = h.id
	if n.backing != 0 {
		out.BackingID, out.OpenFlags = n.backing, fuse.FOPEN_PASSTHROUGH
	} else if h.appends && flags&unix.O_ACCMODE == unix.O_WRONLY {
		// Through its pages the kernel may cut a write in two, and another's append would come between.
		h.isUncached, out.OpenFlags = true, out.OpenFlags|fuse.FOPEN_DIRECT_IO
	}
	m.mu.Unlock()
	if h.writable {
		// With passthrough no write is seen, so the index hears of each open, close
		// and sync.
		m.writers.add(m, h)
		m.changed(n, true)
	}
	return h
}

func (m *Mirror) handle(id uint64) *handle {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.handles[id]
}

// Flush comes with each close, and close waits for it; Release comes later.
func (m *Mirror) Flush(_ <-chan struct{}, in *fuse.FlushIn) fuse.Status {
	h := m.handle(in.Fh)
	h.node.locks.closed(h, in.LockOwner)
	if !h.writable {
		return fuse.OK
	}
	defer m.changed(h.node, true)
	if !h.node.volume.traits().HasServer {
		return fuse.OK
	}
	if h.node.locks.sitOn(h) { // which the close of a copy would take from their owners
		return calls.Status(uninterrupted(func() error { return unix.Fsync(h.fd) }))
	}
	// A share reports a failed write on close, so close a copy.
	fd, err := unix.FcntlInt(uintptr(h.fd), unix.F_DUPFD_CLOEXEC, 0)
	if err == nil {
		err = unix.Close(fd)
	}
	return calls.Status(err)
}

func (m *Mirror) Release(_ <-chan struct{}, in *fuse.ReleaseIn) { m.release(m.handle(in.Fh)) }

// ReleaseDir is Release for a folder.
func (m *Mirror) ReleaseDir(in *fuse.ReleaseIn) { m.release(m.handle(in.Fh)) }

func (m *Mirror) release(h *handle) {
	n := h.node
	if h.writable {
		m.writers.remove(h)
		m.changed(n, true) // without passthrough, a mapping may have been written since the close
	}
	m.mu.Lock()
	delete(m.handles, h.id)
	n.handles = slices.DeleteFunc(n.handles, func(other *handle) bool { return other == h })
	if len(n.handles) == 0 && n.backing != 0 {
		_ = m.server.UnregisterBackingFd(n.backing)
		n.backing = 0
	}
	m.unreference(n, 1)
	m.mu.Unlock()
	h.borrowers.Wait()
	n.locks.released(h)
	_ = unix.Close(h.fd)
}
