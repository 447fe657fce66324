package supervisor

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"dowsefs/cmd/dowsefs/internal/control"
	"dowsefs/index"
	"dowsefs/walker"
)

// child is one life of the indexer.
type child struct {
	command *exec.Cmd
	client  *control.Client
	// door takes the index folder to an indexer that started without one.
	door *os.File
	// heard is how long after born it last answered.
	born  time.Time
	heard atomic.Int64
	// generation is guarded by the supervisor's mutex.
	generation uint64

	exited chan struct{}
	err    error // why it exited
	// crashed is set if it ended of itself, without giving a reason.
	crashed bool
}

var errStalled = errors.New("the indexer does not answer")

func startChild(config Config) (*child, error) {
	c := &child{command: Self(IndexerCommand), born: time.Now(), exited: make(chan struct{})}
	own := walker.Own{MountDevice: config.MountDevice}
	var err error
	if config.Index == nil {
		if c.door, config.Index, err = socketPair("the index"); err != nil {
			return nil, err
		}
		defer config.Index.Close()
	} else if st, err := walker.StatAt(int(config.Index.Fd()), ""); err == nil {
		own.IndexDevice, own.IndexInode = st.Device, st.Inode
	}
	var input, output bytes.Buffer
	if err := gob.NewEncoder(&input).Encode(setup{Own: own, Options: config.Options}); err != nil {
		return nil, err
	}
	ours, theirs, err := socketPair("socket")
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	conn, err := connect(ours)
	if err != nil {
		return nil, err
	}
	c.command.Stdin, c.command.Stdout, c.command.Stderr, c.command.Dir = &input, &output, os.Stderr, "/"
	c.command.ExtraFiles = []*os.File{config.Source, config.Index, theirs}
	// A Ctrl-C is for the parent, which stops the indexer in good order.
	c.command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	alive := c.alive
	if config.Options.Passive {
		alive, c.command.Stderr = nil, nil // a person is waiting, who needs no stack trace
	}
	if err := c.command.Start(); err != nil {
		_ = conn.Close()
		return nil, fmt.Errorf("starting the indexer: %w", err)
	}
	c.client = control.NewClient(conn, alive)
	go func() {
		defer close(c.exited)
		err := c.command.Wait()
		reason := strings.ReplaceAll(strings.TrimSpace(output.String()), walker.ProcPath(indexFD), config.Index.Name())
		c.crashed = reason == "" && c.command.ProcessState.ExitCode() > 0
		switch detail, damaged := strings.CutPrefix(reason, index.ErrDamaged.Error()); {
		case damaged || c.crashed && config.Options.Passive:
			c.err = fmt.Errorf("%w%s; dowsefs index or dowsefs mount rebuilds it", index.ErrDamaged, detail)
		case reason != "":
			c.err = errors.New(reason)
		case err != nil:
			c.err = fmt.Errorf("the indexer ended with %w", err)
		}
	}()
	return c, nil
}

func socketPair(name string) (ours, theirs *os.File, _ error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, err
	}
	return os.NewFile(uintptr(pair[0]), name), os.NewFile(uintptr(pair[1]), name), nil
}

func (c *child) persist(folder *os.File) error {
	if c.door == nil {
		return nil
	}
	defer c.door.Close()
	if unix.Sendmsg(int(c.door.Fd()), []byte{0}, unix.UnixRights(int(folder.Fd())), nil, unix.MSG_NOSIGNAL) != nil {
		return control.ErrGone
	}
	return c.client.Persist()
}

func (c *child) silence() time.Duration { return time.Since(c.born) - time.Duration(c.heard.Load()) }

func (c *child) alive() error {
	if c.silence() > 2*control.Heartbeat+time.Second {
		return errStalled
	}
	return nil
}

// killIfHung returns when the indexer has ended.
func (c *child) killIfHung() {
	const hung = 20 * time.Second
	for {
		select {
		case <-c.exited:
			return
		case <-time.After(control.Heartbeat):
		}
		if c.silence() > hung {
			slog.Warn("killing the indexer", "reason", errStalled)
			_ = c.command.Process.Kill()
		}
	}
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
