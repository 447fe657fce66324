package slowshare

import "github.com/hanwen/go-fuse/v2/fuse"

// Kind is a kind of call.
type Kind string

// The kinds of calls.
const (
	Lookup  Kind = "lookup"
	Stat    Kind = "stat"
	Access  Kind = "access"
	Xattr   Kind = "xattr" // reading or listing attributes
	Open    Kind = "open"
	Read    Kind = "read" // a file's data, or a symlink's target
	OpenDir Kind = "opendir"
	List    Kind = "list"
	Close   Kind = "close" // of a file or a folder
	StatFS  Kind = "statfs"
	Write   Kind = "write"  // with flushing and syncing
	Change  Kind = "change" // of a name or an attribute
)

// link is the way from the kernel to the server, on which each call is a round trip.
type link struct {
	fuse.RawFileSystem
	share *Share
}

// abort is closed when the caller of a call is interrupted.
type abort = <-chan struct{}

// Statx is declined, and the kernel then asks no more. It would ask for each birth time, which a
// real share sends along with the other attributes.
func (link) Statx(abort, *fuse.StatxIn, *fuse.StatxOut) fuse.Status { return fuse.ENOSYS }

// CopyFileRange is declined, so that the kernel reads and writes.
func (link) CopyFileRange(abort, *fuse.CopyFileRangeIn) (uint32, fuse.Status) { return 0, fuse.ENOSYS }

func (l link) Release(a abort, in *fuse.ReleaseIn) {
	l.share.countClose()
	l.RawFileSystem.Release(a, in)
}

func (l link) ReleaseDir(in *fuse.ReleaseIn) {
	l.share.countClose()
	l.RawFileSystem.ReleaseDir(in)
}

// fetch is [Share.roundTrip] for a call that returns a value.
func fetch[T any](s *Share, kind Kind, serve func() (T, fuse.Status)) (value T, status fuse.Status) {
	status = s.roundTrip(kind, func() fuse.Status {
		value, status = serve()
		return status
	})
	return value, status
}

func (l link) Lookup(a abort, in *fuse.InHeader, name string, out *fuse.EntryOut) fuse.Status {
	return l.share.roundTrip(Lookup, func() fuse.Status { return l.RawFileSystem.Lookup(a, in, name, out) })
}

func (l link) GetAttr(a abort, in *fuse.GetAttrIn, out *fuse.AttrOut) fuse.Status {
	return l.share.roundTrip(Stat, func() fuse.Status { return l.RawFileSystem.GetAttr(a, in, out) })
}

func (l link) Access(a abort, in *fuse.AccessIn) fuse.Status {
	return l.share.roundTrip(Access, func() fuse.Status { return l.RawFileSystem.Access(a, in) })
}

func (l link) GetXAttr(a abort, in *fuse.InHeader, name string, into []byte) (uint32, fuse.Status) {
	return fetch(l.share, Xattr, func() (uint32, fuse.Status) { return l.RawFileSystem.GetXAttr(a, in, name, into) })
}

func (l link) ListXAttr(a abort, in *fuse.InHeader, into []byte) (uint32, fuse.Status) {
	return fetch(l.share, Xattr, func() (uint32, fuse.Status) { return l.RawFileSystem.ListXAttr(a, in, into) })
}

func (l link) Open(a abort, in *fuse.OpenIn, out *fuse.OpenOut) fuse.Status {
	return l.share.roundTrip(Open, func() fuse.Status { return l.RawFileSystem.Open(a, in, out) })
}

func (l link) Read(a abort, in *fuse.ReadIn, into []byte) (fuse.ReadResult, fuse.Status) {
	return fetch(l.share, Read, func() (fuse.ReadResult, fuse.Status) { return l.RawFileSystem.Read(a, in, into) })
}

func (l link) Readlink(a abort, in *fuse.InHeader) ([]byte, fuse.Status) {
	return fetch(l.share, Read, func() ([]byte, fuse.Status) { return l.RawFileSystem.Readlink(a, in) })
}

func (l link) Lseek(a abort, in *fuse.LseekIn, out *fuse.LseekOut) fuse.Status {
	return l.share.roundTrip(Read, func() fuse.Status { return l.RawFileSystem.Lseek(a, in, out) })
}

func (l link) OpenDir(a abort, in *fuse.OpenIn, out *fuse.OpenOut) fuse.Status {
	return l.share.roundTrip(OpenDir, func() fuse.Status { return l.RawFileSystem.OpenDir(a, in, out) })
}

