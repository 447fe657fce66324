package fusefs

import (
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
	n, err := m.awaitNode(in)
	if err != nil {
		return err
	}
	m.mu.Lock()
	state := n.sentBack[in.Pid]
	delete(n.sentBack, in.Pid)
	if state == awaited && opens {
		n.sentBack[in.Pid] = reopened
	}
	cameBack := state == awaited || state == reopened && !opens
	hasOneWay := n.kind == unix.S_IFDIR || len(n.handles) == 0 && len(n.places) < 2
	m.mu.Unlock()
	if cameBack || hasOneWay {
		return nil
	}
	err = m.withPaths(n, func(paths []string) error { return m.confirmPaths(n, paths) })
	if err == nil {
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if n.sentBack == nil {
		n.sentBack = map[uint32]retry{}
	}
	n.sentBack[in.Pid] = awaited
	return err
}

// confirmPaths gives ESTALE if one of a node's paths is known to lead elsewhere.
func (m *mirror) confirmPaths(n *node, paths []string) error {
	for _, path := range paths {
		h, err := hold(m.source.Open(path, unix.O_PATH))
		h.close()
		if walker.Gone(err) || err == nil && !n.is(&h.st) {
			return unix.ESTALE
		}
	}
	return nil
}
