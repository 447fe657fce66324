package fusefs

import (
	"syscall"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

// Nothing virtual but the list in @saved can be changed, so that no command on a result
// folder ever touches an original: any other change gets EROFS from the mirror's awaitNode.
// Syncs and locks have nothing to do there, and succeed.

func (l *searchLayer) Mkdir(cancel <-chan struct{}, in *fuse.MkdirIn, name string, out *fuse.EntryOut) fuse.Status {
	if l.isSaved(in.NodeId) {
		if code := l.resave(in.Caller, "", name); !code.Ok() {
			return code
		}
		return l.Lookup(cancel, &in.InHeader, name, out)
	}
	return l.mirror.Mkdir(cancel, in, name, out)
}

func (l *searchLayer) Rmdir(cancel <-chan struct{}, in *fuse.InHeader, name string) fuse.Status {
	if l.isSaved(in.NodeId) {
		return l.resave(in.Caller, name, "")
	}
	return l.mirror.Rmdir(cancel, in, name)
}

func (l *searchLayer) Rename(cancel <-chan struct{}, in *fuse.RenameIn, oldName, newName string) fuse.Status {
	if l.isSaved(in.NodeId) && in.Newdir == in.NodeId && in.Flags&^unix.RENAME_NOREPLACE == 0 {
		return l.resave(in.Caller, oldName, newName)
	}
	return l.mirror.Rename(cancel, in, oldName, newName)
}

func (l *searchLayer) CopyFileRange(cancel <-chan struct{}, in *fuse.CopyFileRangeIn) (uint32, fuse.Status) {
	if isVirtual(in.NodeId) {
		return 0, fuse.EXDEV // the kernel then copies by reading
	}
	return l.mirror.CopyFileRange(cancel, in)
}

func (l *searchLayer) Fsync(cancel <-chan struct{}, in *fuse.FsyncIn) fuse.Status {
	if isVirtual(in.NodeId) {
		return fuse.OK
	}
	return l.mirror.Fsync(cancel, in)
}

func (l *searchLayer) FsyncDir(cancel <-chan struct{}, in *fuse.FsyncIn) fuse.Status {
	return l.Fsync(cancel, in)
}

func (l *searchLayer) GetLk(cancel <-chan struct{}, in *fuse.LkIn, out *fuse.LkOut) fuse.Status {
	if isVirtual(in.NodeId) {
		out.Lk.Typ = syscall.F_UNLCK
		return fuse.OK
	}
	return l.mirror.GetLk(cancel, in, out)
}

func (l *searchLayer) SetLk(cancel <-chan struct{}, in *fuse.LkIn) fuse.Status {
	if isVirtual(in.NodeId) {
		return fuse.OK
	}
	return l.mirror.SetLk(cancel, in)
}

func (l *searchLayer) SetLkw(cancel <-chan struct{}, in *fuse.LkIn) fuse.Status {
	if isVirtual(in.NodeId) {
		return fuse.OK
	}
	return l.mirror.SetLkw(cancel, in)
}
