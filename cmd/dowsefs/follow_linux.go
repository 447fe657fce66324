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
	"dowsefs/walker"
)

// followSource opens the source again when it comes, or comes back. A share that is mounted
// on its path is another folder than the one that is held open.
func followSource(source *os.File, s *supervisor.Supervisor, server *fusefs.Server) {
	// The mount may end and close the source at any moment; Control keeps the
	// descriptor's number from being reused meanwhile.
	raw, err := source.SyscallConn()
	mounts, _ := unix.Open("/proc/self/mountinfo", unix.O_RDONLY|unix.O_CLOEXEC, 0) // poll passes over -1
	defer unix.Close(mounts)
	for err == nil {
		select {
		case <-server.Done():
			return
		default:
		}
		err = raw.Control(func(fd uintptr) { reopenIfBack(int(fd), source, s, server) })
		const pause = 2 * time.Second
		_, _ = unix.Poll([]unix.PollFd{{Fd: int32(mounts), Events: unix.POLLPRI}}, int(pause.Milliseconds()))
	}
}

func reopenIfBack(fd int, source *os.File, s *supervisor.Supervisor, server *fusefs.Server) {
	var held, named unix.Stat_t
	// In this order, a share that comes back between the two is not taken for another.
	namedErr := unix.Stat(source.Name(), &named)
	heldErr := unix.Fstat(fd, &held)
	same := heldErr == nil && held.Dev == named.Dev && held.Ino == named.Ino
	if namedErr != nil || same || named.Dev == server.Device() {
		return
	}
	isWorthless := heldErr == nil && (held.Nlink == 0 || walker.NewSource(source, walker.Own{}).IsEmpty(""))
	if !isWorthless && !slices.Contains(s.Status(context.Background(), me()).Offline, ".") {
		return
	}
	fresh, err := openSource(source.Name())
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
