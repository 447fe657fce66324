package folders

import (
	"errors"
	"io"
	"syscall"

	"github.com/hanwen/go-fuse/v2/fuse"

	"dowsefs/fusefs/internal/calls"
	"dowsefs/fusefs/internal/mirror"
	"dowsefs/internal/posixacl"
)

func (l *searchLayer) Lookup(cancel <-chan struct{}, in *fuse.InHeader, name string, out *fuse.EntryOut) fuse.Status {
	if mirror.IsVirtual(in.NodeId) {
		v := l.virtual(in.NodeId)
		folder, ok := v.shape.(folderShape)
		if !ok {
			return fuse.ENOTDIR
		}
		lookUp := func() error { return folder.lookup(l, v, in.Caller, name, out) }
		return calls.Status(l.mirror.HoldOnRetry(in.Caller, out, lookUp))
	}
	code := l.mirror.Lookup(cancel, in, name, out)
	var s shape
	switch {
	case code == fuse.ENOENT && name == l.options.SearchDir:
		s = searchFolder{}
	case code == fuse.ENOENT && in.NodeId == fuse.FUSE_ROOT_ID && name == l.options.SearchesFolder:
		s = searchesFolder{}
	case code == fuse.Status(mirror.ErrOwnMount):
		s = emptyFolder{}
	default:
		return code
	}
	out.SetEntryTimeout(mirror.CacheTime)
	scope := l.mirror.Node(in.NodeId)
	parent := &virtual{id: scope.ID(), number: scope.Number(), scope: scope}
	return calls.Status(l.offer(parent, name, s, in.Caller, out))
}

func (l *searchLayer) GetAttr(cancel <-chan struct{}, in *fuse.GetAttrIn, out *fuse.AttrOut) fuse.Status {
	if !mirror.IsVirtual(in.NodeId) {
		return l.mirror.GetAttr(cancel, in, out)
	}
	attr, err := l.attrOf(l.virtual(in.NodeId), in.Caller)
	out.Attr = attr
	return calls.Status(err)
}

func (l *searchLayer) Statx(cancel <-chan struct{}, in *fuse.StatxIn, out *fuse.StatxOut) fuse.Status {
	if !mirror.IsVirtual(in.NodeId) {
		return l.mirror.Statx(cancel, in, out)
	}
	attr, err := l.attrOf(l.virtual(in.NodeId), in.Caller)
	out.Statx = calls.StatxOf(attr)
	return calls.Status(err)
}

func (l *searchLayer) Access(cancel <-chan struct{}, in *fuse.AccessIn) fuse.Status {
	if !mirror.IsVirtual(in.NodeId) {
		return l.mirror.Access(cancel, in)
	}
	s := l.virtual(in.NodeId).shape
	_, isFile := s.(fileShape)
	switch {
	case in.Mask&fuse.W_OK != 0 && !takesChanges(s):
		return fuse.EROFS
	case in.Mask&fuse.X_OK != 0 && isFile:
		return fuse.EACCES
	}
	return fuse.OK
}

func (l *searchLayer) StatFs(cancel <-chan struct{}, in *fuse.InHeader, out *fuse.StatfsOut) fuse.Status {
	if mirror.IsVirtual(in.NodeId) {
		in = &fuse.InHeader{NodeId: fuse.FUSE_ROOT_ID, Caller: in.Caller}
	}
	return l.mirror.StatFs(cancel, in, out)
}

func (l *searchLayer) Readlink(cancel <-chan struct{}, in *fuse.InHeader) ([]byte, fuse.Status) {
	if !mirror.IsVirtual(in.NodeId) {
		return l.mirror.Readlink(cancel, in)
	}
	link, ok := l.virtual(in.NodeId).shape.(symlink)
	switch {
	case !ok:
		return nil, fuse.EINVAL
	case len(link.target) >= syscall.PathMax:
		return nil, fuse.Status(syscall.ENAMETOOLONG)
	}
	return []byte(link.target), fuse.OK
}

func (l *searchLayer) GetXAttr(
	cancel <-chan struct{}, in *fuse.InHeader, name string, into []byte,
) (uint32, fuse.Status) {
	switch {
	case !l.options.AllowOther && !l.mirror.IsOwner(in.Caller):
		// The kernel keeps others out of a private mount, except for this call.
		return 0, fuse.EACCES
	case !mirror.IsVirtual(in.NodeId):
		return l.mirror.GetXAttr(cancel, in, name, into)
	case name == mirror.PlaceAttribute:
		return 0, fuse.Status(mirror.ErrVirtual)
	case name == posixacl.Access && l.options.AllowOther:
		return l.virtualACL(l.virtual(in.NodeId), in.Caller, into)
	}
	return 0, fuse.ENOATTR
}

func (l *searchLayer) ListXAttr(cancel <-chan struct{}, in *fuse.InHeader, into []byte) (uint32, fuse.Status) {
	if !mirror.IsVirtual(in.NodeId) {
		return l.mirror.ListXAttr(cancel, in, into)
	}
	return 0, fuse.OK
}

