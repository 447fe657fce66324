package mirror

import (
	"errors"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"dowsefs/walker"
)

// This file has the calls that an edit makes in real folders. The kernel knows only of the call in
// the result, so it has checked no rights in those, and its caches of them are left out of date.

// checkWay returns nil if the caller may list the folder of a path, and those down to it.
func (e edit) checkWay(path string) error {
	scope, err := e.layer.pathOf(e.scope)
	if err != nil {
		return err
	}
	folder, _ := walker.Split(walker.Join(scope, path))
	if err := e.layer.shares.await(e.who, folder); err != nil {
		return err
	}
	return e.layer.verdict(e.who, scope, entryKind{folder, true})
}

// change visits the place of a path, if the caller may change that name. It gives the header of a
// request to its folder.
func (e edit) change(path string, call func(in fuse.InHeader, at place, folderFD int) error) error {
	if err := e.checkWay(path); err != nil {
		return err
	}
	l := e.layer
	return l.goTo(e.folder, path, e.who, func(at place, folderFD int) error {
		if !l.isOwner(e.who) {
			if err := walker.CheckChange(folderFD, at.name, credentialsOf(e.who)); err != nil {
				return err
			}
		}
		defer l.server.InodeNotify(at.parent.id, attributesOnly, 0)
		return call(fuse.InHeader{NodeId: at.parent.id, Caller: e.who}, at, folderFD)
	})
}

// changeEntry is change for a name that may stand for an entry so far.
func (e edit) changeEntry(path string, call func(in fuse.InHeader, at place) error) error {
	return e.change(path, func(in fuse.InHeader, at place, folderFD int) error {
		// The mirror expects the lookup that the kernel makes before such a call.
		if n, err := e.layer.enter(at, folderFD, new(fuse.EntryOut)); err == nil {
			defer e.layer.Forget(n.id, 1)
		}
		defer e.layer.outdate(at)
		return call(in, at)
	})
}

// outdate has the kernel look a name up again. The wait is bounded, since a call that holds the
// kernel's lock on that folder may be waiting for the one on the result.
func (m *mirror) outdate(at place) {
	const patience = 250 * time.Millisecond
	m.mu.Lock()
	at.noteName(lostNode)
	m.dropName(at, lostNode)
	done := at.parent.names.lastDrop
	m.mu.Unlock()
	closesWithin(patience, done)
}

func (e edit) removeReal(path string) error {
	return e.changeEntry(path, func(in fuse.InHeader, at place) error {
		return failure(e.layer.mirror.Unlink(nil, &in, at.name))
	})
}

func (e edit) renameReal(from, to string, replaces bool) error {
	return e.changeEntry(from, func(in fuse.InHeader, old place) error {
		return e.changeEntry(to, func(target fuse.InHeader, at place) error {
			rename := func(flags uint32) error {
				request := fuse.RenameIn{InHeader: in, Newdir: target.NodeId, Flags: flags}
				return failure(e.layer.mirror.Rename(nil, &request, old.name, at.name))
			}
			if replaces {
				return rename(0)
			}
			err := rename(unix.RENAME_NOREPLACE)
			if errors.Is(err, unix.EINVAL) { // NFS lacks the flag, but the kernel has found the name free by then
				return rename(0)
			}
			return err
		})
	})
}

// createReal makes and opens a file that must not exist yet.
func (e edit) createReal(request fuse.CreateIn, path string, out *fuse.CreateOut) error {
	return e.change(path, func(in fuse.InHeader, at place, _ int) error {
		request.InHeader, request.Flags = in, request.Flags|unix.O_EXCL
		return failure(e.layer.mirror.Create(nil, &request, at.name, out))
	})
}

func (e edit) linkReal(n *node, path string, out *fuse.EntryOut) error {
	return e.change(path, func(in fuse.InHeader, at place, _ int) error {
		return failure(e.layer.mirror.Link(nil, &fuse.LinkIn{InHeader: in, Oldnodeid: n.id}, at.name, out))
	})
}
