package mounting

import (
	"errors"
	"os"
	"os/exec"

	"golang.org/x/sys/unix"
)

const installFUSE = "install FUSE 3 (the package fuse3 on Debian, Ubuntu, Fedora and Arch)"

// Available returns nil if this user can mount on this machine, or else what is missing.
func Available() error {
	if _, err := os.Stat("/dev/fuse"); err != nil {
		return errors.New("there is no /dev/fuse; " + installFUSE + " and run modprobe fuse, or give the container --device /dev/fuse")
	}
	if os.Geteuid() == 0 {
		return nil
	}
	if _, err := fusermount(); err != nil {
		return err
	}
	if unix.Access("/dev/fuse", unix.R_OK|unix.W_OK) != nil {
		return errors.New("you may not open /dev/fuse; as root, run chmod 666 /dev/fuse, which is its usual mode")
	}
	return nil
}

func fusermount() (string, error) {
	for _, name := range []string{"fusermount3", "/bin/fusermount3", "fusermount"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errors.New("the program fusermount3 is missing; " + installFUSE)
}
