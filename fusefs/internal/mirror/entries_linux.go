package mirror

import (
	"errors"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"dowsefs/fusefs/internal/calls"
	"dowsefs/walker"
)

// ErrOwnMount is what a lookup gives for the mountpoint inside the source. No file
// system answers a stat with it.
const ErrOwnMount = unix.EDEADLK

func (m *Mirror) Lookup(_ <-chan struct{}, in *fuse.InHeader, name string, out *fuse.EntryOut) fuse.Status {
	asked := place{m.Node(in.NodeId), name}
	if m.isSearchName(asked) && m.isHungWithout(asked) {
		return fuse.ENOENT
	}
	code := m.withFolder(in, name, func(at place, folderFD int) error {
		lookUp := func() error { return m.lookUp(at, folderFD, out) }
		open := func(n *Node) (held, error) { return m.openEntry(n, folderFD, name) }
		return m.lookUpToHold(in.Caller, out, lookUp, open)
	})
	if code == fuse.Status(unix.ESTALE) && m.successorLacks(in, name) {
		return fuse.ENOENT
	}
	if isOutage(code, in.Caller) && m.recallFolder(asked, out) {
		return fuse.OK
	}
	return code
}

// successorLacks reports whether another folder has replaced that of a lookup, and lacks the name.
// The kernel repeats a mkdir or a link that gives ESTALE, but not one whose last lookup does.
func (m *Mirror) successorLacks(in *fuse.InHeader, name string) bool {
	folder := m.Node(in.NodeId)
	path, err := m.PathOf(folder)
	if err != nil || m.isSearchName(place{folder, name}) {
		return false
	}
	var lookErr error
	err = m.as(in.Caller, func() error {
		successor, err := hold(m.source.Open(path, unix.O_PATH|unix.O_DIRECTORY))
		if err == nil {
			defer successor.close()
			_, lookErr = m.shares.statEntry(successor.fd, name)
		}
		return err
	})
	return err == nil && errors.Is(lookErr, unix.ENOENT)
}

func (m *Mirror) lookUp(at place, folderFD int, out *fuse.EntryOut) error {
	n, err := m.enter(at, folderFD, out)
	if errors.Is(err, unix.ENOENT) {
		m.mu.Lock()
		at.forgetName()
		m.mu.Unlock()
	}
	if err == nil && n.kind == unix.S_IFDIR {
		m.awaitDrop(at)
	}
	return err
}

// isOutage reports whether a lookup has failed for a reason that says nothing of the name.
// So it is when a server refuses root, whom the kernel lets into every folder.
func isOutage(code fuse.Status, who fuse.Caller) bool {
	err := unix.Errno(code)
	if err == unix.EACCES {
		return who.Uid == 0
	}
	return err != 0 && err != unix.ESTALE && err != unix.EINTR && err != ErrOwnMount && !walker.Gone(err)
}

// recallFolder answers with the folder that the kernel has for a name. After an error it would
// drop the name, and getcwd would fail below it. Nothing is cached, so the next step gets the error.
func (m *Mirror) recallFolder(at place, out *fuse.EntryOut) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	n := m.nodes[at.notedID()]
	if n == nil || n.kind != unix.S_IFDIR {
		return false
	}
	n.references++
	*out = fuse.EntryOut{NodeId: n.id, Attr: n.attr(n.told.stat())}
	return true
}

// enter looks a name up on the kernel's behalf.
func (m *Mirror) enter(at place, folderFD int, out *fuse.EntryOut) (*Node, error) {
	news := m.cover(at.parent, folderFD)
	st, err := m.shares.statEntry(folderFD, at.name)
	if err != nil {
		return nil, err
	}
	if st.key().device == m.device {
		return nil, ErrOwnMount
	}
	n := m.entered(at, folderFD, &st, out)
	m.mu.Lock()
	defer m.mu.Unlock()
	at.noteName(n.id)
	// An event that was handled meanwhile may be newer than this look.
	if at.parent.watch != 0 && at.parent.news == news && !st.remembered {
		out.SetEntryTimeout(n.nameTime(watchedTime))
		if n.kind != unix.S_IFDIR {
			out.SetAttrTimeout(n.tell(&st))
		}
	}
	return n, nil
}

