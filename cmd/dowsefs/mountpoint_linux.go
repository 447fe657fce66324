package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/moby/sys/mountinfo"

	"dowsefs/fusefs"
)

// mountedOn returns the topmost mount on a real path, or nil.
func mountedOn(path string) (*mountinfo.Info, error) {
	mounts, err := mountinfo.GetMounts(func(m *mountinfo.Info) (skip, stop bool) { return m.Mountpoint != path, false })
	if len(mounts) == 0 {
		return nil, err
	}
	return mounts[len(mounts)-1], err
}

func mayUnmount(mount *mountinfo.Info) bool {
	uid := os.Geteuid()
	return uid == 0 || slices.Contains(strings.Split(mount.VFSOptions, ","), "user_id="+strconv.Itoa(uid))
}

// isDead tells a mount whose process was killed, by the error of [fusefs.Locate]. A stat would
// still be answered from the kernel's cache, and a statfs would go on to the source.
func isDead(located error) bool {
	return errors.Is(located, syscall.ENOTCONN) || errors.Is(located, syscall.ECONNABORTED)
}

// checkMountpoint clears a dead mount away, and refuses a place where a mount
// would hide something other than its own source.
func checkMountpoint(mountpoint, source string) error {
	mount, err := mountedOn(mountpoint)
	_, _, located := fusefs.Locate(mountpoint)
	switch {
	case err != nil:
		return err
	case mount != nil && mount.FSType == fusefs.Type && isDead(located):
		if err := fusefs.Unmount(mountpoint, true); err != nil {
			return fmt.Errorf("clearing the dead mount on %s: %w", mountpoint, err)
		}
		return checkMountpoint(mountpoint, source)
	case mount != nil && (mount.FSType == fusefs.Type || mountpoint != source):
		return fmt.Errorf("the mountpoint %s is busy: %s is already mounted there; unmount it, or choose another",
			mountpoint, mount.Source)
	case mountpoint == source:
		return nil
	}
	folder, err := os.OpenFile(mountpoint, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("the mountpoint %s cannot be used: %w", mountpoint, errors.Unwrap(err))
	}
	defer folder.Close()
	_, err = folder.Readdirnames(1)
	if err == nil {
		return fmt.Errorf("the mountpoint %s is not empty, and a mount would hide its files; "+
			"choose an empty or new folder (the order is SOURCE MOUNTPOINT)", mountpoint)
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
