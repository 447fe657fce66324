package supervisor

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"

	"dowsefs/cmd/dowsefs/internal/control"
	"dowsefs/index"
	"dowsefs/walker"
)

// IndexerCommand is the argument that makes the program call [RunIndexer].
const IndexerCommand = "--indexer"

// The descriptors that an indexer inherits. Its setup comes on standard input, and
// the reason why it stopped goes to standard output.
const (
	sourceFD = 3 + iota
	indexFD
	socketFD
)

// setup is what an indexer is told.
type setup struct {
	Own     walker.Own
	Options index.Options
}

// Self returns a command that runs this very program, even if its file is gone, as
// it is after go run.
func Self(args ...string) *exec.Cmd {
	command := exec.Command("/proc/self/exe", args...)
	command.Args[0] = "dowsefs"
	return command
}

// RunIndexer is the life of the indexer process.
func RunIndexer() error {
	unix.Umask(0o077)
	stopped, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	signal.Ignore(syscall.SIGHUP, syscall.SIGPIPE)
	var s setup
	if err := gob.NewDecoder(os.Stdin).Decode(&s); err != nil {
		return fmt.Errorf("%s is for dowsefs's own use: %w", IndexerCommand, err)
	}
	if !s.Options.Passive {
		lowerPriority()
	}
	conn, err := connect(socketFD)
	if err != nil {
		return err
	}
	// By its path, the index folder might lie behind our own mount.
	ix, err := index.Open(walker.ProcPath(indexFD), walker.NewSource(os.NewFile(sourceFD, "source"), s.Own), s.Options)
	if err != nil {
		return err
	}
	hungUp, err := control.ServeIndex(conn, ix)
	if err == nil {
		select {
		case <-hungUp:
		case <-stopped.Done():
		case <-ix.Failed():
		}
	}
	return errors.Join(err, ix.Close())
}

// connect takes over a socket's descriptor.
func connect(fd int) (net.Conn, error) {
	file := os.NewFile(uintptr(fd), "socket")
	defer file.Close()
	return net.FileConn(file)
}
