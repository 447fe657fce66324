package fusefs

import (
	"slices"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"dowsefs/walker"
)

// retry is how far a thread has come since confirmNames sent it back.
type retry uint8

const (
	awaited retry = iota + 1
	// reopened lasts for the truncation that follows an open with O_TRUNC, which
	// the kernel would not repeat a second time.
	reopened
)

// confirmNames gives ESTALE if a name that the kernel may have cached leads elsewhere
// by now, while a handle or another name would still reach the old file. It suits
// only calls that the kernel then repeats after a fresh lookup. A thread that comes
// back means this very file, by a good name or through /proc, and is let through.
func (m *mirror) confirmNames(in *fuse.InHeader, opens bool) error {
	m.mu.Lock()
	n := m.nodes[in.NodeId]
	state := n.sentBack[in.Pid]
	if delete(n.sentBack, in.Pid); state == awaited && opens {
		n.sentBack[in.Pid] = reopened
	}
	settled := state == awaited || state == reopened && !opens || n.kind == unix.S_IFDIR || len(n.handles) == 0 && len(n.places) < 2
	m.mu.Unlock()
	if settled || !m.hasStaleName(n) {
		return nil
	}
	m.renaming.RLock()
	defer m.renaming.RUnlock()
	if !m.hasStaleName(n) {
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if n.sentBack == nil {
		n.sentBack = map[uint32]retry{}
	}
	n.sentBack[in.Pid] = awaited
	return unix.ESTALE
}

func (m *mirror) hasStaleName(n *node) bool {
	m.mu.Lock()
	paths := n.paths()
	m.mu.Unlock()
	return slices.ContainsFunc(paths, func(path string) bool {
		fd, err := m.source.Open(path, unix.O_PATH)
		if err != nil {
			return walker.Gone(err)
		}
		defer unix.Close(fd)
		st, err := statAt(fd, "")
		return err == nil && !n.is(&st)
	})
}
