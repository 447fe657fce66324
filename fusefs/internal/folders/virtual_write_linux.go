package folders

import (
	"syscall"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"dowsefs/fusefs/internal/calls"
	"dowsefs/fusefs/internal/mirror"
)

// A list of searches can be changed, and so can a result as far as an [edit] allows. Any other change
// to what is virtual gets EROFS from the mirror. Syncs and locks have nothing to do
// there, and succeed.

func takesChanges(s shape) bool {
	switch s.(type) {
	case listShape, forgetter, resultFolder:
		return true
	}
	return false
}

// shapeOf returns nil for a real node.
func (l *searchLayer) shapeOf(id uint64) shape {
	if !mirror.IsVirtual(id) {
		return nil
	}
	return l.virtual(id).shape
}

// changedVirtual moves the times of the made-up folders after an attempt to change one.
func (l *searchLayer) changedVirtual(outcome error) fuse.Status {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.advanceStamp()
	return calls.Status(outcome)
}

func (l *searchLayer) Mkdir(cancel <-chan struct{}, in *fuse.MkdirIn, name string, out *fuse.EntryOut) fuse.Status {
	list, isList := l.shapeOf(in.NodeId).(listShape)
	if !isList {
		return l.mirror.Mkdir(cancel, in, name, out)
	}
	if code := l.changedVirtual(list.resave(l, in.Caller, "", name)); !code.Ok() {
		return code
	}
	return l.Lookup(cancel, &in.InHeader, name, out)
}

func (l *searchLayer) Rmdir(cancel <-chan struct{}, in *fuse.InHeader, name string) fuse.Status {
	if list, isList := l.shapeOf(in.NodeId).(listShape); isList {
		return l.changedVirtual(list.resave(l, in.Caller, name, ""))
	}
	return l.mirror.Rmdir(cancel, in, name)
}

func (l *searchLayer) Rename(cancel <-chan struct{}, in *fuse.RenameIn, oldName, newName string) fuse.Status {
	list, isList := l.shapeOf(in.NodeId).(listShape)
	staysInside, isPlain := in.Newdir == in.NodeId, in.Flags&^unix.RENAME_NOREPLACE == 0
	switch {
	case !isPlain:
	case isList && staysInside:
		return l.changedVirtual(list.resave(l, in.Caller, oldName, newName))
	case list == searchesFolder{} && l.shapeOf(in.Newdir) == forgetter{}:
		return l.changedVirtual(list.resave(l, in.Caller, oldName, ""))
	case l.isResult(in.NodeId) && staysInside:
		return l.edit(&in.InHeader, func(e edit) error { return e.rename(oldName, newName, in.Flags == 0) })
	}
	return l.mirror.Rename(cancel, in, oldName, newName)
}

func (l *searchLayer) isResult(id uint64) bool {
	_, isResult := l.shapeOf(id).(resultFolder)
	return isResult
}

func (l *searchLayer) Create(cancel <-chan struct{}, in *fuse.CreateIn, name string, out *fuse.CreateOut) fuse.Status {
	if l.isResult(in.NodeId) {
		return l.edit(&in.InHeader, func(e edit) error { return e.create(*in, name, out) })
	}
	return l.mirror.Create(cancel, in, name, out)
}

func (l *searchLayer) Tmpfile(cancel <-chan struct{}, in *fuse.CreateIn, out *fuse.CreateOut) fuse.Status {
	if l.isResult(in.NodeId) {
		return l.edit(&in.InHeader, func(e edit) error { return e.createNameless(*in, out) })
	}
	return l.mirror.Tmpfile(cancel, in, out)
}

func (l *searchLayer) Symlink(
	cancel <-chan struct{}, in *fuse.InHeader, target, name string, out *fuse.EntryOut,
) fuse.Status {
	if l.isResult(in.NodeId) {
		return l.edit(in, func(e edit) error { return e.symlink(target, name, out) })
	}
	return l.mirror.Symlink(cancel, in, target, name, out)
}

func (l *searchLayer) Link(cancel <-chan struct{}, in *fuse.LinkIn, name string, out *fuse.EntryOut) fuse.Status {
	if l.isResult(in.NodeId) {
		return l.edit(&in.InHeader, func(e edit) error { return e.link(in.Oldnodeid, name, out) })
	}
	return l.mirror.Link(cancel, in, name, out)
}

func (l *searchLayer) Unlink(cancel <-chan struct{}, in *fuse.InHeader, name string) fuse.Status {
	if l.isResult(in.NodeId) {
		return l.edit(in, func(e edit) error { return e.unlink(name) })
	}
	return l.mirror.Unlink(cancel, in, name)
}

func (l *searchLayer) CopyFileRange(cancel <-chan struct{}, in *fuse.CopyFileRangeIn) (uint32, fuse.Status) {
	if mirror.IsVirtual(in.NodeId) {
		return 0, fuse.EXDEV // the kernel then copies by reading
	}
	return l.mirror.CopyFileRange(cancel, in)
}

func (l *searchLayer) Fsync(cancel <-chan struct{}, in *fuse.FsyncIn) fuse.Status {
	if mirror.IsVirtual(in.NodeId) {
		return fuse.OK
	}
	return l.mirror.Fsync(cancel, in)
}

func (l *searchLayer) FsyncDir(cancel <-chan struct{}, in *fuse.FsyncIn) fuse.Status {
	return l.Fsync(cancel, in)
}

func (l *searchLayer) GetLk(cancel <-chan struct{}, in *fuse.LkIn, out *fuse.LkOut) fuse.Status {
	if mirror.IsVirtual(in.NodeId) {
		out.Lk.Typ = syscall.F_UNLCK
		return fuse.OK
	}
	return l.mirror.GetLk(cancel, in, out)
}

func (l *searchLayer) SetLk(cancel <-chan struct{}, in *fuse.LkIn) fuse.Status {
	if mirror.IsVirtual(in.NodeId) {
		return fuse.OK
	}
	return l.mirror.SetLk(cancel, in)
}

func (l *searchLayer) SetLkw(cancel <-chan struct{}, in *fuse.LkIn) fuse.Status {
	if mirror.IsVirtual(in.NodeId) {
		return fuse.OK
	}
	return l.mirror.SetLkw(cancel, in)
}
