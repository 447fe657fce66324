package mirror

import (
	"sync"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"dowsefs/walker"
)

// shareACLs keeps the access ACLs of entries on shares for up to cacheTime. ls -l asks for that of
// each hit. And the kernel, which never keeps that of a mount's top, asks for it in each path that
// another user walks.
type shareACLs struct {
	mu    sync.Mutex
	known map[inodeVersion]func() ([]byte, error)
}

type inodeVersion struct {
	inodeKey
	version
}

// of returns the ACL of what a descriptor stands for. The caller does not change it.
func (a *shareACLs) of(fd int, st *stat) ([]byte, error) {
	key := inodeVersion{st.key(), st.version()}
	a.mu.Lock()
	if a.known == nil {
		a.known = map[inodeVersion]func() ([]byte, error){}
		time.AfterFunc(cacheTime, a.forget)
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

// realACL answers for the access ACL of a node of the source. All but the usual outcomes on a
// share are left to the mirror.
func (l *searchLayer) realACL(cancel <-chan struct{}, in *fuse.InHeader, into []byte) (uint32, fuse.Status) {
	path, err := l.pathOf(l.node(in.NodeId))
	if err != nil || !l.isOnShare(path) {
		return l.mirror.GetXAttr(cancel, in, accessACL, into)
	}
	var acl []byte
	code := l.withNode(in, func(_ *node, fd int) error {
		st, err := statAt(fd, "")
		if err == nil {
			acl, err = l.acls.of(fd, &st)
		}
		return err
	})
	switch code {
	case fuse.OK:
		return answer(into, acl)
	case fuse.ENOATTR, fuse.EINTR:
		return 0, code
	}
	return l.mirror.GetXAttr(cancel, in, accessACL, into)
}