func (m *Mirror) entered(at place, folderFD int, st *stat, out *fuse.EntryOut) *Node {
	n := m.adopt(at, folderFD, st)
	out.NodeId, out.Attr = n.id, n.attr(st)
	if !st.remembered {
		out.SetAttrTimeout(CacheTime)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	out.SetEntryTimeout(n.nameTime(CacheTime))
	n.tell(st)
	return n
}

// make runs a call that makes an entry of a kind, as the caller.
func (m *Mirror) make(
	in *fuse.InHeader, name string, kind uint32, out *fuse.EntryOut, call func(folderFD int) error,
) fuse.Status {
	return m.changeName(in, name, func(at place, folderFD int) error {
		if err := m.as(in.Caller, func() error { return call(folderFD) }); err != nil {
			return err
		}
		n, err := m.enter(at, folderFD, out)
		if err == nil {
			m.changed(n, false)
			if n.kind == kind {
				return nil
			}
			m.Forget(n.id, 1)
		}
		m.enterLost(at, kind, in.Caller, out)
		return nil
	})
}

// enterLost answers for an entry that was made, but is gone or out of reach already. The call
// has worked, and the kernel takes nothing but a node for that.
func (m *Mirror) enterLost(at place, kind uint32, who fuse.Caller, out *fuse.EntryOut) {
	m.mu.Lock()
	defer m.mu.Unlock()
	st := version{rights: [4]uint32{kind, who.Uid, who.Gid, 0}}.stat()
	n := m.newNode(st, at.parent.volume, stranger)
	m.dropKey(n)
	n.references, n.parting = 1, st
	*out = fuse.EntryOut{NodeId: n.id, Attr: n.attr(st)}
	path, _ := at.path()
	m.index.Changed(walker.Change{Path: path})
}

// newMode applies the caller's umask, which a default ACL overrules. Without root's
// rights a guest's file becomes the owner's, and so must not run as its owner.
func (m *Mirror) newMode(caller fuse.Caller, folderFD int, mode, umask uint32) uint32 {
	if m.self.UID != 0 && caller.Uid != m.self.UID {
		mode &^= unix.S_ISUID | unix.S_ISGID
	}
	if mode&umask != 0 {
		if size, _ := unix.Getxattr(walker.ProcPath(folderFD), defaultACL, nil); size <= 0 {
			return mode &^ umask
		}
	}
	return mode
}

func (m *Mirror) Mkdir(_ <-chan struct{}, in *fuse.MkdirIn, name string, out *fuse.EntryOut) fuse.Status {
	return m.make(&in.InHeader, name, unix.S_IFDIR, out, func(folderFD int) error {
		return unix.Mkdirat(folderFD, name, m.newMode(in.Caller, folderFD, in.Mode, in.Umask))
	})
}

func (m *Mirror) Mknod(_ <-chan struct{}, in *fuse.MknodIn, name string, out *fuse.EntryOut) fuse.Status {
	return m.make(&in.InHeader, name, in.Mode&unix.S_IFMT, out, func(folderFD int) error {
		return unix.Mknodat(folderFD, name, m.newMode(in.Caller, folderFD, in.Mode, in.Umask), int(in.Rdev))
	})
}

func (m *Mirror) Symlink(_ <-chan struct{}, in *fuse.InHeader, target, name string, out *fuse.EntryOut) fuse.Status {
	return m.make(in, name, unix.S_IFLNK, out, func(folderFD int) error {
		return unix.Symlinkat(target, folderFD, name)
	})
}

func (m *Mirror) Link(_ <-chan struct{}, in *fuse.LinkIn, name string, out *fuse.EntryOut) fuse.Status {
	old := &fuse.InHeader{NodeId: in.Oldnodeid, Caller: in.Caller}
	return m.withNode(old, func(n *Node, fd int) error {
		return calls.Failure(m.make(&in.InHeader, name, n.kind, out, func(folderFD int) error {
			return unix.Linkat(unix.AT_FDCWD, walker.ProcPath(fd), folderFD, name, unix.AT_SYMLINK_FOLLOW)
		}))
	})
}

func (m *Mirror) Readlink(_ <-chan struct{}, in *fuse.InHeader) (target []byte, code fuse.Status) {
	code = m.withNode(in, func(_ *Node, fd int) (err error) {
		target, err = readlinkAt(fd, "")
		return err
	})
	return target, code
}

func readlinkAt(fd int, name string) ([]byte, error) {
	target := make([]byte, unix.PathMax)
	n, err := unix.Readlinkat(fd, name, target)
	return target[:max(n, 0)], err
}

// isHungWithout reports whether a name is in a folder whose share hangs, and is no real entry as
// far as is known. The index can answer a search there all the same.
func (m *Mirror) isHungWithout(at place) bool {
	m.mu.Lock()
	isReal := at.notedID() != 0
	m.mu.Unlock()
	path, err := m.PathOf(at.parent)
	return !isReal && err == nil && !m.shares.answers(path)
}
