package mirror

import (
	"errors"
	"strings"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

// placeAttribute is answered by every real node of a mount, and listed by none. The
// kernel asks for no permission in the system namespace.
const placeAttribute = "system.dowsefs.place"

// errVirtual is the answer of a node that has no place in the source.
const errVirtual = unix.EREMOTE

// Locate returns the [Options].Address of the mount that path lies in, and the same
// path relative to that mount's source. If it lies in none, address is empty.
func Locate(path string) (address, inSource string, err error) {
	value := make([]byte, 64<<10)
	n, err := unix.Getxattr(path, placeAttribute, value)
	if errors.Is(err, unix.EOPNOTSUPP) || errors.Is(err, unix.ENODATA) {
		return "", "", nil
	}
	if errors.Is(err, errVirtual) {
		return "", "", errors.New("it lies inside a search folder; give a real file or folder")
	}
	if err != nil {
		return "", "", err
	}
	address, inSource, _ = strings.Cut(string(value[:n]), "\x00")
	return address, inSource, nil
}

// locate answers placeAttribute.
func (m *mirror) locate(n *node, into []byte) (uint32, fuse.Status) {
	path, err := m.pathOf(n)
	if err != nil {
		return 0, status(err)
	}
	return answer(into, []byte(m.options.Address+"\x00"+path))
}
