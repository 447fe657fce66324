package mirror

import (
	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"dowsefs/fusefs/internal/calls"
)

// Read fills the buffer: the kernel takes a short answer for the end of the file.
func (m *Mirror) Read(_ <-chan struct{}, in *fuse.ReadIn, buffer []byte) (fuse.ReadResult, fuse.Status) {
	h, filled := m.handle(in.Fh), 0
	buffer = buffer[:min(len(buffer), int(in.Size))]
	err := uninterrupted(func() error {
		for filled < len(buffer) {
			n, err := unix.Pread(h.fd, buffer[filled:], int64(in.Offset)+int64(filled))
			if n <= 0 {
				return err
			}
			filled += n
		}
		return nil
	})
	if err != nil {
		return nil, calls.Status(err) // beside a result, go-fuse would drop it
	}
	return fuse.ReadResultData(buffer[:filled]), fuse.OK
}

func (m *Mirror) Writev(_ <-chan struct{}, in *fuse.WriteIn, data [][]byte) (uint32, fuse.Status) {
	h := m.handle(in.Fh)
	if in.WriteFlags&fuse.WRITE_KILL_SUIDGID != 0 {
		if err := m.dropPrivileges(in.Caller, h.node, h.fd); err != nil {
			return 0, calls.Status(err)
		}
	}
	// An append goes to the true end, whatever size the kernel remembers; a page
	// of a mapping goes to its place, whichever handle it comes through.
	unlock, err := h.appending(in.Flags&unix.O_APPEND != 0 && in.WriteFlags&fuse.WRITE_CACHE == 0)
	defer unlock()
	if err != nil {
		return 0, calls.Status(err)
	}
	written, offset := 0, int64(in.Offset)
	write := func() error {
		for len(data) > 0 {
			n, err := unix.Pwrite(h.fd, data[0], offset+int64(written))
			if err != nil {
				return err
			}
			if written, data[0] = written+n, data[0][n:]; len(data[0]) == 0 || n == 0 {
				data = data[1:]
			}
		}
		return nil
	}
	err = m.withRoomOf(in.Caller, h.node, func() error { return uninterrupted(write) })
	if h.isUncached && written > 0 {
		return uint32(written), calls.Status(m.finishUncached(h, in))
	}
	// A program takes a short count as it is, but the kernel would take a page that
	// was written in part for saved.
	if written > 0 && in.WriteFlags&fuse.WRITE_CACHE == 0 {
		err = nil
	}
	return uint32(written), calls.Status(err)
}

// finishUncached does for a write what the kernel's pages would have: it shows the bytes to those who
// read the file, which Linux before 6.6 leaves out, and syncs them if that was asked for.
func (m *Mirror) finishUncached(h *handle, in *fuse.WriteIn) error {
	m.mu.Lock()
	isShared := len(h.node.handles) > 1
	m.mu.Unlock()
	if isShared {
		m.server.InodeNotify(h.node.id, int64(in.Offset), 0)
	}
	if in.Flags&unix.O_DSYNC != 0 {
		return uninterrupted(func() error { return unix.Fdatasync(h.fd) })
	}
	return nil
}

// appending sets or clears O_APPEND, and keeps it so until unlock is called.
func (h *handle) appending(appends bool) (unlock func(), err error) {
	h.mu.RLock()
	if h.appends == appends {
		return h.mu.RUnlock, nil
	}
	h.mu.RUnlock()
	h.mu.Lock()
	flags, err := unix.FcntlInt(uintptr(h.fd), unix.F_GETFL, 0)
	if flags &^= unix.O_APPEND; appends {
		flags |= unix.O_APPEND
	}
	if err == nil {
		_, err = unix.FcntlInt(uintptr(h.fd), unix.F_SETFL, flags)
	}
	if err == nil {
		h.appends = appends
	}
	return h.mu.Unlock, err
}

func (m *Mirror) Fsync(_ <-chan struct{}, in *fuse.FsyncIn) fuse.Status {
	const dataOnly = 1
	h, sync := m.handle(in.Fh), unix.Fsync
	if in.FsyncFlags&dataOnly != 0 {
		sync = unix.Fdatasync
	}
	if h.node.kind == unix.S_IFREG {
		defer m.changed(h.node, true)
	}
	return calls.Status(uninterrupted(func() error { return sync(h.fd) }))
}

func (m *Mirror) FsyncDir(cancel <-chan struct{}, in *fuse.FsyncIn) fuse.Status {
	return m.Fsync(cancel, in)
}

func (m *Mirror) Fallocate(_ <-chan struct{}, in *fuse.FallocateIn) fuse.Status {
	h := m.handle(in.Fh)
	allocate := func() error { return unix.Fallocate(h.fd, in.Mode, int64(in.Offset), int64(in.Length)) }
	return calls.Status(m.as(in.Caller, allocate))
}

// Lseek is asked only for data and holes.
func (m *Mirror) Lseek(_ <-chan struct{}, in *fuse.LseekIn, out *fuse.LseekOut) fuse.Status {
	offset, err := unix.Seek(m.handle(in.Fh).fd, int64(in.Offset), int(in.Whence))
	out.Offset = uint64(offset)
	return calls.Status(err)
}

func (m *Mirror) CopyFileRange(_ <-chan struct{}, in *fuse.CopyFileRangeIn) (uint32, fuse.Status) {
	const most = 1 << 30 // the answer has 32 bits
	from, to := m.handle(in.FhIn), m.handle(in.FhOut)
	unlock, err := to.appending(false)
	defer unlock()
	fromOffset, toOffset, copied := int64(in.OffIn), int64(in.OffOut), 0
	if err == nil {
		err = m.as(in.Caller, func() (err error) {
			copied, err = unix.CopyFileRange(from.fd, &fromOffset, to.fd, &toOffset, int(min(in.Len, most)), int(in.Flags))
			return err
		})
	}
	return uint32(max(copied, 0)), calls.Status(err)
}
