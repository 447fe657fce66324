package mirror

import (
	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"dowsefs/fusefs/internal/calls"
)

// PlaceAttribute is answered by every real node of a mount, and listed by none. The
// kernel asks for no permission in the system namespace.
const PlaceAttribute = "system.dowsefs.place"

// ErrVirtual is the answer of a node that has no place in the source.
const ErrVirtual = unix.EREMOTE

// locate answers PlaceAttribute.
func (m *Mirror) locate(n *Node, into []byte) (uint32, fuse.Status) {
	path, err := m.PathOf(n)
	if err != nil {
		return 0, calls.Status(err)
	}
	return calls.Answer(into, []byte(m.options.Address+"\x00"+path))
}
