package fusefs

import (
	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"dowsefs/walker"
)

func (m *mirror) Unlink(_ <-chan struct{}, in *fuse.InHeader, name string) fuse.Status {
	return m.remove(in, name, 0)
}

func (m *mirror) Rmdir(_ <-chan struct{}, in *fuse.InHeader, name string) fuse.Status {
	return m.remove(in, name, unix.AT_REMOVEDIR)
}

func (m *mirror) remove(in *fuse.InHeader, name string, flags int) fuse.Status {
	defer m.dropRetracted()
	return m.changeName(in, name, func(at place, folderFD int) error {
		release := m.claim(at)
		defer release()
		st, _ := m.shares.statEntry(folderFD, name)
		if err := m.as(in.Caller, func() error { return unix.Unlinkat(folderFD, name, flags) }); err != nil {
			return err
		}
		m.mu.Lock()
		defer m.mu.Unlock()
		path, _ := at.path()
		at.forgetName()
		m.part(at, &st)
		m.index.Changed(walker.Change{Path: path, Inode: st.otherNames()})
		return nil
	})
}

// part notes that an entry has lost a name, and returns its node if the kernel
// has one. It needs mu.
func (m *mirror) part(at place, st *stat) *node {
	n := m.known(st)
	if n == nil {
		return nil
	}
	m.hits.retract(n)
	m.dropPlace(n, at)
	if st.otherNames() == 0 {
		last := *st
		last.Nlink, n.parting = 0, &last
		delete(m.inodes, n.key)
	}
	return n
}
