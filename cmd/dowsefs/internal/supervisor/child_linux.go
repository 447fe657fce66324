package supervisor

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"dowsefs/cmd/dowsefs/internal/control"
	"dowsefs/walker"
)

// child is one life of the indexer.
type child struct {
	command *exec.Cmd
	client  *control.Client
	// heard is how long after born it last answered.
	born  time.Time
	heard atomic.Int64
	// generation is guarded by the supervisor's mutex.
	generation uint64

	exited chan struct{}
	err    error // why it exited
}

var errStalled = errors.New("the indexer does not answer")

func startChild(config Config) (*child, error) {
	var input, output bytes.Buffer
	if err := gob.NewEncoder(&input).Encode(setup{Own: config.Own, Options: config.Options}); err != nil {
		return nil, err
	}
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	theirs := os.NewFile(uintptr(pair[1]), "socket")
	defer theirs.Close()
	conn, err := connect(pair[0])
	if err != nil {
		return nil, err
	}
	c := &child{command: Self(IndexerCommand), born: time.Now(), exited: make(chan struct{})}
	c.command.Stdin, c.command.Stdout, c.command.Stderr, c.command.Dir = &input, &output, os.Stderr, "/"
	c.command.ExtraFiles = []*os.File{config.Source, config.Index, theirs}
	// A Ctrl-C is for the parent, which stops the indexer in good order.
	c.command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := c.command.Start(); err != nil {
		_ = conn.Close()
		return nil, fmt.Errorf("starting the indexer: %w", err)
	}
	c.client = control.NewClient(conn, c.alive)
	go func() {
		defer close(c.exited)
		err := c.command.Wait()
		if reason := strings.TrimSpace(output.String()); reason != "" {
			c.err = errors.New(strings.ReplaceAll(reason, walker.ProcPath(indexFD), config.Index.Name()))
		} else if err != nil {
			c.err = fmt.Errorf("the indexer ended with %w", err)
		}
	}()
	return c, nil
}

func (c *child) silence() time.Duration { return time.Since(c.born) - time.Duration(c.heard.Load()) }

func (c *child) alive() error {
	if c.silence() > 2*control.Heartbeat+time.Second {
		return errStalled
	}
	return nil
}

// stop hangs up, on which the indexer closes the index, and waits for its end.
func (c *child) stop() error {
	const patience = 20 * time.Second
	_ = c.client.Close()
	_ = c.command.Process.Signal(syscall.SIGCONT)
	select {
	case <-c.exited:
	case <-time.After(patience):
		_ = c.command.Process.Kill()
		<-c.exited
	}
	return c.err
}
