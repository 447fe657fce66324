package fusefs

import (
	"syscall"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

// Nothing virtual but the list in @saved can be changed, so that no command on a
// result folder ever touches an original. Syncs and locks have nothing to do there, and succeed.

func (l *searchLayer) SetAttr(cancel <-chan struct{}, in *fuse.SetAttrIn, out *fuse.AttrOut) fuse.Status {
	if isVirtual(in.NodeId) {
		return fuse.EROFS
	}
	return l.mirror.SetAttr(cancel, in, out)
}

func (l *searchLayer) SetXAttr(cancel <-chan struct{}, in *fuse.SetXAttrIn, name string, value []byte) fuse.Status {
	if isVirtual(in.NodeId) {
		return fuse.EROFS
	}
	return l.mirror.SetXAttr(cancel, in, name, value)
}

func (l *searchLayer) RemoveXAttr(cancel <-chan struct{}, in *fuse.InHeader, name string) fuse.Status {
	if isVirtual(in.NodeId) {
		return fuse.EROFS
	}
	return l.mirror.RemoveXAttr(cancel, in, name)
}

func (l *searchLayer) Create(cancel <-chan struct{}, in *fuse.CreateIn, name string, out *fuse.CreateOut) fuse.Status {
	if l.isFixed(in.NodeId, name) {
		return fuse.EROFS
	}
	return l.mirror.Create(cancel, in, name, out)
}

func (l *searchLayer) Tmpfile(cancel <-chan struct{}, in *fuse.CreateIn, out *fuse.CreateOut) fuse.Status {
	if isVirtual(in.NodeId) {
		return fuse.EROFS
	}
	return l.mirror.Tmpfile(cancel, in, out)
}

func (l *searchLayer) Mkdir(cancel <-chan struct{}, in *fuse.MkdirIn, name string, out *fuse.EntryOut) fuse.Status {
	if l.isSaved(in.NodeId) {
		if code := l.resave(in.Caller, "", name); !code.Ok() {
			return code
		}
		return l.Lookup(cancel, &in.InHeader, name, out)
	}
	if l.isFixed(in.NodeId, name) {
		return fuse.EROFS
	}
	return l.mirror.Mkdir(cancel, in, name, out)
}

func (l *searchLayer) Mknod(cancel <-chan struct{}, in *fuse.MknodIn, name string, out *fuse.EntryOut) fuse.Status {
	if l.isFixed(in.NodeId, name) {
		return fuse.EROFS
	}
	return l.mirror.Mknod(cancel, in, name, out)
}

func (l *searchLayer) Symlink(cancel <-chan struct{}, in *fuse.InHeader, target, name string, out *fuse.EntryOut) fuse.Status {
	if l.isFixed(in.NodeId, name) {
		return fuse.EROFS
	}
	return l.mirror.Symlink(cancel, in, target, name, out)
}

func (l *searchLayer) Link(cancel <-chan struct{}, in *fuse.LinkIn, name string, out *fuse.EntryOut) fuse.Status {
	if l.isFixed(in.NodeId, name) || isVirtual(in.Oldnodeid) {
		return fuse.EROFS
	}
	return l.mirror.Link(cancel, in, name, out)
}

func (l *searchLayer) Unlink(cancel <-chan struct{}, in *fuse.InHeader, name string) fuse.Status {
	if l.isFixed(in.NodeId, name) {
		return fuse.EROFS
	}
	return l.mirror.Unlink(cancel, in, name)
}

func (l *searchLayer) Rmdir(cancel <-chan struct{}, in *fuse.InHeader, name string) fuse.Status {
	if l.isSaved(in.NodeId) {
		return l.resave(in.Caller, name, "")
	}
	if l.isFixed(in.NodeId, name) {
		return fuse.EROFS
	}
	return l.mirror.Rmdir(cancel, in, name)
}

func (l *searchLayer) Rename(cancel <-chan struct{}, in *fuse.RenameIn, oldName, newName string) fuse.Status {
	if l.isSaved(in.NodeId) && in.Newdir == in.NodeId && in.Flags&^unix.RENAME_NOREPLACE == 0 {
		return l.resave(in.Caller, oldName, newName)
	}
	if l.isFixed(in.NodeId, oldName) || l.isFixed(in.Newdir, newName) {
		return fuse.EROFS
	}
	return l.mirror.Rename(cancel, in, oldName, newName)
}

// isFixed reports whether a name lies in a virtual folder, or is the search
// folder's with no real entry under it.
func (l *searchLayer) isFixed(folder uint64, name string) bool {
	if isVirtual(folder) || name != l.options.SearchDir {
		return isVirtual(folder)
	}
	h, err := l.reachByName(l.node(folder))
	defer h.close()
	if err == nil {
		_, err = statAt(h.fd, name)
	}
	return status(err) == fuse.ENOENT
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
