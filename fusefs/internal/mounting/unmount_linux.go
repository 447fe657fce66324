package mounting

import (
	"errors"
	"fmt"
	"os/exec"
	"strings"

	"golang.org/x/sys/unix"
)

// Unmount ends the mount at a path, whichever process serves it. A busy mount
// gives EBUSY; if lazy, it leaves the path at once and ends with its last user.
func Unmount(mountpoint string, lazy bool) error {
	flags, option := unix.UMOUNT_NOFOLLOW, "-u"
	if lazy {
		flags, option = flags|unix.MNT_DETACH, "-uz"
	}
	err := unix.Unmount(mountpoint, flags)
	if !errors.Is(err, unix.EPERM) {
		return err
	}
	program, err := fusermount()
	if err != nil {
		return err
	}
	command := exec.Command(program, option, "--", mountpoint)
	command.Env = []string{"LC_ALL=C"}
	output, err := command.CombinedOutput()
	switch message := strings.TrimSpace(string(output)); {
	case err == nil:
		return nil
	case strings.HasSuffix(message, "resource busy"):
		return unix.EBUSY
	default:
		return fmt.Errorf("%s (%w)", message, err)
	}
}
