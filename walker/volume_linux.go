package walker

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// volumeAt returns a digest of the file system that a name in an open folder is
// on, or 0. It has only what stays the same from one mount to the next.
func volumeAt(folder int, name string) uint32 {
	fd, err := unix.Openat(folder, name, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0
	}
	defer unix.Close(fd)
	var fs unix.Statfs_t
	if unix.Fstatfs(fd, &fs) != nil {
		return 0
	}
	identity := []uint32{uint32(fs.Type)}
	// Others make their id from the device number, or anew at each mount.
	if identity[0] == unix.EXT4_SUPER_MAGIC || identity[0] == unix.BTRFS_SUPER_MAGIC {
		identity = append(identity, uint32(fs.Fsid.Val[0]), uint32(fs.Fsid.Val[1]))
	}
	data, _ := binary.Append(nil, binary.LittleEndian, identity) // fails only on other types
	return crc32.ChecksumIEEE(data) | 1
}

// IsEmpty reports whether a folder can be listed and holds nothing.
func (s *Source) IsEmpty(path string) bool {
	fd, err := s.Open(path, unix.O_RDONLY|unix.O_DIRECTORY)
	if err != nil {
		return false
	}
	folder := os.NewFile(uintptr(fd), path)
	defer folder.Close()
	_, err = folder.Readdirnames(1)
	return errors.Is(err, io.EOF)
}

// Ping returns the error with which the file system at a path answers, if any. The
// kernel keeps no cache for this question.
func (s *Source) Ping(path string) error {
	fd, err := s.Open(path, unix.O_PATH)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	if err = unix.Fstatfs(fd, new(unix.Statfs_t)); errors.Is(err, unix.EINTR) || errors.Is(err, unix.ENOSYS) {
		return nil
	}
	return err
}
