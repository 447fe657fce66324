// Package calls has what every handler of a FUSE request needs: who has called, how to wait for as long
// as they do, and how to answer. It keeps no state.
package calls

import (
	"errors"
	"syscall"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

// Status passes an error number on to the program unchanged.
func Status(err error) fuse.Status {
	if err == nil {
		return fuse.OK
	}
	errno, ok := errors.AsType[syscall.Errno](err)
	switch {
	case !ok:
		return fuse.EIO
	case errno == unix.ENOSYS:
		// The kernel would stop asking for the whole mount, and then report
		// success for such as fsync.
		return fuse.ENOTSUP
	}
	return fuse.Status(errno)
}

// Failure is the reverse of [Status].
func Failure(code fuse.Status) error {
	if code.Ok() {
		return nil
	}
	return unix.Errno(code)
}

// Answer follows the rule that an empty buffer asks for the size.
func Answer(into, value []byte) (uint32, fuse.Status) {
	if copy(into, value) < len(value) && len(into) > 0 {
		return 0, fuse.ERANGE
	}
	return uint32(len(value)), fuse.OK
}

// StatxOf gives attributes in the form that answers a statx.
func StatxOf(a fuse.Attr) fuse.Statx {
	return fuse.Statx{
		Mask: unix.STATX_BASIC_STATS, Blksize: a.Blksize, Nlink: a.Nlink, Uid: a.Uid, Gid: a.Gid,
		Mode: uint16(a.Mode), Ino: a.Ino, Size: a.Size, Blocks: a.Blocks,
		Atime:     fuse.SxTime{Sec: a.Atime, Nsec: a.Atimensec},
		Mtime:     fuse.SxTime{Sec: a.Mtime, Nsec: a.Mtimensec},
		Ctime:     fuse.SxTime{Sec: a.Ctime, Nsec: a.Ctimensec},
		RdevMajor: unix.Major(uint64(a.Rdev)), RdevMinor: unix.Minor(uint64(a.Rdev)),
	}
}
