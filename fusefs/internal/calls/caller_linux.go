package calls

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"dowsefs/walker"
)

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

// Process is the id of a thread group. It is 0 for all that this process cannot see.
type Process uint32

// ProcessOf returns that of a calling thread.
func ProcessOf(who fuse.Caller) Process {
	// Only a thread that leads its group is found in this way, which costs far less.
	err := unix.Tgkill(int(who.Pid), int(who.Pid), 0)
	if err == nil || errors.Is(err, unix.EPERM) {
		return Process(who.Pid)
	}
	group, _ := strconv.ParseUint(strings.Join(statusOf(who.Pid).field("Tgid"), ""), 10, 32)
	return Process(group)
}

// CredentialsOf adds what a request does not carry. A caller that cannot be seen
// in /proc has its primary group alone.
func CredentialsOf(caller fuse.Caller) walker.Credentials {
	const fsuid = 3
	c := walker.Credentials{UID: caller.Uid, GID: caller.Gid}
	thread := statusOf(caller.Pid)
	uids := thread.field("Uid")
	if len(uids) <= fsuid || uids[fsuid] != strconv.FormatUint(uint64(caller.Uid), 10) {
		return c
	}
	for _, group := range thread.field("Groups") {
		if gid, err := strconv.Atoi(group); err == nil {
			c.Groups = append(c.Groups, gid)
		}
	}
	// Anybody has every capability in a user namespace of their own.
	if mask := thread.mask("CapEff"); mask != 0 {
		theirs, _ := os.Readlink(fmt.Sprintf("/proc/%d/ns/user", caller.Pid))
		if ours, err := os.Readlink("/proc/self/ns/user"); err == nil && ours == theirs {
			c.Capabilities = mask
		}
	}
	return c
}

// HasEnded is false for a thread that is hidden from this process.
func HasEnded(who fuse.Caller) bool {
	return who.Pid != 0 && errors.Is(unix.Kill(int(who.Pid), 0), unix.ESRCH)
}
