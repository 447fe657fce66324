package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/sys/unix"

	"dowsefs/cmd/dowsefs/internal/control"
	"dowsefs/fusefs"
)

var unmountCommand = command{
	name: "unmount", operands: "MOUNTPOINT", summary: "Unmount, and return when the index is closed",
	define: func(flags *pflag.FlagSet) func([]string) error {
		indexFlag(flags)
		return func(operands []string) error { return unmount(operands[0]) }
	},
}

func unmount(path string) error {
	mountpoint, err := realMountpoint(path)
	if err != nil {
		return err
	}
	mount, err := mountedOn(mountpoint)
	if err != nil {
		return err
	}
	if mount == nil || mount.FSType != fusefs.Type {
		return fmt.Errorf("%s is not the mountpoint of a dowsefs mount; findmnt -t %s lists them", path, fusefs.Type)
	}
	if !mayUnmount(mount) {
		return fmt.Errorf("only the user who mounted it, or root, may unmount %s", path)
	}
	dead := isDead(mountpoint)
	process := processOf(mountpoint)
	if process >= 0 {
		defer unix.Close(process)
	}
	// A scan that comes upon the mountpoint makes it busy for a moment.
	for range 10 {
		if err = fusefs.Unmount(mountpoint, dead); !errors.Is(err, unix.EBUSY) {
			break
		}
		time.Sleep(20 * time.Millisecond)
	}
	switch {
	case errors.Is(err, unix.EBUSY):
		return fmt.Errorf("%s is busy; close its files and leave its folders (fuser -vm lists who has not), and try again", path)
	case err != nil:
		return fmt.Errorf("unmounting %s: %w", path, err)
	case process >= 0 && !awaitExit(process):
		return fmt.Errorf("%s is unmounted, but its process still runs; a bind mount or a container may be using it", path)
	}
	return nil
}

// processOf returns a pidfd for the process behind a mount, or -1.
func processOf(mountpoint string) int {
	address, _, _ := fusefs.Locate(mountpoint)
	client, err := control.Dial(address, -1)
	if err != nil {
		return -1
	}
	defer client.Close()
	fd, err := unix.PidfdOpen(client.Peer, 0)
	if err != nil {
		return -1
	}
	return fd
}

func awaitExit(process int) bool {
	const patience, reaping = 40 * time.Second, 500 * time.Millisecond
	exited := []unix.PollFd{{Fd: int32(process), Events: unix.POLLIN}}
	for deadline := time.Now().Add(patience); exited[0].Revents == 0; {
		if time.Now().After(deadline) {
			return false
		}
		_, _ = unix.Poll(exited, 1000)
	}
	// Until its parent collects it, the process is still in the table.
	for deadline := time.Now().Add(reaping); unix.PidfdSendSignal(process, 0, nil, 0) == nil && time.Now().Before(deadline); {
		time.Sleep(2 * time.Millisecond)
	}
	return true
}
