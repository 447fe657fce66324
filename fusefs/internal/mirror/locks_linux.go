package mirror

import (
	"errors"
	"math"
	"sync"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"dowsefs/fusefs/internal/calls"
	"dowsefs/walker"
)

// locks puts a node's locks on the source, where its other users see them. A
// flock sits on its handle's descriptor. Record locks belong to an owner, across
// all of its handles, so each owner gets a descriptor with open-file locks on it.
// Where a lock bars every other descriptor from the range, the first owner to lock through a handle
// borrows that of the handle.
type locks struct {
	mu     sync.Mutex
	owners map[lockKey]*lockOwner
	// holders has the handles that locks were taken through, and when each was
	// last closed.
	holders map[*handle]time.Time
	// granted is when a lock was last taken.
	granted time.Time
}

// lockKey has a handle only where locks belong to one.
type lockKey struct {
	owner  uint64
	handle *handle
}

func (h *handle) lockKey(owner uint64) lockKey {
	if h.node.volume.traits().HandleLocks {
		return lockKey{owner, h}
	}
	return lockKey{owner: owner}
}

type lockOwner struct {
	fd  int
	via *handle
	pid uint32
}

func (o *lockOwner) isBorrower() bool { return o.fd == o.via.fd }

// releaseTime is how long the kernel may take to release a handle after close has
// returned.
const releaseTime = 100 * time.Millisecond

func (m *Mirror) GetLk(_ <-chan struct{}, in *fuse.LkIn, out *fuse.LkOut) fuse.Status {
	h := m.handle(in.Fh)
	l := &h.node.locks
	l.mu.Lock()
	defer l.mu.Unlock()
	fd := h.fd
	if owner := l.owners[h.lockKey(in.Owner)]; owner != nil {
		fd = owner.fd
	}
	blocker, err := blockerOf(fd, recordOf(in.Lk))
	out.Lk = fuse.FileLock{Typ: uint32(blocker.Type), Start: uint64(blocker.Start), End: math.MaxInt64, Pid: uint32(max(blocker.Pid, 0))}
	if blocker.Len > 0 {
		out.Lk.End = uint64(blocker.Start + blocker.Len - 1)
	}
	if blocker.Type != unix.F_UNLCK && blocker.Pid < 0 {
		out.Lk.Pid = l.pidBehind(blocker, in)
	}
	return calls.Status(err)
}

// pidBehind finds whose lock is in the way: a descriptor is not blocked by its own.
func (l *locks) pidBehind(blocker unix.Flock_t, in *fuse.LkIn) (pid uint32) {
	for key, owner := range l.owners {
		if key.owner == in.Owner {
			continue
		}
		if theirs, err := blockerOf(owner.fd, recordOf(in.Lk)); err == nil && theirs != blocker {
			return owner.pid
		}
		pid = owner.pid // one of several with equal read locks
	}
	return pid
}

func recordOf(lock fuse.FileLock) unix.Flock_t {
	record := unix.Flock_t{Type: int16(lock.Typ), Start: int64(lock.Start)}
	if lock.End != math.MaxInt64 {
		record.Len = int64(lock.End - lock.Start + 1)
	}
	return record
}

func blockerOf(fd int, record unix.Flock_t) (unix.Flock_t, error) {
	err := unix.FcntlFlock(uintptr(fd), unix.F_OFD_GETLK, &record)
	return record, err
}

func (m *Mirror) SetLk(cancel <-chan struct{}, in *fuse.LkIn) fuse.Status {
	return m.lock(cancel, in, false)
}

func (m *Mirror) SetLkw(cancel <-chan struct{}, in *fuse.LkIn) fuse.Status {
	return m.lock(cancel, in, true)
}

// lock waits by asking again, since a thread that waits in the kernel cannot be
// called off when the program gets a signal.
func (m *Mirror) lock(cancel <-chan struct{}, in *fuse.LkIn, wait bool) fuse.Status {
	const longestPause = 20 * time.Millisecond
	h := m.handle(in.Fh)
	for pause := 100 * time.Microsecond; ; pause = min(2*pause, longestPause) {
		var leaving bool
		err := m.onBehalf(in.Caller, h.node, func() (err error) {
			leaving, err = h.node.locks.try(h, in)
			return err
		})
		if err == nil && in.Lk.Typ != unix.F_UNLCK {
			m.refreshForLock(h.node)
		}
		if !h.isHeldByAnother(err) || !wait && !leaving {
			return calls.Status(err)
		}
		if !wait {
			cancel = nil
		}
		select {
		case <-cancel:
			return fuse.EINTR
		case <-time.After(pause):
		}
	}
}

// refreshForLock drops what the kernel has of a file, as NFS does at each lock. The last holder may have
// written behind the mount, of which the watcher would tell too late.
func (m *Mirror) refreshForLock(n *Node) {
	n.locks.mu.Lock()
	defer n.locks.mu.Unlock()
	n.locks.granted = time.Now()
	m.server.InodeNotify(n.id, 0, 0)
}

