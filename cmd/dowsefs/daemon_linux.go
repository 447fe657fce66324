package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"dowsefs/cmd/dowsefs/internal/supervisor"
)

// daemonVariable marks the process that serves a mount in the background. It has
// the same arguments as its parent, and answers on standard output: with an
// address once the mount is up, or else on standard error with the reason.
const daemonVariable = "DOWSEFS_DAEMON"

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
