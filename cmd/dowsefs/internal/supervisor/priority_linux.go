package supervisor

import (
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// lowerPriority puts this process behind people's own work, for the CPU and for the
// disk. The lowest classes would starve it, and searches run here too.
func lowerPriority() {
	const niceness, ioProcess, bestEffortLast = 10, 1, 2<<13 | 7
	// Both belong to each thread. A second round gets those born during the first.
	for range 2 {
		threads, _ := os.ReadDir("/proc/self/task")
		for _, thread := range threads {
			id, _ := strconv.Atoi(thread.Name())
			if inverse, err := unix.Getpriority(unix.PRIO_PROCESS, id); err == nil && 20-inverse < niceness {
				_ = unix.Setpriority(unix.PRIO_PROCESS, id, niceness)
			}
			_, _, _ = unix.Syscall(unix.SYS_IOPRIO_SET, ioProcess, uintptr(id), bestEffortLast)
		}
	}
}