// dropWritersAttributes is for a file that is open for writing, whose attributes last for CacheTime. It
// does nothing just after a lock: the kernel discards an answer that such a notice overtakes, and would
// give the lock's holder the old size.
func (m *Mirror) dropWritersAttributes(n *Node) {
	n.locks.mu.Lock()
	defer n.locks.mu.Unlock()
	if time.Since(n.locks.granted) > CacheTime {
		m.server.InodeNotify(n.id, attributesOnly, 0)
	}
}

// isHeldByAnother reads the error of an attempt to lock. SMB says EACCES for that, and others only
// for a lack of rights, which no wait would mend.
func (h *handle) isHeldByAnother(err error) bool {
	return errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EACCES) && h.node.volume.traits().HandleLocks
}

// try also reports whether another holder was closed so lately that its release
// may still be on the way.
func (l *locks) try(h *handle, in *fuse.LkIn) (leaving bool, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.holders == nil {
		l.owners, l.holders = map[lockKey]*lockOwner{}, map[*handle]time.Time{}
	}
	if in.LkFlags&fuse.LK_FLOCK != 0 {
		how := map[uint32]int{unix.F_RDLCK: unix.LOCK_SH, unix.F_WRLCK: unix.LOCK_EX, unix.F_UNLCK: unix.LOCK_UN}[in.Lk.Typ]
		err = uninterrupted(func() error { return unix.Flock(h.fd, how|unix.LOCK_NB) })
	} else {
		err = l.setRecord(h, in)
	}
	if err == nil {
		l.holders[h] = time.Time{}
	}
	for other, closed := range l.holders {
		leaving = leaving || other != h && time.Since(closed) < releaseTime
	}
	return leaving, err
}

func (l *locks) setRecord(h *handle, in *fuse.LkIn) error {
	key := h.lockKey(in.Owner)
	owner := l.owners[key]
	if owner == nil && in.Lk.Typ == unix.F_UNLCK {
		return nil
	}
	isNew := owner == nil
	if isNew {
		fd, err := l.descriptor(h)
		if err != nil {
			return unix.ENOLCK
		}
		owner = &lockOwner{fd: fd, via: h, pid: in.Lk.Pid}
		l.owners[key] = owner
	}
	record := recordOf(in.Lk)
	err := uninterrupted(func() error { return unix.FcntlFlock(uintptr(owner.fd), unix.F_OFD_SETLK, &record) })
	if err != nil && isNew {
		l.drop(key)
	}
	return err
}

// descriptor returns one for the locks of a new owner. No two owners may have the same: their locks
// would not bar each other, and one's close would drop both. It needs mu.
func (l *locks) descriptor(h *handle) (int, error) {
	mayBorrow := !l.isBorrowed(h)
	if mayBorrow && h.node.volume.traits().HandleLocks {
		return h.fd, nil
	}
	// The owner may go on to lock for writing through another handle.
	fd, err := walker.Reopen(h.fd, unix.O_RDWR|unix.O_NONBLOCK)
	if err != nil && !h.writable {
		fd, err = walker.Reopen(h.fd, unix.O_RDONLY|unix.O_NONBLOCK)
	}
	if err != nil && mayBorrow {
		return h.fd, nil
	}
	return fd, err
}

// isBorrowed needs mu.
func (l *locks) isBorrowed(h *handle) bool {
	for _, owner := range l.owners {
		if owner.via == h && owner.isBorrower() {
			return true
		}
	}
	return false
}

// sitOn reports whether a handle's own descriptor has record locks.
func (l *locks) sitOn(h *handle) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.isBorrowed(h)
}

// closed drops a process's record locks, as any close of the file does.
func (l *locks) closed(h *handle, owner uint64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for key := range l.owners {
		if key.owner == owner {
			l.drop(key)
		}
	}
	if _, ok := l.holders[h]; ok {
		l.holders[h] = time.Now()
	}
}

// released drops the locks that belong to the open file itself.
func (l *locks) released(h *handle) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, ok := l.holders[h]; ok {
		_ = unix.Flock(h.fd, unix.LOCK_UN)
		delete(l.holders, h)
	}
	for key, owner := range l.owners {
		if owner.via == h {
			l.drop(key)
		}
	}
}

func (l *locks) drop(key lockKey) {
	owner := l.owners[key]
	// Closing is not enough while a child process that is starting shares the descriptor.
	_ = unix.FcntlFlock(uintptr(owner.fd), unix.F_OFD_SETLK, &unix.Flock_t{Type: unix.F_UNLCK})
	if !owner.isBorrower() {
		_ = unix.Close(owner.fd)
	}
	delete(l.owners, key)
}