func (l link) ReadDir(a abort, in *fuse.ReadIn, out *fuse.DirEntryList) fuse.Status {
	return l.share.roundTrip(List, func() fuse.Status { return l.RawFileSystem.ReadDir(a, in, out) })
}

func (l link) ReadDirPlus(a abort, in *fuse.ReadIn, out *fuse.DirEntryList) fuse.Status {
	return l.share.roundTrip(List, func() fuse.Status { return l.RawFileSystem.ReadDirPlus(a, in, out) })
}

func (l link) StatFs(a abort, in *fuse.InHeader, out *fuse.StatfsOut) fuse.Status {
	return l.share.roundTrip(StatFS, func() fuse.Status { return l.RawFileSystem.StatFs(a, in, out) })
}

func (l link) Write(a abort, in *fuse.WriteIn, data []byte) (uint32, fuse.Status) {
	return fetch(l.share, Write, func() (uint32, fuse.Status) { return l.RawFileSystem.Write(a, in, data) })
}

func (l link) Writev(a abort, in *fuse.WriteIn, data [][]byte) (uint32, fuse.Status) {
	return fetch(l.share, Write, func() (uint32, fuse.Status) { return l.RawFileSystem.Writev(a, in, data) })
}

func (l link) Fallocate(a abort, in *fuse.FallocateIn) fuse.Status {
	return l.share.roundTrip(Write, func() fuse.Status { return l.RawFileSystem.Fallocate(a, in) })
}

func (l link) Flush(a abort, in *fuse.FlushIn) fuse.Status {
	return l.share.roundTrip(Write, func() fuse.Status { return l.RawFileSystem.Flush(a, in) })
}

func (l link) Fsync(a abort, in *fuse.FsyncIn) fuse.Status {
	return l.share.roundTrip(Write, func() fuse.Status { return l.RawFileSystem.Fsync(a, in) })
}

func (l link) Create(a abort, in *fuse.CreateIn, name string, out *fuse.CreateOut) fuse.Status {
	return l.share.roundTrip(Change, func() fuse.Status { return l.RawFileSystem.Create(a, in, name, out) })
}

func (l link) Mknod(a abort, in *fuse.MknodIn, name string, out *fuse.EntryOut) fuse.Status {
	return l.share.roundTrip(Change, func() fuse.Status { return l.RawFileSystem.Mknod(a, in, name, out) })
}

func (l link) Mkdir(a abort, in *fuse.MkdirIn, name string, out *fuse.EntryOut) fuse.Status {
	return l.share.roundTrip(Change, func() fuse.Status { return l.RawFileSystem.Mkdir(a, in, name, out) })
}

func (l link) Symlink(a abort, in *fuse.InHeader, target, name string, out *fuse.EntryOut) fuse.Status {
	return l.share.roundTrip(Change, func() fuse.Status { return l.RawFileSystem.Symlink(a, in, target, name, out) })
}

func (l link) Link(a abort, in *fuse.LinkIn, name string, out *fuse.EntryOut) fuse.Status {
	return l.share.roundTrip(Change, func() fuse.Status { return l.RawFileSystem.Link(a, in, name, out) })
}

func (l link) Rename(a abort, in *fuse.RenameIn, from, to string) fuse.Status {
	return l.share.roundTrip(Change, func() fuse.Status { return l.RawFileSystem.Rename(a, in, from, to) })
}

func (l link) Unlink(a abort, in *fuse.InHeader, name string) fuse.Status {
	return l.share.roundTrip(Change, func() fuse.Status { return l.RawFileSystem.Unlink(a, in, name) })
}

func (l link) Rmdir(a abort, in *fuse.InHeader, name string) fuse.Status {
	return l.share.roundTrip(Change, func() fuse.Status { return l.RawFileSystem.Rmdir(a, in, name) })
}

func (l link) SetAttr(a abort, in *fuse.SetAttrIn, out *fuse.AttrOut) fuse.Status {
	return l.share.roundTrip(Change, func() fuse.Status { return l.RawFileSystem.SetAttr(a, in, out) })
}

func (l link) SetXAttr(a abort, in *fuse.SetXAttrIn, name string, value []byte) fuse.Status {
	return l.share.roundTrip(Change, func() fuse.Status { return l.RawFileSystem.SetXAttr(a, in, name, value) })
}

func (l link) RemoveXAttr(a abort, in *fuse.InHeader, name string) fuse.Status {
	return l.share.roundTrip(Change, func() fuse.Status { return l.RawFileSystem.RemoveXAttr(a, in, name) })
}
