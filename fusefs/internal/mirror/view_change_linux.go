package mirror

import (
	"crypto/rand"
	"errors"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"dowsefs/fusefs/internal/calls"
	"dowsefs/walker"
)

// This file has the changes that a view makes in real folders. The kernel knows only of the call in
// the result, so it has checked no rights in those, and its caches of them are left out of date.

// checkWay returns nil if the caller may list the folder of a path, and those down to it.
func (v View) checkWay(path string) error {
	scope, err := v.m.PathOf(v.scope)
	if err != nil {
		return err
	}
	folder, _ := walker.Split(walker.Join(scope, path))
	if err := v.m.shares.await(v.who, folder); err != nil {
		return err
	}
	return v.m.verdict(v.who, scope, entryKind{folder, true})
}

// change visits the place of a path, if the caller may change that name. It gives the header of a
// request to its folder.
func (v View) change(path string, call func(in fuse.InHeader, at place, folderFD int) error) error {
	if err := v.checkWay(path); err != nil {
		return err
	}
	return v.goTo(path, func(at place, folderFD int) error {
		if !v.m.IsOwner(v.who) {
			if err := walker.CheckChange(folderFD, at.name, calls.CredentialsOf(v.who)); err != nil {
				return err
			}
		}
		defer v.m.server.InodeNotify(at.parent.id, attributesOnly, 0)
		return call(fuse.InHeader{NodeId: at.parent.id, Caller: v.who}, at, folderFD)
	})
}

// changeEntry is change for a name that may stand for an entry so far.
func (v View) changeEntry(path string, call func(in fuse.InHeader, at place) error) error {
	return v.change(path, func(in fuse.InHeader, at place, folderFD int) error {
		// The mirror expects the lookup that the kernel makes before such a call.
		if n, err := v.m.enter(at, folderFD, new(fuse.EntryOut)); err == nil {
			defer v.m.Forget(n.id, 1)
		}
		defer v.m.outdate(at)
		return call(in, at)
	})
}

// outdate has the kernel look a name up again. The wait is bounded, since a call that holds the
// kernel's lock on that folder may be waiting for the one on the result.
func (m *Mirror) outdate(at place) {
	const patience = 250 * time.Millisecond
	m.mu.Lock()
	at.noteName(lostNode)
	m.dropName(at, lostNode)
	done := at.parent.names.lastDrop
	m.mu.Unlock()
	calls.ClosesWithin(patience, done)
}

// Remove removes the name of a file.
func (v View) Remove(path string) error {
	return v.changeEntry(path, func(in fuse.InHeader, at place) error {
		return calls.Failure(v.m.Unlink(nil, &in, at.name))
	})
}

// Rename gives EEXIST for a name that is taken, unless it replaces.
func (v View) Rename(from, to string, replaces bool) error {
	return v.changeEntry(from, func(in fuse.InHeader, old place) error {
		return v.changeEntry(to, func(target fuse.InHeader, at place) error {
			rename := func(flags uint32) error {
				request := fuse.RenameIn{InHeader: in, Newdir: target.NodeId, Flags: flags}
				return calls.Failure(v.m.Rename(nil, &request, old.name, at.name))
			}
			if replaces {
				return rename(0)
			}
			err := rename(unix.RENAME_NOREPLACE)
			if errors.Is(err, unix.EINVAL) {
				return v.withPlaceholder(to, func() error { return rename(0) })
			}
			return err
		})
	})
}

// withPlaceholder takes a free name with an empty file, for a rename to replace. NFS lacks RENAME_NOREPLACE,
// and its client may remember a name as free that another has taken.
func (v View) withPlaceholder(path string, rename func() error) error {
	return v.goTo(path, func(at place, folderFD int) error {
		err := v.m.as(v.who, func() error {
			fd, err := unix.Openat(folderFD, at.name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, 0o400)
			if err != nil {
				return err
			}
			return unix.Close(fd)
		})
		if err != nil {
			return err
		}
		if err = rename(); err == nil {
			return nil
		}
		// A rename whose answer was lost may have worked, and then the name is the file's.
		if st, statErr := statAt(folderFD, at.name); statErr == nil && st.Size == 0 && st.Mode == unix.S_IFREG|0o400 {
			_ = v.m.as(v.who, func() error { return unix.Unlinkat(folderFD, at.name, 0) })
		}
		return err
	})
}

// Create makes and opens a file that must not exist yet.
func (v View) Create(request fuse.CreateIn, path string, out *fuse.CreateOut) error {
	return v.change(path, func(in fuse.InHeader, at place, _ int) error {
		request.InHeader, request.Flags = in, request.Flags|unix.O_EXCL
		return calls.Failure(v.m.Create(nil, &request, at.name, out))
	})
}

// CreateMade is Create for a made file, whose node it holds until [Mirror.ReleaseMade]. One whose folder
// is a guess is its owner's alone until [View.Deliver] is sure.
func (v View) CreateMade(request fuse.CreateIn, path string, isGuess bool, out *fuse.CreateOut) (*Node, error) {
	rights := newMadeRights(&request, calls.ProcessOf(v.who), isGuess)
	if err := v.Create(request, path, out); err != nil {
		return nil, err
	}
	return v.m.holdMade(out.NodeId, rights), nil
}

// CreateNameless is CreateMade for O_TMPFILE, in the folder of a hit that is a guess. It also returns a
// free path there, to which the file can be linked.
func (v View) CreateNameless(request fuse.CreateIn, hit string, out *fuse.CreateOut) (*Node, string, error) {
	spare := spareBeside(hit)
	rights := newMadeRights(&request, calls.ProcessOf(v.who), true)
	err := v.change(spare, func(in fuse.InHeader, _ place, _ int) error {
		request.InHeader = in
		return calls.Failure(v.m.Tmpfile(nil, &request, out))
	})
	if err != nil {
		return nil, "", err
	}
	return v.m.holdMade(out.NodeId, rights), spare, nil
}

// Symlink makes one, and holds its node until [Mirror.ReleaseMade].
func (v View) Symlink(target, path string, out *fuse.EntryOut) (*Node, error) {
	err := v.change(path, func(in fuse.InHeader, at place, _ int) error {
		return calls.Failure(v.m.Symlink(nil, &in, target, at.name, out))
	})
	if err != nil {
		return nil, err
	}
	return v.m.holdMade(out.NodeId, nil), nil
}

// Link gives a node one more name.
func (v View) Link(n *Node, path string, out *fuse.EntryOut) error {
	return v.change(path, func(in fuse.InHeader, at place, _ int) error {
		return calls.Failure(v.m.Link(nil, &fuse.LinkIn{InHeader: in, Oldnodeid: n.id}, at.name, out))
	})
}

// MayMakeBeside reports whether the caller may make a file in the folder of a path.
func (v View) MayMakeBeside(path string) bool {
	err := v.change(spareBeside(path), func(_ fuse.InHeader, _ place, folderFD int) error {
		return v.m.as(v.who, func() error { return unix.Faccessat2(folderFD, ".", unix.W_OK, unix.AT_EACCESS) })
	})
	return err == nil
}

// spareBeside returns a path that nothing has, for a file on its way to another.
func spareBeside(path string) string {
	folder, _ := walker.Split(path)
	return walker.Join(folder, ".dowsefs-"+rand.Text())
}
