package main

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"dowsefs/cmd/dowsefs/internal/supervisor"
	"dowsefs/walker"
)

// daemonVariable marks the process that serves a mount in the background. It has
// the same arguments as its parent, and answers on standard output: with an
// address once the mount is up, or else on standard error with the reason.
const daemonVariable = "DOWSEFS_DAEMON"

const (
	logFile    = "log"
	longestLog = 1 << 20
)

func isDaemon() bool { return os.Getenv(daemonVariable) != "" }

func startDaemon() (address string, _ error) {
	daemon := supervisor.Self(os.Args[1:]...)
	daemon.Env = append(os.Environ(), daemonVariable+"=1")
	daemon.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	answer, err := daemon.StdoutPipe()
	if err != nil {
		return "", err
	}
	complaints, err := daemon.StderrPipe()
	if err != nil {
		return "", err
	}
	// What this process inherited by accident, such as a pipe that its caller
	// waits on, must not live on in the daemon.
	_ = unix.CloseRange(3, ^uint(0), unix.CLOSE_RANGE_CLOEXEC)
	if err := daemon.Start(); err != nil {
		return "", fmt.Errorf("starting the mount's process: %w", err)
	}
	_, _ = io.Copy(os.Stderr, complaints)
	text, _ := io.ReadAll(answer)
	if address = strings.TrimSpace(string(text)); address != "" {
		return address, nil
	}
	if err := daemon.Wait(); daemon.ProcessState.ExitCode() != int(exitError) {
		return "", errors.Join(errors.New("the mount's process ended before it was ready"), err)
	}
	return "", exitError
}

func (o *mountOptions) serveAsDaemon() error {
	signal.Ignore(syscall.SIGPIPE) // the parent may be gone before the answer
	return o.serve(openLog, func(address string) {
		fmt.Println(address)
		redirect(unix.Stdout, os.DevNull)
	})
}

// openLog makes the log standard error, so that it also gets the indexer's
// messages and any panic. Without an index folder there is none.
func openLog(indexFolder *os.File) {
	if indexFolder == nil {
		redirect(unix.Stderr, os.DevNull)
		return
	}
	path := filepath.Join(walker.ProcPath(int(indexFolder.Fd())), logFile)
	if info, err := os.Stat(path); err == nil && info.Size() > longestLog {
		_ = os.Rename(path, path+".old")
	}
	if !redirect(unix.Stderr, path) {
		slog.Warn("this mount has no log")
		redirect(unix.Stderr, os.DevNull)
	}
}

func redirect(fd int, path string) bool {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return false
	}
	defer file.Close()
	return unix.Dup3(int(file.Fd()), fd, 0) == nil
}
