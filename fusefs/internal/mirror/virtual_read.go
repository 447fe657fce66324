package mirror

import (
	"errors"
	"io"
	"syscall"

	"github.com/hanwen/go-fuse/v2/fuse"
)

func (l *searchLayer) Lookup(cancel <-chan struct{}, in *fuse.InHeader, name string, out *fuse.EntryOut) fuse.Status {
	if isVirtual(in.NodeId) {
		v := l.virtual(in.NodeId)
		folder, ok := v.shape.(folderShape)
		if !ok {
			return fuse.ENOTDIR
		}
		lookUp := func() error { return folder.lookup(l, v, in.Caller, name, out) }
		return status(l.lookUpToHold(in.Caller, out, lookUp, l.reachByName))
	}
	scope, code := l.node(in.NodeId), fuse.ENOENT
	isSearch := l.isSearchName(place{scope, name})
	if !isSearch || !l.isHungWithout(place{scope, name}) {
		code = l.mirror.Lookup(cancel, in, name, out)
	}
	var s shape
	switch {
	case code == fuse.ENOENT && name == l.options.SearchDir:
		s = searchFolder{}
	case code == fuse.ENOENT && isSearch:
		s = searchesFolder{}
	case code == fuse.Status(errOwnMount):
		s = emptyFolder{}
	default:
		return code
	}
	out.SetEntryTimeout(cacheTime)
	return status(l.offer(&virtual{id: scope.id, number: scope.number(), scope: scope}, name, s, in.Caller, out))
}

// isHungWithout reports whether a name is in a folder whose share hangs, and is no real entry as
// far as is known. The index can answer a search there all the same.
func (m *mirror) isHungWithout(at place) bool {
	m.mu.Lock()
	isReal := at.notedID() != 0
	m.mu.Unlock()
	path, err := m.pathOf(at.parent)
	return !isReal && err == nil && !m.shares.answers(path)
}

func (l *searchLayer) GetAttr(cancel <-chan struct{}, in *fuse.GetAttrIn, out *fuse.AttrOut) fuse.Status {
	if !isVirtual(in.NodeId) {
		return l.mirror.GetAttr(cancel, in, out)
	}
	attr, err := l.attrOf(l.virtual(in.NodeId), in.Caller)
	out.Attr = attr
	return status(err)
}

func (l *searchLayer) Statx(cancel <-chan struct{}, in *fuse.StatxIn, out *fuse.StatxOut) fuse.Status {
	if !isVirtual(in.NodeId) {
		return l.mirror.Statx(cancel, in, out)
	}
	attr, err := l.attrOf(l.virtual(in.NodeId), in.Caller)
	out.Statx = statxOf(attr)
	return status(err)
}

func (l *searchLayer) Access(cancel <-chan struct{}, in *fuse.AccessIn) fuse.Status {
	if !isVirtual(in.NodeId) {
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
	if isVirtual(in.NodeId) {
		in = &fuse.InHeader{NodeId: rootID, Caller: in.Caller}
	}
	return l.mirror.StatFs(cancel, in, out)
}

func (l *searchLayer) Readlink(cancel <-chan struct{}, in *fuse.InHeader) ([]byte, fuse.Status) {
	if !isVirtual(in.NodeId) {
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
	case !l.options.AllowOther && !l.isOwner(in.Caller):
		// The kernel keeps others out of a private mount, except for this call.
		return 0, fuse.EACCES
	case !isVirtual(in.NodeId) && name == accessACL:
		return l.realACL(cancel, in, into)
	case !isVirtual(in.NodeId):
		return l.mirror.GetXAttr(cancel, in, name, into)
	case name == placeAttribute:
		return 0, fuse.Status(errVirtual)
	case name == accessACL && l.options.AllowOther:
		return l.virtualACL(l.virtual(in.NodeId), in.Caller, into)
	}
	return 0, fuse.ENOATTR
}

func (l *searchLayer) ListXAttr(cancel <-chan struct{}, in *fuse.InHeader, into []byte) (uint32, fuse.Status) {
	if !isVirtual(in.NodeId) {
		return l.mirror.ListXAttr(cancel, in, into)
	}
	return 0, fuse.OK
}

func (l *searchLayer) Open(cancel <-chan struct{}, in *fuse.OpenIn, out *fuse.OpenOut) fuse.Status {
	if !isVirtual(in.NodeId) {
		code := l.mirror.Open(cancel, in, out)
		if code.Ok() {
			l.noteUse(in.Caller, out.Fh)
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
			return status(err)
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
	if !isVirtual(in.NodeId) {
		return l.mirror.Read(cancel, in, buffer)
	}
	n, err := l.virtualHandle(in.Fh).content.ReadAt(buffer[:min(int(in.Size), len(buffer))], int64(in.Offset))
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, status(err)
	}
	return fuse.ReadResultData(buffer[:n]), fuse.OK
}

func (l *searchLayer) Lseek(cancel <-chan struct{}, in *fuse.LseekIn, out *fuse.LseekOut) fuse.Status {
	if !isVirtual(in.NodeId) {
		return l.mirror.Lseek(cancel, in, out)
	}
	const seekHole = 4
	h := l.virtualHandle(in.Fh)
	h.mu.Lock()
	defer h.mu.Unlock()
	end, err := h.content.Seek(0, io.SeekEnd)
	if err != nil {
		return status(err)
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
	if !isVirtual(in.NodeId) {
		return l.mirror.ReadDir(cancel, in, out)
	}
	return l.list(in, out.AddDirEntry)
}

// ReadDirPlus gives attributes only of the files in a private mount's results, as
// nothing else could be cached.
func (l *searchLayer) ReadDirPlus(cancel <-chan struct{}, in *fuse.ReadIn, out *fuse.DirEntryList) fuse.Status {
	if !isVirtual(in.NodeId) {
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
			return status(err)
		}
		dots := []fuse.DirEntry{
			{Name: ".", Mode: syscall.S_IFDIR, Ino: v.number},
			{Name: "..", Mode: syscall.S_IFDIR, Ino: v.parent.number},
		}
		h.entries = append(dots, entries...)
	}
	for _, e := range h.entries[min(in.Offset, uint64(len(h.entries))):] {
		if e.Ino == 0 {
			e.Ino = madeUpNumber(v.number, e.Name)
		}
		if !add(e) {
			break
		}
	}
	return fuse.OK
}

func (l *searchLayer) Flush(cancel <-chan struct{}, in *fuse.FlushIn) fuse.Status {
	if !isVirtual(in.NodeId) {
		return l.mirror.Flush(cancel, in)
	}
	return fuse.OK
}

func (l *searchLayer) Release(cancel <-chan struct{}, in *fuse.ReleaseIn) {
	if !isVirtual(in.NodeId) {
		l.openFiles.end(in.Fh)
		l.forgetNameless(in.NodeId, in.Fh)
		l.mirror.Release(cancel, in)
		return
	}
	l.mu.Lock()
	h := l.opened[in.Fh]
	delete(l.opened, in.Fh)
	l.mu.Unlock()
	if h != nil && h.content != nil {
		_ = h.content.Close()
	}
}

func (l *searchLayer) ReleaseDir(in *fuse.ReleaseIn) { l.Release(nil, in) }
