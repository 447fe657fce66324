package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sys/unix"

	"dowsefs/cmd/dowsefs/internal/control"
	"dowsefs/cmd/dowsefs/internal/home"
	"dowsefs/cmd/dowsefs/internal/supervisor"
	"dowsefs/fusefs"
)

var unmountCommand = command{
	name: "unmount", operands: "MOUNTPOINT", summary: "Unmount, and return when the index is closed",
	define: func(in *invocation) func() error {
		return func() error { return unmount(in.path()) }
	},
}

func unmount(path string) error {
	mountpoint, err := home.Real(path)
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
	address, _, located := fusefs.Locate(mountpoint)
	client, _ := control.Dial(address, control.AnyOwner) // nil if it is dead, or another user's private mount
	// A scan that comes upon the mountpoint makes it busy for a moment.
	for range 10 {
		err = fusefs.Unmount(mountpoint, isDead(located))
		if !errors.Is(err, unix.EBUSY) {
			break
		}
		time.Sleep(20 * time.Millisecond)
	}
	switch {
	case errors.Is(err, unix.EBUSY):
		return fmt.Errorf("%s is busy; close its files and leave its folders "+
			"(fuser -vm lists who has not), and try again", path)
	case err != nil:
		return fmt.Errorf("unmounting %s: %w", path, err)
	case client != nil && !awaitEnd(client):
		return fmt.Errorf("%s is unmounted, but its process still runs; "+
			"a bind mount or a container may be using it", path)
	}
	return nil
}

// awaitEnd reports whether the process of a mount hung up, as it does once the index is closed.
// Its exit may take as long as a hung share does.
func awaitEnd(client *control.Client) bool {
	const patience, reaping = 40 * time.Second, 500 * time.Millisecond
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	process, err := unix.PidfdOpen(client.Peer, 0)
	ended := client.AwaitHangUp(ctx)
	if err != nil {
		return ended
	}
	defer unix.Close(process)
	_, _ = unix.Poll([]unix.PollFd{{Fd: int32(process), Events: unix.POLLIN}}, int(supervisor.ExitTime.Milliseconds()))
	// Until its parent collects it, the process is still in the table.
	deadline := time.Now().Add(reaping)
	for unix.PidfdSendSignal(process, 0, nil, 0) == nil && time.Now().Before(deadline) {
		time.Sleep(2 * time.Millisecond)
	}
	return ended
}
