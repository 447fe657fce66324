package mirror

import (
	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"dowsefs/fusefs/internal/calls"
	"dowsefs/walker"
)

func (m *Mirror) Rename(_ <-chan struct{}, in *fuse.RenameIn, oldName, newName string) fuse.Status {
	defer m.dropRetracted()
	return m.changeName(&in.InHeader, oldName, func(from place, fromFD int) error {
		target := &fuse.InHeader{NodeId: in.Newdir, Caller: in.Caller}
		return calls.Failure(m.changeName(target, newName, func(to place, toFD int) error {
			return m.rename(in, from, fromFD, to, toFD)
		}))
	})
}

func (m *Mirror) rename(in *fuse.RenameIn, from place, fromFD int, to place, toFD int) error {
	release := m.claim(from, to)
	defer release()
	moved, err := m.shares.statEntry(fromFD, from.name)
	if err != nil {
		return err
	}
	replaced, err := m.shares.statEntry(toFD, to.name)
	replaces, exchange := err == nil, in.Flags&unix.RENAME_EXCHANGE != 0
	rename := func() error {
		return m.as(in.Caller, func() error { return unix.Renameat2(fromFD, from.name, toFD, to.name, uint(in.Flags)) })
	}
	if err := m.whenClear(rename, toFD, to, from); err != nil {
		return err
	}

	m.mu.Lock()
	defer m.mu.Unlock()
	fromPath, _ := from.path()
	toPath, _ := to.path()
	m.index.Changed(walker.Change{Path: toPath, From: fromPath, Inode: moved.Ino})
	n := m.knownAt(from, &moved)
	switch {
	case exchange:
		m.relocate(m.knownAt(to, &replaced), to, from)
		m.index.Changed(walker.Change{Path: fromPath, From: toPath, Inode: replaced.Ino})
	case replaces && replaced.key() != moved.key():
		m.part(to, &replaced)
		if inode := replaced.otherNames(); inode != 0 {
			m.index.Changed(walker.Change{Path: toPath, Inode: inode})
		}
	}
	m.relocate(n, from, to)
	return nil
}

// relocate follows a rename, as the kernel does in its own cache. It needs mu.
func (m *Mirror) relocate(n *Node, from, to place) {
	if n == nil || n.holds(to.parent) {
		// The kernel has moved another node than the source has.
		to.noteName(lostNode)
		m.dropName(to, lostNode)
		return
	}
	m.hits.retract(n)
	m.dropPlace(n, from)
	m.dropSpellings(n, from)
	m.addPlace(n, to)
	to.noteName(n.id)
}
