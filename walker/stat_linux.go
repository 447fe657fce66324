package walker

import (
	"errors"
	"fmt"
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
	// IsTop is set for an [Entry] that is the top of the source, of a mount or of a subvolume.
	IsTop bool
	// Volume tells file systems apart. Only a top has it.
	Volume uint32

	// volumeKind is the Volume that a disk has without its serial.
	volumeKind uint32
	// isSnapshot is set for a subvolume that is not mounted, and isTrigger for a folder on which the
	// kernel mounts something once it is entered.
	isSnapshot, isTrigger bool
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
	return statx(fd, name, 0, unix.STATX_BASIC_STATS|unix.STATX_BTIME, into)
}

func statx(fd int, name string, flags, mask int, into *unix.Statx_t) error {
	flags |= unix.AT_SYMLINK_NOFOLLOW | unix.AT_EMPTY_PATH | unix.AT_NO_AUTOMOUNT
	for {
		if err := unix.Statx(fd, name, flags, mask, into); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

// StatAt is [Statx], with the answer cut down to what an index needs.
func StatAt(fd int, name string) (Stat, error) { return statAt(fd, name, true, 0) }

// statAt does not ask for the access time, which a share would have to fetch after each reading.
func statAt(fd int, name string, withBirth bool, flags int) (Stat, error) {
	mask := unix.STATX_BASIC_STATS &^ (unix.STATX_ATIME | unix.STATX_BLOCKS)
	if withBirth {
		mask |= unix.STATX_BTIME
	}
	var x unix.Statx_t
	if err := statx(fd, name, flags, mask, &x); err != nil {
		return Stat{}, err
	}
	st := Stat{
		Device: unix.Mkdev(x.Dev_major, x.Dev_minor), Inode: x.Ino, Size: int64(x.Size),
		Modified: nanoseconds(x.Mtime), Changed: nanoseconds(x.Ctime),
		UID: x.Uid, gid: x.Gid, mode: uint32(x.Mode), MountID: int(x.Mnt_id),
		MountRoot: x.Attributes&unix.STATX_ATTR_MOUNT_ROOT != 0,
		isTrigger: x.Attributes&unix.STATX_ATTR_AUTOMOUNT != 0,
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
		return Sighting{Entry: s.lookAtTop()}
	}
	folder, name := Split(path)
	fd, err := s.Open(folder, unix.O_PATH|unix.O_DIRECTORY)
	if err != nil {
		return Sighting{FolderErr: err}
	}
	defer unix.Close(fd)
	var seen Sighting
	seen.Folder, seen.FolderErr = s.StatOpen(fd, folder)
	if seen.FolderErr != nil {
		return seen
	}
	sieve := s.sieve(folder, fd)
	seen.Entry = Entry{Name: name, Err: sieve.refresh(name)}
	if !Gone(seen.Err) {
		seen.Entry = sieve.entry(name)
		seen.readTags(fd)
	}
	if Gone(seen.Err) && s.isWithdrawn(sieve.on) {
		return Sighting{FolderErr: errWithdrawn}
	}
	return seen
}

var errWithdrawn = fmt.Errorf("the server no longer has the share: %w", unix.EHOSTDOWN)

// isWithdrawn reports whether a server says of a whole share that there is no such thing. SMB then
// gives ENOENT for every name, while the client may still have their folders in its cache.
func (s *Source) isWithdrawn(on Mount) bool { return on.HasServer && Gone(s.Ping(on.Path)) }

// refresh has a client that may cache each spelling of a name by itself ask its server.
func (v sieve) refresh(name string) error {
	if !v.on.HasServer || v.on.Case != CaseIgnored {
		return nil
	}
	_, err := statAt(v.folder, name, false, unix.AT_STATX_FORCE_SYNC)
	return err
}

func (s *Source) lookAtTop() Entry {
	st, on, err := s.rawStat(s.Mounts()[0], s.fd, "")
	switch {
	case err != nil:
		return Entry{Err: err}
	case !st.IsFolder():
		return Entry{Stat: st, Err: unix.ENOENT} // see [NewSource]
	}
	return Entry{Stat: s.trusted(on, s.fd, "", s.identified(on, s.fd, ".", st))}
}
