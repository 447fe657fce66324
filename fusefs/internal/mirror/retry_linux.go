package mirror

import (
	"errors"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"dowsefs/walker"
)

// retry is a thread's second try at a call, under the mirror's mu.
//
// A call reaches the mount in steps: lookups, and then the operation on a node. If a name is
// replaced in between, the operation gives ESTALE and the kernel starts again, but only once.
// So what the lookups of that second try find is held for the thread, as a local disk holds it.
type retry struct {
	// stale is the node that gave ESTALE, until something is looked up.
	stale *Node
	// found has a descriptor of each node that was looked up since. It is nil for a file on a
	// share: that would not keep the file on the server, and would leave a trace if it is removed.
	found   map[*Node]*handle
	lookups int
	// opened is the file that the try ended with. O_TRUNC then comes as a step of its own.
	opened *Node
	expiry *time.Timer
}

// The mount cannot tell when every kind of call is over, so a retry ends at these limits.
const (
	retryTime    = 2 * time.Second
	retryLookups = 256
)

// sendBack notes that a thread is given ESTALE.
func (m *Mirror) sendBack(who fuse.Caller, stale *Node) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.endRetry(who)
	r := &retry{stale: stale, found: map[*Node]*handle{}}
	r.expiry = time.AfterFunc(retryTime, func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		if m.retries[who] == r {
			m.endRetry(who)
		}
	})
	m.retries[who] = r
}

// endRetry needs mu.
func (m *Mirror) endRetry(who fuse.Caller) {
	if r := m.retries[who]; r != nil {
		r.expiry.Stop()
		r.letGo()
		delete(m.retries, who)
	}
}

// letGo needs mu, under which nothing may wait for the disk.
func (r *retry) letGo() {
	for n, pin := range r.found {
		n.retries--
		go pin.closeUnused()
	}
	r.stale, r.found = nil, nil
}

// noteOpened ends a thread's retry, but for the truncation that may follow.
func (m *Mirror) noteOpened(who fuse.Caller, n *Node, isWritable bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	r := m.retries[who]
	_, isFound := m.found(who, n)
	if r == nil || !isWritable || !isFound && r.stale != n {
		m.endRetry(who)
		return
	}
	r.letGo()
	r.opened = n
}

// isRetrying reports whether what a thread looks up is to be held.
func (m *Mirror) isRetrying(who fuse.Caller) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	r := m.retries[who]
	return r != nil && r.opened == nil
}

// HoldOnRetry runs a lookup in a virtual folder. If that is part of a second try after ESTALE, a real node
// that it finds stays within the caller's reach until the call is over.
func (m *Mirror) HoldOnRetry(who fuse.Caller, out *fuse.EntryOut, lookUp func() error) error {
	return m.lookUpToHold(who, out, lookUp, m.reachByName)
}

// lookUpToHold runs a lookup. In a retry it then holds the node that was found by the descriptor
// that open gives, and looks again if that is another's already.
func (m *Mirror) lookUpToHold(
	who fuse.Caller, out *fuse.EntryOut, lookUp func() error, open func(*Node) (held, error),
) error {
	const mostTries = 64
	for try := 1; ; try++ {
		err := lookUp()
		if err != nil || IsVirtual(out.NodeId) || !m.isRetrying(who) {
			return err
		}
		n := m.Node(out.NodeId)
		err = m.holdFor(who, n, open)
		if err == nil || try == mostTries {
			// A later call must not come by this node without asking.
			out.SetEntryTimeout(0)
			return nil
		}
		m.Forget(n.id, 1)
	}
}

// holdFor gives ESTALE if the node has lost its name already.
func (m *Mirror) holdFor(who fuse.Caller, n *Node, open func(*Node) (held, error)) error {
	var pin *handle
	if n.kind == unix.S_IFDIR || !n.volume.traits().HasServer {
		h, err := open(n)
		if errors.Is(err, unix.ESTALE) {
			return err
		}
		if err == nil { // else the operation itself says what is wrong
			pin = &handle{fd: h.fd}
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	r := m.retries[who]
	if r == nil || r.opened != nil {
		go pin.closeUnused()
		return nil
	}
	if earlier, ok := r.found[n]; ok {
		go earlier.closeUnused()
	} else {
		n.retries++
	}
	r.found[n], r.stale = pin, nil
	r.expiry.Reset(retryTime)
	r.lookups++
	if r.lookups > retryLookups {
		m.endRetry(who)
	}
	return nil
}

// openEntry opens the node that a name in an open folder should stand for. It leaves
// the top of a share alone, as the folder is locked meanwhile.
func (m *Mirror) openEntry(n *Node, folderFD int, name string) (held, error) {
	if m.shares.mayBeTop(name) {
		return held{}, unix.EAGAIN
	}
	h, err := hold(unix.Openat(folderFD, name, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0))
	if walker.Gone(err) || err == nil && !m.recognizes(n, &h.st) {
		h.close()
		return held{}, unix.ESTALE
	}
	return h, err
}

// reachAsFound reaches a node that has lost its name since a thread's retry looked it up. For a
// file on a share it gives the file that has the name now.
func (m *Mirror) reachAsFound(who fuse.Caller, n *Node) (held, error) {
	m.mu.Lock()
	pin, isFound := m.found(who, n)
	if pin != nil {
		defer m.mu.Unlock()
		return pin.lend(), nil
	}
	paths := n.paths()
	m.mu.Unlock()
	if !isFound || n.kind == unix.S_IFDIR || len(paths) == 0 {
		return held{}, unix.ESTALE
	}
	h, err := hold(m.source.Open(paths[0], unix.O_PATH))
	if err == nil && h.st.kind() != n.kind {
		h.close()
		return held{}, unix.ESTALE
	}
	return h, err
}

// found needs mu.
func (m *Mirror) found(who fuse.Caller, n *Node) (pin *handle, ok bool) {
	if r := m.retries[who]; r != nil {
		pin, ok = r.found[n]
	}
	return pin, ok
}

// isOvertaken reports whether an operation in a retry has failed because a server replaced
// the file in the very midst of it.
func (m *Mirror) isOvertaken(who fuse.Caller, n *Node, err error) bool {
	if !errors.Is(err, unix.ESTALE) && !errors.Is(err, unix.ENOENT) {
		return false
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	pin, isFound := m.found(who, n)
	return isFound && pin == nil
}

// confirmNames gives ESTALE if a name that the kernel may have cached leads elsewhere by now, while
// a handle or another name would still reach the old file. It suits only calls that the kernel
// repeats. A thread that comes back means this very file, by a good name or through /proc.
func (m *Mirror) confirmNames(who fuse.Caller, n *Node, opens bool) error {
	m.mu.Lock()
	_, cameBack := m.found(who, n)
	if r := m.retries[who]; r != nil {
		cameBack = cameBack || r.stale == n || r.opened == n && !opens
	}
	hasOneWay := n.kind == unix.S_IFDIR || len(n.handles) == 0 && len(n.places) < 2
	m.mu.Unlock()
	if cameBack || hasOneWay {
		return nil
	}
	return m.withPaths(n, func(paths []string) error { return m.confirmPaths(n, paths) })
}

// confirmPaths gives ESTALE if one of a node's paths is known to lead elsewhere, or is barred.
func (m *Mirror) confirmPaths(n *Node, paths []string) error {
	for _, path := range paths {
		h, err := hold(m.source.Open(path, unix.O_PATH))
		h.close()
		if walker.Gone(err) || errors.Is(err, unix.EACCES) || err == nil && !m.recognizes(n, &h.st) {
			return unix.ESTALE
		}
	}
	return nil
}
