package walker

import (
	"errors"
	"io"
	"os"

	"golang.org/x/sys/unix"
)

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
