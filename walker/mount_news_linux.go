package walker

import (
	"errors"
	"os"
	"slices"
	"sync"

	"golang.org/x/sys/unix"
)

// mountNews follows the file systems that are mounted inside a source, of which inotify tells nothing.
type mountNews struct {
	source *Source
	signal *os.File
	// wake ends follow.
	wake int

	mu    sync.Mutex
	known map[mountAt]bool
}

type mountAt struct {
	generation int
	path       string
}

func (s *Source) openMountNews() (*mountNews, error) {
	signal, err := openMountSignal()
	if err != nil {
		return nil, err
	}
	wake, err := unix.Eventfd(0, unix.EFD_CLOEXEC)
	if err != nil {
		return nil, errors.Join(err, signal.Close())
	}
	n := &mountNews{source: s, signal: signal, wake: wake}
	n.changes()
	return n, nil
}

func (n *mountNews) follow(changed func()) {
	for {
		fds := []unix.PollFd{{Fd: int32(n.signal.Fd()), Events: unix.POLLPRI}, {Fd: int32(n.wake), Events: unix.POLLIN}}
		_, err := unix.Poll(fds, -1)
		if err != nil && !errors.Is(err, unix.EINTR) || fds[1].Revents != 0 {
			return
		}
		if fds[0].Revents != 0 {
			changed()
		}
	}
}

func (n *mountNews) stop() { _, _ = unix.Write(n.wake, []byte{1, 0, 0, 0, 0, 0, 0, 1}) }

func (n *mountNews) close() { _, _ = n.signal.Close(), unix.Close(n.wake) }

// changes returns the mountpoints that differ from the last call. It leaves out one that an
// automounter has freed, which a look would only have mounted again.
func (n *mountNews) changes() (paths []string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	current := map[mountAt]bool{}
	for _, m := range n.source.Mounts()[1:] {
		key := mountAt{m.generation, m.Path}
		current[key] = true
		if !n.known[key] {
			paths = append(paths, m.Path)
		}
	}
	for key := range n.known {
		switch {
		case current[key]:
		case n.source.MountAt(key.path).Automount:
			paths = slices.DeleteFunc(paths, func(path string) bool { return path == key.path })
		default:
			paths = append(paths, key.path)
		}
	}
	n.known = current
	return paths
}
