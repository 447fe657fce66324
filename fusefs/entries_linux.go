package fusefs

import (
	"errors"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"dowsefs/walker"
)

// errOwnMount is what a lookup gives for the mountpoint inside the source. No file
// system answers a stat with it.
const errOwnMount = unix.EDEADLK

func (m *mirror) Lookup(_ <-chan struct{}, in *fuse.InHeader, name string, out *fuse.EntryOut) fuse.Status {
	return m.withFolder(in, name, func(at place, folderFD int) error {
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
	})
}

// enter looks a name up on the kernel's behalf.
func (m *mirror) enter(at place, folderFD int, out *fuse.EntryOut) (*node, error) {
	news := m.cover(at.parent, folderFD)
	st, err := m.shares.statEntry(folderFD, at.name)
	if err != nil {
		return nil, err
	}
	if st.key().device == m.device {
		return nil, errOwnMount
	}
	n := m.entered(at, folderFD, &st, out)
	m.mu.Lock()
	defer m.mu.Unlock()
	at.noteName(n.id)
	// An event that was handled meanwhile may be newer than this look.
	if at.parent.watch != 0 && at.parent.news == news && !st.remembered {
		out.SetEntryTimeout(watchedTime)
		if n.kind != unix.S_IFDIR {
			out.SetAttrTimeout(n.tell(&st))
		}
	}
	return n, nil
}

func (m *mirror) entered(at place, folderFD int, st *stat, out *fuse.EntryOut) *node {
	n := m.adopt(at, folderFD, st)
	out.NodeId, out.Attr = n.id, st.attr(n.volume)
	out.SetEntryTimeout(cacheTime)
	if !st.remembered {
		out.SetAttrTimeout(cacheTime)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	n.tell(st)
	return n
}

// make runs a call that makes an entry, as the caller.
func (m *mirror) make(in *fuse.InHeader, name string, out *fuse.EntryOut, call func(folderFD int) error) fuse.Status {
	return m.changeName(in, name, func(at place, folderFD int) error {
		if err := m.as(in.Caller, func() error { return call(folderFD) }); err != nil {
			return err
		}
		n, err := m.enter(at, folderFD, out)
		if err == nil {
			m.changed(n, false)
		}
		return err
	})
}

// newMode applies the caller's umask, which a default ACL overrules. Without root's
// rights a guest's file becomes the owner's, and so must not run as its owner.
func (m *mirror) newMode(caller fuse.Caller, folderFD int, mode, umask uint32) uint32 {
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

func (m *mirror) Mkdir(_ <-chan struct{}, in *fuse.MkdirIn, name string, out *fuse.EntryOut) fuse.Status {
	return m.make(&in.InHeader, name, out, func(folderFD int) error {
		return unix.Mkdirat(folderFD, name, m.newMode(in.Caller, folderFD, in.Mode, in.Umask))
	})
}

func (m *mirror) Mknod(_ <-chan struct{}, in *fuse.MknodIn, name string, out *fuse.EntryOut) fuse.Status {
	return m.make(&in.InHeader, name, out, func(folderFD int) error {
		return unix.Mknodat(folderFD, name, m.newMode(in.Caller, folderFD, in.Mode, in.Umask), int(in.Rdev))
	})
}

func (m *mirror) Symlink(_ <-chan struct{}, in *fuse.InHeader, target, name string, out *fuse.EntryOut) fuse.Status {
	return m.make(in, name, out, func(folderFD int) error { return unix.Symlinkat(target, folderFD, name) })
}

func (m *mirror) Link(_ <-chan struct{}, in *fuse.LinkIn, name string, out *fuse.EntryOut) fuse.Status {
	n, err := m.awaitNode(&fuse.InHeader{NodeId: in.Oldnodeid, Caller: in.Caller})
	if err != nil {
		return status(err)
	}
	old, err := m.reach(n)
	if err != nil {
		return status(err)
	}
	defer old.close()
	return m.make(&in.InHeader, name, out, func(folderFD int) error {
		return unix.Linkat(unix.AT_FDCWD, walker.ProcPath(old.fd), folderFD, name, unix.AT_SYMLINK_FOLLOW)
	})
}

func (m *mirror) Readlink(_ <-chan struct{}, in *fuse.InHeader) (target []byte, code fuse.Status) {
	code = m.withNode(in, func(_ *node, fd int) (err error) {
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
