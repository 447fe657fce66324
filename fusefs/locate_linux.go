package fusefs

import (
	"errors"
	"strings"

	"golang.org/x/sys/unix"

	"dowsefs/fusefs/internal/mirror"
)

// Locate returns the [Options].Address of the mount that path lies in, and the same
// path relative to that mount's source. If it lies in none, address is empty.
func Locate(path string) (address, inSource string, err error) {
	value := make([]byte, 64<<10)
	n, err := unix.Getxattr(path, mirror.PlaceAttribute, value)
	if errors.Is(err, unix.EOPNOTSUPP) || errors.Is(err, unix.ENODATA) {
		return "", "", nil
	}
	if errors.Is(err, mirror.ErrVirtual) {
		return "", "", errors.New("it lies inside a search folder; give a real file or folder")
	}
	if err != nil {
		return "", "", err
	}
	address, inSource, _ = strings.Cut(string(value[:n]), "\x00")
	return address, inSource, nil
}
