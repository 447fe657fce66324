package mirror

import (
	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"dowsefs/walker"
)

type stat struct {
	unix.Statx_t
	// remembered is set if the file system was not asked, so that it may be out of date.
	remembered bool
}

// statAt looks at a name in an open folder, or at fd itself if name is empty.
func statAt(fd int, name string) (st stat, err error) {
	err = walker.Statx(fd, name, &st.Statx_t)
	return st, err
}

// InodeKey tells the inodes of the source apart.
type InodeKey struct{ device, inode uint64 }

func (st *stat) key() InodeKey { return InodeKey{unix.Mkdev(st.Dev_major, st.Dev_minor), st.Ino} }

func (st *stat) kind() uint32 { return uint32(st.Mode) & unix.S_IFMT }

func (st *stat) isMountRoot() bool { return st.Attributes&unix.STATX_ATTR_MOUNT_ROOT != 0 }

// otherNames returns the inode number of a file that has further names, or 0.
func (st *stat) otherNames() uint64 {
	if st.Nlink > 1 && st.kind() != unix.S_IFDIR {
		return st.Ino
	}
	return 0
}

func (st *stat) attr(v *volume) fuse.Attr {
	return fuse.Attr{
		Ino: v.number(st.Ino), Size: st.Size, Blocks: st.Blocks, Blksize: st.Blksize,
		Atime: uint64(st.Atime.Sec), Atimensec: st.Atime.Nsec,
		Mtime: uint64(st.Mtime.Sec), Mtimensec: st.Mtime.Nsec,
		Ctime: uint64(st.Ctime.Sec), Ctimensec: st.Ctime.Nsec,
		Mode: uint32(st.Mode), Nlink: st.Nlink, Owner: fuse.Owner{Uid: st.Uid, Gid: st.Gid},
		Rdev: uint32(unix.Mkdev(st.Rdev_major, st.Rdev_minor)),
	}
}
