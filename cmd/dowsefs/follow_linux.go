package main

import (
	"context"
	"log/slog"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"dowsefs/cmd/dowsefs/internal/supervisor"
	"dowsefs/fusefs"
)

// followSource opens the source again when it comes back. A share that is mounted
// on its path is another folder than the one that is held open.
func followSource(source *os.File, s *supervisor.Supervisor, server *fusefs.Server) {
	// The mount may end and close the source at any moment; Control keeps the
	// descriptor's number from being reused meanwhile.
	raw, err := source.SyscallConn()
	for err == nil {
		select {
		case <-server.Done():
			return
		case <-time.After(2 * time.Second):
		}
		err = raw.Control(func(fd uintptr) { reopenIfBack(int(fd), source.Name(), s, server) })
	}
}

func reopenIfBack(fd int, path string, s *supervisor.Supervisor, server *fusefs.Server) {
	var held, named unix.Stat_t
	heldErr := unix.Fstat(fd, &held)
	namedErr := unix.Stat(path, &named)
	same := heldErr == nil && held.Dev == named.Dev && held.Ino == named.Ino
	if namedErr != nil || same || named.Dev == server.Device() {
		return
	}
	status := s.Status(context.Background(), me())
	if !slices.Contains(status.Offline, ".") && (heldErr != nil || held.Nlink > 0) {
		return
	}
	fresh, err := openSource(path)
	if err == nil {
		err = unix.Dup3(int(fresh.Fd()), fd, unix.O_CLOEXEC)
		_ = fresh.Close()
	}
	if err != nil {
		slog.Warn("the source is back, but does not open", "error", err)
		return
	}
	server.SourceReplaced()
	s.Restart()
}
