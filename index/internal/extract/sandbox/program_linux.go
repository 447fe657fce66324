package sandbox

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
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
}

// CanRunPrograms reports whether the kernel has the Landlock that [RunProgram] needs.
func CanRunPrograms() bool {
	version, err := landlocksys.LandlockGetABIVersion()
	return err == nil && version > 0
}

// RunProgram runs an installed program with a child's limits. Of all files it can read
// its own, the system's libraries and [ProgramInput], and write none.
func RunProgram(ctx context.Context, file *os.File, output io.Writer, limit time.Duration, path string, args ...string) error {
	// The wall clock is for one that stands still, and allows for a busy machine.
	limited, cancel := context.WithTimeout(ctx, 6*limit)
	defer cancel()
	command := exec.CommandContext(limited, "/proc/self/exe")
	command.Args = append([]string{childName, programArgument, limit.String(), path}, args...)
	command.Stdin, command.Stdout, command.Dir, command.Env, command.WaitDelay = file, output, "/", []string{}, time.Second
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	runtime.LockOSThread() // see Pdeathsig
	defer runtime.UnlockOSThread()
	if err := command.Start(); err != nil {
		return errors.Join(ErrStart, err)
	}
	switch err := command.Wait(); {
	case ctx.Err() != nil:
		return ctx.Err()
	case limited.Err() != nil:
		return ErrHung
	case err != nil:
		return ErrCrashed
	}
	return nil
}

// becomeProgram returns only if it fails.
func becomeProgram(limit string, args []string) error {
	most, err := time.ParseDuration(limit)
	if err != nil {
		return err
	}
	path, err := filepath.EvalSymlinks(args[0])
	if err != nil {
		return err
	}
	seconds := uint64(most/time.Second) + 1
	if err := errors.Join(limitResources(unix.Stderr), unix.Setrlimit(unix.RLIMIT_CPU, &unix.Rlimit{Cur: seconds, Max: seconds})); err != nil {
		return err
	}
	libraries := []string{"/usr", "/lib", "/lib64", "/nix/store", filepath.Join(path, "..", "..", "lib")}
	err = landlock.V3.BestEffort().RestrictPaths(
		landlock.RODirs(libraries...).IgnoreIfMissing(), landlock.ROFiles(path, ProgramInput, "/etc/ld.so.cache").IgnoreIfMissing())
	if err == nil {
		err = filterCalls(programCalls...)
	}
	if err != nil {
		return err
	}
	return syscall.Exec(path, args, nil)
}
