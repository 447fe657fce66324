package walker

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"sync"

	"golang.org/x/sys/unix"
)

// Credentials are what decides a thread's rights on a file system.
type Credentials struct {
	UID, GID uint32
	Groups   []int
	// Capabilities is the effective set, as a mask.
	Capabilities uint64
}

// OwnCredentials returns those that the process had at its first call. They are shared, so the
// caller does not change their groups.
func OwnCredentials() (Credentials, error) { return ownCredentials() }

var ownCredentials = sync.OnceValues(func() (Credentials, error) {
	c := Credentials{UID: uint32(os.Geteuid()), GID: uint32(os.Getegid())}
	var sets [2]unix.CapUserData
	err := unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &sets[0])
	if err == nil {
		c.Capabilities = uint64(sets[1].Effective)<<32 | uint64(sets[0].Effective)
		c.Groups, err = unix.Getgroups()
	}
	return c, err
})

// Do runs an operation on a thread that has these credentials, less the capabilities that the
// process lacks. Goroutines that the operation starts do not have them, and calls do not nest.
// Only root can take on credentials; others get EACCES.
func (c Credentials) Do(operation func() error) error {
	own, err := ownCredentials()
	if err != nil {
		return err
	}
	c.Capabilities &= own.Capabilities
	runtime.LockOSThread()
	defer func() {
		// A thread that cannot get its own rights back ends with its goroutine.
		if setCapabilities(own.Capabilities) == nil && own.assume() == nil {
			runtime.UnlockOSThread()
		}
	}()
	if err := c.assume(); err != nil {
		return fmt.Errorf("%w: %s", unix.EACCES, err.Error())
	}
	return operation()
}

// assume changes this thread alone: these are the raw system calls.
func (c Credentials) assume() error {
	if err := unix.Setgroups(c.Groups); err != nil {
		return err
	}
	if err := errors.Join(unix.Setfsgid(int(c.GID)), unix.Setfsuid(int(c.UID))); err != nil {
		return err
	}
	// setfsuid reports no failure, but an invalid id makes it tell the current one.
	if uid, _ := unix.SetfsuidRetUid(-1); uint32(uid) != c.UID {
		return unix.EPERM
	}
	return setCapabilities(c.Capabilities)
}

func setCapabilities(effective uint64) error {
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var sets [2]unix.CapUserData
	if err := unix.Capget(&header, &sets[0]); err != nil {
		return err
	}
	sets[0].Effective, sets[1].Effective = uint32(effective), uint32(effective>>32)
	return unix.Capset(&header, &sets[0])
}
