package mirror

import (
	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"dowsefs/fusefs/internal/calls"
	"dowsefs/walker"
)

// An automount point is one node, whether or not anything is mounted on it just now. The mount holds
// no descriptor for a working folder, so a share can expire under one, and must come back unnoticed.

// isTrigger reports whether entering a folder may mount a file system. It needs mu.
func (m *Mirror) isTrigger(st *stat) bool {
	v := m.volumes[st.key().device]
	return st.Attributes&unix.STATX_ATTR_AUTOMOUNT != 0 || v != nil && v.traits().Automount
}

// isAutomounted counts in what a share mounts by itself, as NFS does for another export.
func isAutomounted(mount walker.Mount, outer *volume) bool {
	around := outer.traits()
	return mount.Expiry > 0 || outer.isAutomounted || around.HasServer && around.Type == mount.Type
}

// volumeFor returns the volume of a new node. That of an automount point stands for whatever
// may be mounted there. It needs mu.
func (m *Mirror) volumeFor(at place, st *stat) *volume {
	v := m.volumes[st.key().device]
	if st.kind() != unix.S_IFDIR || !m.isTrigger(st) && (!st.isMountRoot() || !v.isAutomounted) {
		return v
	}
	path, _ := at.path()
	anyShare := walker.Traits{HasServer: true, Rights: walker.ByServer, Automount: true}
	point := newVolume(walker.Mount{Path: path, Traits: anyShare}, path)
	point.isAutomounted = true
	return point
}

// trigger has the file system of an automount point mounted. To look at the point does not.
func (m *Mirror) trigger(who fuse.Caller, n *Node) error {
	if !n.isAutomount {
		return nil
	}
	path, err := m.PathOf(n)
	if err != nil {
		return unix.ESTALE
	}
	var outcome error
	done := calls.Start(func() {
		outcome = m.as(who, func() error {
			fd, err := m.source.Open(path, unix.O_PATH|unix.O_DIRECTORY)
			if err == nil {
				err = unix.Close(fd)
			}
			return err
		})
	})
	if err := calls.Await(who, func() <-chan struct{} { return done }); err != nil {
		return err
	}
	return outcome
}
