package fusefs

import (
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"dowsefs/walker"
)

func (m *mirror) Rename(_ <-chan struct{}, in *fuse.RenameIn, oldName, newName string) fuse.Status {
	defer m.dropRetracted()
	return m.changeName(&in.InHeader, oldName, func(from place, fromFD int) error {
		target := &fuse.InHeader{NodeId: in.Newdir, Caller: in.Caller}
		code := m.changeName(target, newName, func(to place, toFD int) error {
			return m.rename(in, from, fromFD, to, toFD)
		})
		if !code.Ok() {
			return unix.Errno(code)
		}
		return nil
	})
}

func (m *mirror) rename(in *fuse.RenameIn, from place, fromFD int, to place, toFD int) error {
	release := m.claim(from, to)
	defer release()
	moved, err := m.shares.statEntry(fromFD, from.name)
	if err != nil {
		return err
	}
	replaced, err := m.shares.statEntry(toFD, to.name)
	replaces, exchange := err == nil, in.Flags&unix.RENAME_EXCHANGE != 0
	pin := -1
	if replaces && !exchange && replaced.kind() != unix.S_IFDIR && to.parent.volume.local {
		pin, _ = unix.Openat(toFD, to.name, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	}
	defer func() {
		if pin >= 0 {
			_ = unix.Close(pin)
		}
	}()
	err = m.as(in.Caller, func() error { return unix.Renameat2(fromFD, from.name, toFD, to.name, uint(in.Flags)) })
	if err != nil {
		return err
	}

	m.mu.Lock()
	defer m.mu.Unlock()
	fromPath, _ := from.path()
	toPath, _ := to.path()
	m.index.Changed(walker.Change{Path: toPath, From: fromPath, Inode: moved.Ino})
	switch {
	case exchange:
		m.relocate(&replaced, to, from)
		m.index.Changed(walker.Change{Path: fromPath, From: toPath, Inode: replaced.Ino})
	case replaces && replaced.key() != moved.key():
		n := m.part(to, &replaced)
		if n != nil && pin >= 0 && len(n.places) == 0 {
			m.pinFor(n, pin)
			pin = -1
		}
		if inode := replaced.otherNames(); inode != 0 {
			m.index.Changed(walker.Change{Path: toPath, Inode: inode})
		}
	}
	m.relocate(&moved, from, to)
	return nil
}

// relocate follows a rename, as the kernel does in its own cache. It needs mu.
func (m *mirror) relocate(st *stat, from, to place) {
	n := m.known(st)
	if n == nil || n.holds(to.parent) {
		// The kernel has moved another node than the source has.
		to.noteName(lostNode)
		m.dropName(to, lostNode)
		return
	}
	m.hits.retract(n)
	m.dropPlace(n, from)
	m.addPlace(n, to)
	to.noteName(n.id)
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
