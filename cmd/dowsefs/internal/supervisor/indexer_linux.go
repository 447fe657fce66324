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
	"runtime"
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
	indexFD  // of an ephemeral index: a socket on which the folder may come later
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
	unix.CloseOnExec(sourceFD)
	unix.CloseOnExec(indexFD)
	var s setup
	if err := gob.NewDecoder(os.Stdin).Decode(&s); err != nil {
		return fmt.Errorf("%s is for dowsefs's own use: %w", IndexerCommand, err)
	}
	if !s.Options.Passive {
		lowerPriority()
		// Behind busy readers and feeders, each step of a search would wait 10 ms for the
		// runtime to preempt one. The kernel lets a thread in at once.
		runtime.GOMAXPROCS(2*runtime.GOMAXPROCS(0) + 3)
	}
	conn, err := connect(os.NewFile(socketFD, "socket"))
	if err != nil {
		return err
	}
	// By its path, the index folder might lie behind our own mount.
	ix, err := index.Open(walker.ProcPath(indexFD), walker.NewSource(os.NewFile(sourceFD, "source"), s.Own), s.Options)
	if err != nil {
		return err
	}
	hungUp, err := control.ServeIndex(conn, ix, func() error {
		if err := receiveFolder(); err != nil {
			return err
		}
		return ix.Persist(walker.ProcPath(indexFD))
	})
	if err == nil {
		select {
		case <-hungUp:
		case <-stopped.Done():
		case <-ix.Failed():
		}
	}
	return errors.Join(err, ix.Close())
}

// receiveFolder puts the index folder in the place of the socket that it comes on.
func receiveFolder() error {
	rights := make([]byte, unix.CmsgSpace(4))
	_, size, _, _, err := unix.Recvmsg(indexFD, make([]byte, 1), rights, unix.MSG_CMSG_CLOEXEC)
	messages, _ := unix.ParseSocketControlMessage(rights[:size])
	if err != nil || len(messages) != 1 {
		return errors.Join(errors.New("the indexer did not get the index folder"), err)
	}
	fds, err := unix.ParseUnixRights(&messages[0])
	if err != nil {
		return err
	}
	defer unix.Close(fds[0])
	return unix.Dup3(fds[0], indexFD, unix.O_CLOEXEC)
}

// connect takes over a socket.
func connect(file *os.File) (net.Conn, error) {
	defer file.Close()
	return net.FileConn(file)
}
