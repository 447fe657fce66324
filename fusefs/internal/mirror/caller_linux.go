package mirror

import (
	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"dowsefs/fusefs/internal/calls"
	"dowsefs/query"
	"dowsefs/walker"
)

// IsOwner reports whether the source's own refusals are enough for a caller.
func (m *Mirror) IsOwner(who fuse.Caller) bool { return who.Uid == 0 || who.Uid == m.self.UID }

// Searcher returns a caller as the index knows one.
func (m *Mirror) Searcher(caller fuse.Caller) query.Caller {
	who := query.Caller{UID: caller.Uid, Groups: []uint32{caller.Gid}}
	if caller.Uid != m.self.UID {
		for _, gid := range calls.CredentialsOf(caller).Groups {
			who.Groups = append(who.Groups, uint32(gid))
		}
	}
	return who
}

// as runs an operation with the caller's rights, so that the source checks them
// afresh and gives new files their owner and group. Only root can do that: on
// another user's shared mount, the kernel's checks stand alone.
func (m *Mirror) as(caller fuse.Caller, operation func() error) error {
	return m.withRightsOf(caller, func() error { return uninterrupted(operation) })
}

// onBehalf runs work on a node as the caller, if a server judges the way there. That may know
// rules which no mode shows, and take root for nobody. Elsewhere the kernel has checked the way.
func (m *Mirror) onBehalf(caller fuse.Caller, n *Node, work func() error) error {
	if n.volume.traits().Rights != walker.ByServer {
		return work()
	}
	return m.withRightsOf(caller, work)
}

func (m *Mirror) withRightsOf(caller fuse.Caller, work func() error) error {
	if m.self.UID != 0 || caller.Uid == 0 && caller.Gid == m.self.GID || m.hasSwitched() {
		return work()
	}
	c := m.self
	c.GID = caller.Gid
	if caller.Uid != 0 {
		c = calls.CredentialsOf(caller)
	}
	return c.Do(work)
}

// hasSwitched reports whether this thread has a caller's rights. An invalid id changes nothing.
func (m *Mirror) hasSwitched() bool {
	uid, _ := unix.SetfsuidRetUid(-1)
	gid, _ := unix.SetfsgidRetGid(-1)
	return uint32(uid) != m.self.UID || uint32(gid) != m.self.GID
}

// asSelf runs work with the rights of this process, whichever the thread has.
func (m *Mirror) asSelf(work func()) {
	if m.hasSwitched() {
		<-calls.Start(work)
		return
	}
	work()
}

// withRoomOf runs a write with the rights of this process, but under a guest's quota and without the blocks
// that a disk keeps for root. A server sees to that itself.
func (m *Mirror) withRoomOf(caller fuse.Caller, n *Node, write func() error) error {
	if m.self.UID != 0 || caller.Uid == 0 || n.volume.traits().HasServer {
		return write()
	}
	c := m.self
	c.UID, c.Capabilities = caller.Uid, c.Capabilities&^(1<<unix.CAP_SYS_RESOURCE)
	return c.Do(write)
}
