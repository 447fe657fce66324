package walker

import (
	"errors"
	"math"

	"golang.org/x/sys/unix"
)

// Stat is what the file system tells of an entry. Times are in nanoseconds since
// 1970.
type Stat struct {
	Device, Inode uint64
	Size          int64
	Modified      int64
	Changed       int64
	Born          int64 // 0 where the file system keeps no birth time
	UID           uint32
	gid, mode     uint32
	// MountID is the ID of its [Mount], or 0 before Linux 5.8.
	MountID int
	// MountRoot is set where a file system is mounted on the entry.
	MountRoot bool
	// Volume tells file systems apart. Only an [Entry] that is the top of the source
	// or the root of a mount has it.
	Volume uint32
}

// IsFile reports whether the entry is a regular file.
func (s Stat) IsFile() bool { return s.mode&unix.S_IFMT == unix.S_IFREG }

// IsFolder reports whether the entry is a folder.
func (s Stat) IsFolder() bool { return s.mode&unix.S_IFMT == unix.S_IFDIR }

// IsLink reports whether the entry is a symlink.
func (s Stat) IsLink() bool { return s.mode&unix.S_IFMT == unix.S_IFLNK }

// Statx looks at a name in an open folder, or at fd itself if name is empty. It follows
// no symlink and sets off no automount.
func Statx(fd int, name string, into *unix.Statx_t) error {
	const flags = unix.AT_SYMLINK_NOFOLLOW | unix.AT_EMPTY_PATH | unix.AT_NO_AUTOMOUNT
	for {
		if err := unix.Statx(fd, name, flags, unix.STATX_BASIC_STATS|unix.STATX_BTIME, into); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

// StatAt is [Statx], with the answer cut down to what an index needs.
func StatAt(fd int, name string) (Stat, error) {
	var x unix.Statx_t
	if err := Statx(fd, name, &x); err != nil {
		return Stat{}, err
	}
	st := Stat{
		Device: unix.Mkdev(x.Dev_major, x.Dev_minor), Inode: x.Ino, Size: int64(x.Size),
		Modified: nanoseconds(x.Mtime), Changed: nanoseconds(x.Ctime),
		UID: x.Uid, gid: x.Gid, mode: uint32(x.Mode), MountID: int(x.Mnt_id),
		MountRoot: x.Attributes&unix.STATX_ATTR_MOUNT_ROOT != 0,
	}
	if x.Mask&unix.STATX_BTIME != 0 {
		st.Born = nanoseconds(x.Btime)
	}
	return st, nil
}

// nanoseconds holds times beyond the years 1678 to 2262 at those ends.
func nanoseconds(t unix.StatxTimestamp) int64 {
	const limit = math.MaxInt64/1_000_000_000 - 1
	return max(-limit, min(t.Sec, limit))*1e9 + int64(t.Nsec)
}

// Sighting is one look at a path.
type Sighting struct {
	// Folder is the folder in which the name was looked up, unless FolderErr.
	Folder    Stat
	FolderErr error
	Entry
}

// Look examines a path together with the folder that holds it, so that the caller
// knows in which folder a name is present or absent. The top has no such folder.
func (s *Source) Look(path string) Sighting {
	if path == "" {
		st, err := StatAt(s.fd, "")
		if st.Volume = volumeAt(s.fd, "."); err == nil && !st.IsFolder() {
			err = unix.ENOENT // see [NewSource]
		}
		return Sighting{Entry: Entry{Stat: st, Err: err}}
	}
	folder, name := Split(path)
	fd, err := s.Open(folder, unix.O_PATH|unix.O_DIRECTORY)
	if err != nil {
		return Sighting{FolderErr: err}
	}
	defer unix.Close(fd)
	var seen Sighting
	if seen.Folder, seen.FolderErr = StatAt(fd, ""); seen.FolderErr == nil {
		seen.Entry = s.sieve(folder, fd).entry(name)
		seen.readTags(fd)
	}
	return seen
}
