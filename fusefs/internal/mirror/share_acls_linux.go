package mirror

import (
	"sync"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"dowsefs/fusefs/internal/calls"
	"dowsefs/walker"
)

// shareACLs keeps the access ACLs of entries on shares for up to CacheTime. ls -l asks for that of
// each hit. And the kernel, which never keeps that of a mount's top, asks for it in each path that
// another user walks.
type shareACLs struct {
	mu    sync.Mutex
	known map[inodeVersion]func() ([]byte, error)
}

type inodeVersion struct {
	InodeKey
	version
}

// of returns the ACL of what a descriptor stands for. The caller does not change it.
func (a *shareACLs) of(fd int, st *stat) ([]byte, error) {
	key := inodeVersion{st.key(), st.version()}
	a.mu.Lock()
	if a.known == nil {
		a.known = map[inodeVersion]func() ([]byte, error){}
		time.AfterFunc(CacheTime, a.forget)
	}
	read := a.known[key]
	if read == nil {
		read = sync.OnceValues(func() ([]byte, error) {
			const usualSize = 512
			value := make([]byte, usualSize)
			size, err := unix.Getxattr(walker.ProcPath(fd), accessACL, value)
			return value[:max(size, 0)], err
		})
		a.known[key] = read
	}
	a.mu.Unlock()
	return read()
}

// forget is also for each change of an attribute, since two within a tick of the server's clock leave
// the same times.
func (a *shareACLs) forget() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.known = nil
}

// getAccessACL keeps only the usual outcomes on a share, and asks afresh for all others.
func (m *Mirror) getAccessACL(in *fuse.InHeader, into []byte) (uint32, fuse.Status) {
	path, err := m.PathOf(m.Node(in.NodeId))
	if err != nil || !m.isOnShare(path) {
		return m.getXAttr(in, accessACL, into)
	}
	var acl []byte
	code := m.withNode(in, func(_ *Node, fd int) error {
		st, err := statAt(fd, "")
		if err == nil {
			acl, err = m.acls.of(fd, &st)
		}
		return err
	})
	switch code {
	case fuse.OK:
		return calls.Answer(into, acl)
	case fuse.ENOATTR, fuse.EINTR:
		return 0, code
	}
	return m.getXAttr(in, accessACL, into)
}
