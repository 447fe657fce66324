package walker

import (
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

// openMountSignal returns a file that tells of each mount and unmount as an urgent condition. It is
// kept from Go's poller, which would take those.
func openMountSignal() (*os.File, error) {
	fd, err := unix.Open("/proc/self/mountinfo", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, os.NewSyscallError("opening the mount table", err)
	}
	return os.NewFile(uintptr(fd), "mount table"), nil
}

// signalCounter counts the signals of such a file, which is nil without /proc.
type signalCounter struct {
	mu      sync.Mutex
	file    *os.File
	signals uint64
}

// mountSignals serves all sources of the process, as a source is never closed.
var mountSignals = sync.OnceValue(func() *signalCounter {
	file, _ := openMountSignal()
	return &signalCounter{file: file}
})

func (c *signalCounter) count() uint64 {
	if c.file == nil {
		return 0
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(c.file.Fd()), Events: unix.POLLPRI}}, 0); ready != 0 {
		c.signals++
	}
	return c.signals
}
