package pdf

import (
	"sync/atomic"

	"github.com/tetratelabs/wazero/experimental"
	"golang.org/x/sys/unix"
)

// maxMemory is what one instance of the engine may use.
var maxMemory = 1 << 30

// refusals counts how often an instance was denied memory, which is all that tells
// a page that is too large from one that is damaged.
var refusals atomic.Int64

// memory is that of one instance. Outside Go's heap it grows without being copied,
// and goes back to the system as soon as the file is read.
type memory struct {
	reserved []byte
	usable   uint64
}

func reserve(_, _ uint64) experimental.LinearMemory {
	// Pages without access do not count against RLIMIT_DATA. If the call fails,
	// nothing is reserved and every size is refused.
	reserved, _ := unix.Mmap(-1, 0, maxMemory, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANON)
	return &memory{reserved: reserved}
}

func (m *memory) Reallocate(size uint64) []byte {
	if size > m.usable {
		if size > uint64(len(m.reserved)) || unix.Mprotect(m.reserved[:size], unix.PROT_READ|unix.PROT_WRITE) != nil {
			refusals.Add(1)
			return nil
		}
		m.usable = size
	}
	return m.reserved[:size:size]
}

func (m *memory) Free() {
	_ = unix.Munmap(m.reserved) // fails only if nothing was reserved
	*m = memory{}
}