func (l *searchLayer) Open(cancel <-chan struct{}, in *fuse.OpenIn, out *fuse.OpenOut) fuse.Status {
	if !mirror.IsVirtual(in.NodeId) {
		code := l.mirror.Open(cancel, in, out)
		if code.Ok() {
			l.noteUse(in.Caller, in.NodeId, in.Flags, out.Fh)
		}
		return code
	}
	if in.Flags&syscall.O_ACCMODE != syscall.O_RDONLY {
		return fuse.EROFS
	}
	v, handle := l.virtual(in.NodeId), &virtualHandle{}
	if file, isFile := v.shape.(fileShape); isFile {
		var err error
		handle.content, err = file.open(l, v, in.Caller)
		if err != nil {
			return calls.Status(err)
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.lastID++
	out.Fh, l.opened[l.lastID] = l.lastID, handle
	return fuse.OK
}

func (l *searchLayer) OpenDir(cancel <-chan struct{}, in *fuse.OpenIn, out *fuse.OpenOut) fuse.Status {
	return l.Open(cancel, in, out)
}

func (l *searchLayer) virtualHandle(id uint64) *virtualHandle {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.opened[id]
}

func (l *searchLayer) Read(cancel <-chan struct{}, in *fuse.ReadIn, buffer []byte) (fuse.ReadResult, fuse.Status) {
	if !mirror.IsVirtual(in.NodeId) {
		return l.mirror.Read(cancel, in, buffer)
	}
	n, err := l.virtualHandle(in.Fh).content.ReadAt(buffer[:min(int(in.Size), len(buffer))], int64(in.Offset))
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, calls.Status(err)
	}
	return fuse.ReadResultData(buffer[:n]), fuse.OK
}

func (l *searchLayer) Lseek(cancel <-chan struct{}, in *fuse.LseekIn, out *fuse.LseekOut) fuse.Status {
	if !mirror.IsVirtual(in.NodeId) {
		return l.mirror.Lseek(cancel, in, out)
	}
	const seekHole = 4
	h := l.virtualHandle(in.Fh)
	h.mu.Lock()
	defer h.mu.Unlock()
	end, err := h.content.Seek(0, io.SeekEnd)
	if err != nil {
		return calls.Status(err)
	}
	size := uint64(end)
	out.Offset = in.Offset
	if in.Offset >= size {
		return fuse.Status(syscall.ENXIO)
	}
	if in.Whence == seekHole {
		out.Offset = size
	}
	return fuse.OK
}

func (l *searchLayer) ReadDir(cancel <-chan struct{}, in *fuse.ReadIn, out *fuse.DirEntryList) fuse.Status {
	if !mirror.IsVirtual(in.NodeId) {
		return l.mirror.ReadDir(cancel, in, out)
	}
	return l.list(in, out.AddDirEntry)
}

// ReadDirPlus gives attributes only of the files in a private mount's results, as
// nothing else could be cached.
func (l *searchLayer) ReadDirPlus(cancel <-chan struct{}, in *fuse.ReadIn, out *fuse.DirEntryList) fuse.Status {
	if !mirror.IsVirtual(in.NodeId) {
		return l.mirror.ReadDirPlus(cancel, in, out)
	}
	v := l.virtual(in.NodeId)
	result, isResult := v.shape.(resultFolder)
	return l.list(in, func(e fuse.DirEntry) bool {
		entry := out.AddDirLookupEntry(e)
		if entry != nil && isResult && !l.options.AllowOther && e.Mode == syscall.S_IFREG && e.Name != incompleteFile {
			result.prefetch(l, v, in.Caller, e.Name, entry)
		}
		return entry != nil
	})
}

// list takes the entries when a listing starts, not on open, which many programs
// do only to ask for attributes.
func (l *searchLayer) list(in *fuse.ReadIn, add func(fuse.DirEntry) bool) fuse.Status {
	v, h := l.virtual(in.NodeId), l.virtualHandle(in.Fh)
	folder, ok := v.shape.(folderShape)
	if !ok {
		return fuse.ENOTDIR
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if in.Offset == 0 || h.entries == nil {
		entries, err := folder.list(l, v, in.Caller)
		if err != nil {
			return calls.Status(err)
		}
		dots := []fuse.DirEntry{
			{Name: ".", Mode: syscall.S_IFDIR, Ino: v.number},
			{Name: "..", Mode: syscall.S_IFDIR, Ino: v.parent.number},
		}
		h.entries = append(dots, entries...)
	}
	for _, e := range h.entries[min(in.Offset, uint64(len(h.entries))):] {
		if e.Ino == 0 {
			e.Ino = mirror.MadeUpNumber(v.number, e.Name)
		}
		if !add(e) {
			break
		}
	}
	return fuse.OK
}

func (l *searchLayer) Flush(cancel <-chan struct{}, in *fuse.FlushIn) fuse.Status {
	if !mirror.IsVirtual(in.NodeId) {
		return l.mirror.Flush(cancel, in)
	}
	return fuse.OK
}

func (l *searchLayer) Release(cancel <-chan struct{}, in *fuse.ReleaseIn) {
	if !mirror.IsVirtual(in.NodeId) {
		l.openFiles.end(in.Fh)
		l.forgetNameless(in.NodeId, in.Fh)
		l.mirror.Release(cancel, in)
		return
	}
	l.closeVirtual(in.Fh)
}

func (l *searchLayer) closeVirtual(handleID uint64) {
	l.mu.Lock()
	h := l.opened[handleID]
	delete(l.opened, handleID)
	l.mu.Unlock()
	if h != nil && h.content != nil {
		_ = h.content.Close()
	}
}

func (l *searchLayer) ReleaseDir(in *fuse.ReleaseIn) { l.Release(nil, in) }
