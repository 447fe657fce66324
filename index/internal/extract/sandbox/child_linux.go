package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// The name and the argument by which a child knows itself.
const childName, preparedArgument = "dowsefs-parser", "--prepared"

// The descriptors that a child inherits; the second only for its preparation.
const socketFD, cacheFD = 3, 4

// The first byte of each packet from a child.
const (
	readyPacket  = 'r' // and why it cannot work, if so
	outputPacket = 'o' // empty as a sign of progress
	replyPacket  = 'a'
	lastPacket   = 'z' // a reply from a child that is to get no more jobs
)

const packetSize = 64 << 10

// child is the parent's end of one process.
type child struct {
	process  *os.Process
	socket   *net.UnixConn
	prepared bool
	exited   chan struct{}
	killed   bool // set before exited is closed
	retire   *time.Timer
	packet   [packetSize]byte
}

func start(ctx context.Context, prepared bool, cache string) (*child, error) {
	c := &child{prepared: prepared, exited: make(chan struct{})}
	err := c.launch(cache)
	if err == nil {
		if err = c.awaitReady(ctx); err != nil {
			c.end()
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrStart, err)
	}
	return c, nil
}

func (c *child) launch(cache string) error {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	ours, theirs := os.NewFile(uintptr(pair[0]), "socket"), os.NewFile(uintptr(pair[1]), "socket")
	defer ours.Close()
	defer theirs.Close()
	conn, err := net.FileConn(ours)
	if err != nil {
		return err
	}
	c.socket = conn.(*net.UnixConn)
	command := &exec.Cmd{
		Path: "/proc/self/exe", Args: []string{childName}, Dir: "/", ExtraFiles: []*os.File{theirs},
		// The runtime would keep the files of its control group open.
		Env:         []string{"TZ=UTC", "GODEBUG=containermaxprocs=0,updatemaxprocs=0"},
		SysProcAttr: &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL},
	}
	if c.prepared {
		command.Args = append(command.Args, preparedArgument)
		_ = os.Mkdir(cache, 0o700)
		if folder, err := os.Open(cache); err == nil { // without it the child only starts slower
			defer folder.Close()
			command.ExtraFiles = append(command.ExtraFiles, folder)
		}
	}
	started := make(chan error)
	go func() {
		// The child is killed when the thread that started it ends.
		runtime.LockOSThread()
		defer close(c.exited)
		err := command.Start()
		if started <- err; err == nil {
			_ = command.Wait()
			c.killed = command.ProcessState != nil && command.ProcessState.Sys().(syscall.WaitStatus).Signal() == syscall.SIGKILL
		}
	}()
	if err = <-started; err != nil {
		_ = conn.Close()
	}
	c.process = command.Process
	return err
}

func (c *child) awaitReady(ctx context.Context) error {
	const patience = 5 * time.Minute
	_ = c.socket.SetReadDeadline(time.Now().Add(patience))
	defer context.AfterFunc(ctx, func() { _ = c.socket.Close() })()
	n, err := c.socket.Read(c.packet[:])
	switch {
	case err != nil:
		return errors.New("it ended before it was ready")
	case n > 1:
		return errors.New(string(c.packet[1:n]))
	}
	return nil
}

func (c *child) send(job Job) error {
	_, _, err := c.socket.WriteMsgUnix(job.Request, unix.UnixRights(int(job.File.Fd())), nil)
	return err
}

// receive passes on the output, and returns the reply and whether it is the last.
func (c *child) receive(ctx context.Context, job Job) (reply []byte, last bool, err error) {
	defer context.AfterFunc(ctx, func() { _ = c.socket.Close() })()
	clock := c.newClock()
	for {
		_ = c.socket.SetReadDeadline(time.Now().Add(min(time.Second, job.Silence)))
		n, err := c.socket.Read(c.packet[:])
		switch silent := errors.Is(err, os.ErrDeadlineExceeded); {
		case ctx.Err() != nil:
			return nil, true, ctx.Err()
		case !silent && err != nil:
			return nil, true, c.causeOfDeath()
		case !silent && c.packet[0] != outputPacket:
			return append([]byte(nil), c.packet[1:n]...), c.packet[0] == lastPacket, nil
		case !silent:
			if _, err := job.Output.Write(c.packet[1:n]); err != nil {
				return nil, true, err
			}
		}
		if clock.advance(n > 0); clock.silence > job.Silence || clock.total > job.Total {
			return nil, true, ErrHung
		}
	}
}

func (c *child) causeOfDeath() error {
	select {
	case <-c.exited:
		if c.killed {
			return ErrKilled
		}
	case <-time.After(5 * time.Second):
	}
	return ErrCrashed
}

// end does not wait long: a read from a dead share outlasts any signal.
func (c *child) end() {
	_, _ = c.process.Kill(), c.socket.Close()
	select {
	case <-c.exited:
	case <-time.After(time.Second):
	}
}

// clock measures the time that a child has had for its work. That is processor time,
// so that a busy machine fails no file, and the time in which it stood still.
type clock struct {
	id             int32
	wall           time.Time
	used           time.Duration
	silence, total time.Duration
}

func (c *child) newClock() *clock {
	const processClock = 2 // as clock_getcpuclockid(3) makes it
	k := &clock{id: int32(^c.process.Pid<<3 | processClock), wall: time.Now()}
	k.used = k.read()
	return k
}

func (k *clock) read() time.Duration {
	var now unix.Timespec
	if unix.ClockGettime(k.id, &now) != nil {
		return k.used
	}
	return time.Duration(now.Nano())
}

func (k *clock) advance(progress bool) {
	used, passed := k.read(), time.Since(k.wall)
	step := used - k.used
	if !progress && step < passed/500 {
		// The cap leaves out the time in which this process stood still too.
		step = min(passed, 2*time.Second)
	}
	k.used, k.wall, k.total, k.silence = used, time.Now(), k.total+step, k.silence+step
	if progress {
		k.silence = 0
	}
}
