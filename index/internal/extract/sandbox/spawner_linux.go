package sandbox

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	ownProgram  = "/proc/self/exe"
	spawnerName = "dowsefs-spawner"
)

var errSpawnerGone = errors.New("the process that starts them has ended")

// spawner starts children, through a process that never holds a file of the source.
//
// The parent cannot do so itself. A new process first closes its copy of each open file, and closing
// one on a FUSE share waits for the share. So while one share hung, no child would start.
type spawner struct {
	// closed is done once no process is to be started.
	closed context.Context
	// mu is held for one request and its answer. Ending the process does not take it.
	mu      sync.Mutex
	current atomic.Pointer[process]
}

// restart replaces the spawner's process. The children of the one before are killed.
func (s *spawner) restart() error {
	s.end()
	p, theirs, err := newProcess()
	if err != nil {
		return err
	}
	defer theirs.Close()
	command := &exec.Cmd{
		Path: ownProgram, Args: []string{spawnerName}, Dir: "/", Env: environment, ExtraFiles: []*os.File{theirs},
		SysProcAttr: &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL},
	}
	started := make(chan error)
	go func() {
		// This thread is the parent of the spawner and of its children, which are killed when it ends.
		runtime.LockOSThread()
		err := command.Start()
		p.Process = command.Process
		started <- err
		if err == nil {
			p.reap()
		}
	}()
	if err := <-started; err != nil {
		p.hangUp()
		return err
	}
	s.current.Store(p)
	if s.closed.Err() != nil {
		s.end()
	}
	return nil
}

func (s *spawner) end() {
	if p := s.current.Swap(nil); p != nil {
		p.end()
	}
}

// spawn starts a child, which inherits extra unless that is nil. It closes extra.
func (s *spawner) spawn(ctx context.Context, extra *os.File, args ...string) (*process, error) {
	var child *process
	result := make(chan error)
	go func() {
		var err error
		child, err = s.spawnOrRestart(extra, args)
		extra.Close()
		select {
		case result <- err:
		case <-ctx.Done():
			if err == nil {
				child.end()
			}
		}
	}()
	select {
	case err := <-result:
		return child, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (s *spawner) spawnOrRestart(extra *os.File, args []string) (*process, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	child, err := s.request(extra, args)
	if !errors.Is(err, errSpawnerGone) || s.closed.Err() != nil {
		return child, err
	}
	if err := s.restart(); err != nil {
		return nil, err
	}
	return s.request(extra, args)
}

func (s *spawner) request(extra *os.File, args []string) (*process, error) {
	child, theirs, err := newProcess()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	files := []*os.File{theirs}
	if extra != nil {
		files = append(files, extra)
	}
	child.Process, err = s.ask(append([]string{childName}, args...), files)
	if err != nil {
		child.hangUp()
		return nil, err
	}
	go child.reap()
	return child, nil
}

// ask sends a command line, and is answered by a process id or an error.
func (s *spawner) ask(argv []string, files []*os.File) (*os.Process, error) {
	p := s.current.Load()
	if p == nil {
		return nil, errSpawnerGone
	}
	if err := p.send([]byte(strings.Join(argv, "\x00")), files...); err != nil {
		return nil, errSpawnerGone
	}
	packet := make([]byte, 256)
	n, err := p.socket.Read(packet)
	if err != nil {
		return nil, errSpawnerGone
	}
	answer := string(packet[1:n])
	pid, err := strconv.Atoi(answer)
	if err != nil {
		return nil, errors.New(answer)
	}
	return os.FindProcess(pid)
}

// serveSpawns is the life of the spawner's process.
func serveSpawns() {
	_ = closeInherited(socketFD) // each child does so again, and fails if it cannot
	buffer := make([]byte, packetSize)
	for {
		packet, fds := listen(buffer)
		pid, err := forkChild(strings.Split(string(packet), "\x00"), fds)
		answer := strconv.Itoa(pid)
		if err != nil {
			answer = err.Error()
		}
		say(replyPacket, []byte(answer))
	}
}

// forkChild makes a child of the spawner's parent, which can so wait for it. It closes fds.
func forkChild(argv []string, fds []int) (pid int, err error) {
	files := []uintptr{0, 1, 2}
	for _, fd := range fds {
		defer unix.Close(fd)
		files = append(files, uintptr(fd))
	}
	return syscall.ForkExec(ownProgram, argv, &syscall.ProcAttr{
		Env: environment, Files: files, Sys: &syscall.SysProcAttr{Setpgid: true, Cloneflags: unix.CLONE_PARENT},
	})
}
