package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/landlock-lsm/go-landlock/landlock"
	landlocksys "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// programArgument makes a child become the program that follows it.
const programArgument = "--program"

// ProgramInput is the path by which a program opens its file.
const ProgramInput = "/proc/self/fd/0"

// programCalls are what a program needs beyond a parser's calls, to be loaded and to
// open its file. Landlock decides which paths they reach.
var programCalls = []string{
	"execve", "open", "openat", "access", "stat", "fstat", "newfstatat", "statx", "stat64", "fstat64", "lseek", "_llseek",
	"readlink", "readlinkat", "getdents64", "arch_prctl", "set_tid_address", "set_thread_area", "set_tls",
	"getrusage", "sysinfo", "uname", "getuid", "geteuid", "getgid", "getegid", "poll", "ppoll",
	"getpgrp", "getpgid", "getcwd", // for bash, in which some systems wrap their programs
}

// CanRunPrograms reports whether the kernel has the Landlock that [Pool.RunProgram] needs.
func CanRunPrograms() bool {
	version, err := landlocksys.LandlockGetABIVersion()
	return err == nil && version > 0
}

// Program is one that is installed.
type Program struct {
	Path string
	Args []string
	// Limit is on its processor time.
	Limit time.Duration
	// IsIdle gives it only the time that nothing else wants.
	IsIdle bool
}

// ErrExhausted is the error for a program that has used up its time.
var ErrExhausted = fmt.Errorf("%w, as its time was up", ErrCrashed)

// RunProgram runs an installed program with a child's limits. Of all files it can read
// its own, the system's libraries and [ProgramInput], and write none. It ends with ctx as Run does.
func (p *Pool) RunProgram(ctx context.Context, program Program, file *os.File, output io.Writer) error {
	return p.untilClosed(ctx, func(ctx context.Context) error {
		ctx, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		err := p.runProgram(ctx, program, file, output, cancel)
		if err != nil && errors.Is(context.Cause(ctx), ErrHung) {
			return ErrHung
		}
		return err
	})
}

// watch gives up on a program that stands still for six times its limit. One that gets any
// processor time does not, however busy the machine is.
func (p *process) watch(ctx context.Context, limit time.Duration, giveUp func(error)) {
	clock, tick := p.newClock(), time.NewTicker(limit)
	defer tick.Stop()
	for used, still := clock.read(), 0; still < 6; still++ {
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
		}
		if now := clock.read(); now != used {
			used, still = now, 0
		}
	}
	giveUp(ErrHung)
}

func (p *Pool) runProgram(ctx context.Context, wanted Program, file *os.File, output io.Writer, giveUp func(error)) error {
	args := append([]string{programArgument, wanted.Limit.String(), wanted.Path}, wanted.Args...)
	ours, theirs, err := os.Pipe()
	if err != nil {
		return errors.Join(ErrStart, err)
	}
	defer ours.Close()
	defer context.AfterFunc(ctx, func() { ours.Close() })()
	program, err := p.spawner.spawn(ctx, theirs, args...)
	if err != nil {
		return errors.Join(ErrStart, err)
	}
	defer program.end()
	go program.watch(ctx, wanted.Limit, giveUp)
	if wanted.IsIdle { // its main thread is the one that becomes the program
		_ = unix.SchedSetAttr(program.Pid, &unix.SchedAttr{Policy: unix.SCHED_IDLE, Nice: 19}, 0)
	}
	if err := program.send([]byte("input"), file); err != nil {
		return errors.Join(ErrStart, err)
	}
	if _, err := io.Copy(output, ours); err != nil {
		return ErrCrashed
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-program.exited:
	}
	switch state := program.state; {
	case state == nil:
		return ErrCrashed
	case state.Success():
		return nil
	case state.UserTime()+state.SystemTime() >= wanted.Limit:
		return ErrExhausted
	case program.wasKilled():
		return ErrKilled
	}
	return ErrCrashed
}

// becomeProgram returns only if it fails.
func becomeProgram(limit string, args []string) error {
	_, input := listen(make([]byte, packetSize))
	err := errors.Join(unix.Dup3(input[0], unix.Stdin, 0), unix.Dup3(extraFD, unix.Stdout, 0))
	if err != nil {
		return err
	}
	most, err := time.ParseDuration(limit)
	if err != nil {
		return err
	}
	path, err := filepath.EvalSymlinks(args[0])
	if err != nil {
		return err
	}
	seconds := uint64(most/time.Second) + 1
	processorTime := &unix.Rlimit{Cur: seconds, Max: seconds}
	err = errors.Join(limitResources(unix.Stderr), unix.Setrlimit(unix.RLIMIT_CPU, processorTime))
	if err != nil {
		return err
	}
	prefix := filepath.Join(path, "..", "..")
	libraries := []string{"/usr", "/lib", "/lib64", "/nix/store", prefix + "/lib", prefix + "/share/tessdata"}
	err = landlock.V3.BestEffort().RestrictPaths(
		landlock.RODirs(libraries...).IgnoreIfMissing(),
		landlock.ROFiles(path, ProgramInput, "/etc/ld.so.cache").IgnoreIfMissing())
	if err == nil {
		err = filterCalls(programCalls...)
	}
	if err != nil {
		return err
	}
	return syscall.Exec(path, args, []string{"OMP_THREAD_LIMIT=1"})
}
