package fusefs

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"dowsefs/query"
)

// credentials are what decides a thread's rights on a file system.
type credentials struct {
	uid, gid     uint32
	groups       []int
	capabilities uint64
}

func ownCredentials() (credentials, error) {
	c := credentials{uid: uint32(os.Geteuid()), gid: uint32(os.Getegid())}
	var sets [2]unix.CapUserData
	err := unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &sets[0])
	if err == nil {
		c.capabilities = uint64(sets[1].Effective)<<32 | uint64(sets[0].Effective)
		c.groups, err = unix.Getgroups()
	}
	return c, err
}

// threadStatus is the text of /proc/PID/status. It is empty if the thread cannot be seen.
type threadStatus string

func statusOf(pid uint32) threadStatus {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	return threadStatus(text)
}

func (s threadStatus) field(name string) []string {
	_, rest, _ := strings.Cut(string(s), "\n"+name+":")
	line, _, _ := strings.Cut(rest, "\n")
	return strings.Fields(line)
}

func (s threadStatus) mask(name string) uint64 {
	mask, _ := strconv.ParseUint(strings.Join(s.field(name), ""), 16, 64)
	return mask
}

// credentialsOf adds what a request does not carry. A caller that cannot be seen
// in /proc has its primary group alone.
func credentialsOf(caller fuse.Caller) credentials {
	const fsuid = 3
	c := credentials{uid: caller.Uid, gid: caller.Gid}
	thread := statusOf(caller.Pid)
	uids := thread.field("Uid")
	if len(uids) <= fsuid || uids[fsuid] != strconv.FormatUint(uint64(caller.Uid), 10) {
		return c
	}
	for _, group := range thread.field("Groups") {
		if gid, err := strconv.Atoi(group); err == nil {
			c.groups = append(c.groups, gid)
		}
	}
	// Anybody has every capability in a user namespace of their own.
	if mask := thread.mask("CapEff"); mask != 0 {
		theirs, _ := os.Readlink(fmt.Sprintf("/proc/%d/ns/user", caller.Pid))
		if ours, err := os.Readlink("/proc/self/ns/user"); err == nil && ours == theirs {
			c.capabilities = mask
		}
	}
	return c
}

func (m *mirror) searcher(caller fuse.Caller) query.Caller {
	who := query.Caller{UID: caller.Uid, Groups: []uint32{caller.Gid}}
	if caller.Uid != m.self.uid {
		for _, gid := range credentialsOf(caller).groups {
			who.Groups = append(who.Groups, uint32(gid))
		}
	}
	return who
}

// as runs an operation with the caller's rights, so that the source checks them
// afresh and gives new files their owner and group. Only root can do that: on
// another user's shared mount, the kernel's checks stand alone.
func (m *mirror) as(caller fuse.Caller, operation func() error) error {
	if m.self.uid != 0 || caller.Uid == 0 && caller.Gid == m.self.gid {
		return uninterrupted(operation)
	}
	c := m.self
	c.gid = caller.Gid
	if caller.Uid != 0 {
		c = credentialsOf(caller)
		c.capabilities &= m.self.capabilities
	}
	runtime.LockOSThread()
	defer func() {
		// A thread that cannot get its own rights back ends with its goroutine.
		if setCapabilities(m.self.capabilities) == nil && m.self.assume() == nil {
			runtime.UnlockOSThread()
		}
	}()
	if err := c.assume(); err != nil {
		return fmt.Errorf("%w: %s", unix.EACCES, err.Error())
	}
	return uninterrupted(operation)
}

// assume changes this thread alone: these are the raw system calls.
func (c credentials) assume() error {
	if err := unix.Setgroups(c.groups); err != nil {
		return err
	}
	if err := errors.Join(unix.Setfsgid(int(c.gid)), unix.Setfsuid(int(c.uid))); err != nil {
		return err
	}
	// setfsuid reports no failure, but an invalid id makes it tell the current one.
	if uid, _ := unix.SetfsuidRetUid(-1); uint32(uid) != c.uid {
		return unix.EPERM
	}
	return setCapabilities(c.capabilities)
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
