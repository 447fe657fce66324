package walker

import (
	"errors"
	"os"
	"strings"
	"sync"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"
)

// mountTable follows the file systems that are mounted inside a source, of which
// inotify tells nothing.
type mountTable struct {
	source *Source
	// table signals each change as an urgent condition; wake ends follow.
	table, wake int

	mu    sync.Mutex
	known map[mount]bool
}

type mount struct {
	id   int
	path string
}

func (s *Source) openMountTable() (*mountTable, error) {
	table, err := unix.Open("/proc/self/mountinfo", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, os.NewSyscallError("opening the mount table", err)
	}
	wake, err := unix.Eventfd(0, unix.EFD_CLOEXEC)
	if err != nil {
		return nil, errors.Join(err, unix.Close(table))
	}
	t := &mountTable{source: s, table: table, wake: wake}
	t.changes()
	return t, nil
}

func (t *mountTable) follow(changed func()) {
	for {
		fds := []unix.PollFd{{Fd: int32(t.table), Events: unix.POLLPRI}, {Fd: int32(t.wake), Events: unix.POLLIN}}
		if _, err := unix.Poll(fds, -1); err != nil && !errors.Is(err, unix.EINTR) || fds[1].Revents != 0 {
			return
		}
		if fds[0].Revents != 0 {
			changed()
		}
	}
}

func (t *mountTable) stop() { _, _ = unix.Write(t.wake, []byte{1, 0, 0, 0, 0, 0, 0, 1}) }

func (t *mountTable) close() { _, _ = unix.Close(t.table), unix.Close(t.wake) }

// changes returns the mountpoints that differ from the last call.
func (t *mountTable) changes() (paths []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	top, err := os.Readlink(ProcPath(t.source.fd))
	mounts, tableErr := mountinfo.GetMounts(nil)
	if err != nil || tableErr != nil {
		return nil
	}
	current := map[mount]bool{}
	for _, m := range mounts {
		path, inside := Below(strings.Trim(top, "/"), strings.Trim(m.Mountpoint, "/"))
		if key := (mount{m.ID, path}); inside && path != "" {
			if current[key] = true; !t.known[key] {
				paths = append(paths, path)
			}
		}
	}
	for key := range t.known {
		if !current[key] {
			paths = append(paths, key.path)
		}
	}
	t.known = current
	return paths
}
