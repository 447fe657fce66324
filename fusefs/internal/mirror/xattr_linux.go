package mirror

import (
	"bytes"
	"errors"
	"sync"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"dowsefs/fusefs/internal/calls"
	"dowsefs/internal/posixacl"
	"dowsefs/walker"
)

const (
	accessACL        = posixacl.Access
	defaultACL       = posixacl.Default
	fileCapabilities = "security.capability"
	selinuxLabel     = "security.selinux"
)

var hasSELinux = sync.OnceValue(func() bool { return unix.Access("/sys/fs/selinux/enforce", unix.F_OK) == nil })

func (m *Mirror) GetXAttr(_ <-chan struct{}, in *fuse.InHeader, name string, into []byte) (uint32, fuse.Status) {
	switch name {
	case PlaceAttribute:
		return m.locate(m.Node(in.NodeId), into)
	case accessACL:
		return m.getAccessACL(in, into)
	}
	return m.getXAttr(in, name, into)
}

func (m *Mirror) getXAttr(in *fuse.InHeader, name string, into []byte) (uint32, fuse.Status) {
	var size int
	code := m.withNode(in, func(_ *Node, fd int) (err error) {
		// The way through /proc is slower, but the only one for a file that is not open.
		size, err = unix.Fgetxattr(fd, name, into)
		if errors.Is(err, unix.EBADF) {
			size, err = unix.Getxattr(walker.ProcPath(fd), name, into)
		}
		// The kernel asks for the ACL to check rights, and takes an error for a no.
		if name == accessACL && errors.Is(err, unix.EOPNOTSUPP) && m.options.AllowOther {
			return unix.ENODATA
		}
		// Told so, ls -l stops asking for the label of each file.
		if name == selinuxLabel && errors.Is(err, unix.ENODATA) && !hasSELinux() {
			return unix.EOPNOTSUPP
		}
		return err
	})
	return uint32(max(size, 0)), code
}

func (m *Mirror) ListXAttr(_ <-chan struct{}, in *fuse.InHeader, into []byte) (uint32, fuse.Status) {
	var names []byte
	code := m.withNode(in, func(_ *Node, fd int) error {
		const longest = 64 << 10
		for size := 1 << 10; ; size = longest {
			names = make([]byte, size)
			n, err := unix.Listxattr(walker.ProcPath(fd), names)
			names = names[:max(n, 0)]
			if !errors.Is(err, unix.ERANGE) || size == longest {
				return err
			}
		}
	})
	if !code.Ok() {
		return 0, code
	}
	var shown []byte
	for name := range bytes.SplitAfterSeq(names, []byte{0}) {
		if in.Uid == 0 || !bytes.HasPrefix(name, []byte("trusted.")) {
			shown = append(shown, name...)
		}
	}
	return calls.Answer(into, shown)
}

func (m *Mirror) setXAttr(in *fuse.SetXAttrIn, name string, value []byte) fuse.Status {
	set := func(path string) error { return unix.Setxattr(path, name, value, int(in.Flags)) }
	return m.changeXAttr(&in.InHeader, set)
}

func (m *Mirror) removeXAttr(in *fuse.InHeader, name string) fuse.Status {
	remove := func(path string) error { return unix.Removexattr(path, name) }
	if name != fileCapabilities {
		return m.changeXAttr(in, remove)
	}
	// The kernel removes these before anybody's write, and has checked the rights of who else does.
	return m.changeXAttr(in, func(path string) (err error) {
		m.asSelf(func() { err = remove(path) })
		if errors.Is(err, unix.EPERM) && m.self.UID != 0 && in.Uid != 0 {
			return nil // the source does it on the write itself
		}
		return err
	})
}

func (m *Mirror) changeXAttr(in *fuse.InHeader, call func(path string) error) fuse.Status {
	defer m.acls.forget()
	return m.withNode(in, func(n *Node, fd int) error {
		err := m.as(in.Caller, func() error { return call(walker.ProcPath(fd)) })
		if err == nil {
			m.changed(n, false)
		}
		return err
	})
}
