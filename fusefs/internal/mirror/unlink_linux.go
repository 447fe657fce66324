package mirror

import (
	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"dowsefs/walker"
)

func (m *Mirror) Unlink(_ <-chan struct{}, in *fuse.InHeader, name string) fuse.Status {
	return m.remove(in, name, 0)
}

func (m *Mirror) Rmdir(_ <-chan struct{}, in *fuse.InHeader, name string) fuse.Status {
	return m.remove(in, name, unix.AT_REMOVEDIR)
}

func (m *Mirror) remove(in *fuse.InHeader, name string, flags int) fuse.Status {
	defer m.dropRetracted()
	return m.changeName(in, name, func(at place, folderFD int) error {
		release := m.claim(at)
		defer release()
		st, _ := m.shares.statEntry(folderFD, name)
		unlink := func() error { return m.as(in.Caller, func() error { return unix.Unlinkat(folderFD, name, flags) }) }
		if err := m.whenClear(unlink, folderFD, at); err != nil {
			return err
		}
		m.mu.Lock()
		defer m.mu.Unlock()
		path, _ := at.path()
		m.part(at, &st)
		at.forgetName()
		m.index.Changed(walker.Change{Path: path, Inode: st.otherNames()})
		return nil
	})
}

// part notes that an entry has lost a name. It needs mu.
func (m *Mirror) part(at place, st *stat) {
	n := m.knownAt(at, st)
	if n == nil {
		return
	}
	m.hits.retract(n)
	m.dropPlace(n, at)
	hadSpellings := m.dropSpellings(n, at)
	if st.otherNames() != 0 {
		return
	}
	m.dropKey(n)
	if !hadSpellings { // or a stat of those would find it, until the kernel has dropped them
		last := *st
		last.Nlink, n.parting = 0, &last
	}
}

// dropSpellings is for a node that has lost a name. Where case is ignored, the kernel may have
// that name in other spellings too. It needs mu.
func (m *Mirror) dropSpellings(n *Node, lost place) (found bool) {
	for _, at := range n.places {
		if at.isSpelledLike(lost) {
			m.dropName(at, n.id)
			found = true
		}
	}
	return found
}
