package mirror

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"dowsefs/query"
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

// process is the id of a thread group. It is 0 for all that this process cannot see.
type process uint32

func processOf(who fuse.Caller) process {
	// Only a thread that leads its group is found in this way, which costs far less.
	err := unix.Tgkill(int(who.Pid), int(who.Pid), 0)
	if err == nil || errors.Is(err, unix.EPERM) {
		return process(who.Pid)
	}
	group, _ := strconv.ParseUint(strings.Join(statusOf(who.Pid).field("Tgid"), ""), 10, 32)
	return process(group)
}

// credentialsOf adds what a request does not carry. A caller that cannot be seen
// in /proc has its primary group alone.
func credentialsOf(caller fuse.Caller) walker.Credentials {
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

func (m *mirror) searcher(caller fuse.Caller) query.Caller {
	who := query.Caller{UID: caller.Uid, Groups: []uint32{caller.Gid}}
	if caller.Uid != m.self.UID {
		for _, gid := range credentialsOf(caller).Groups {
			who.Groups = append(who.Groups, uint32(gid))
		}
	}
	return who
}

// as runs an operation with the caller's rights, so that the source checks them
// afresh and gives new files their owner and group. Only root can do that: on
// another user's shared mount, the kernel's checks stand alone.
func (m *mirror) as(caller fuse.Caller, operation func() error) error {
	return m.withRightsOf(caller, func() error { return uninterrupted(operation) })
}

// onBehalf runs work on a node as the caller, if a server judges the way there. That may know
// rules which no mode shows, and take root for nobody. Elsewhere the kernel has checked the way.
func (m *mirror) onBehalf(caller fuse.Caller, n *node, work func() error) error {
	if n.volume.traits().Rights != walker.ByServer {
		return work()
	}
	return m.withRightsOf(caller, work)
}

func (m *mirror) withRightsOf(caller fuse.Caller, work func() error) error {
	if m.self.UID != 0 || caller.Uid == 0 && caller.Gid == m.self.GID || m.hasSwitched() {
		return work()
	}
	c := m.self
	c.GID = caller.Gid
	if caller.Uid != 0 {
		c = credentialsOf(caller)
	}
	return c.Do(work)
}

// hasSwitched reports whether this thread has a caller's rights. An invalid id changes nothing.
func (m *mirror) hasSwitched() bool {
	uid, _ := unix.SetfsuidRetUid(-1)
	gid, _ := unix.SetfsgidRetGid(-1)
	return uint32(uid) != m.self.UID || uint32(gid) != m.self.GID
}

// asSelf runs work with the rights of this process, whichever the thread has.
func (m *mirror) asSelf(work func()) {
	if m.hasSwitched() {
		<-start(work)
		return
	}
	work()
}
