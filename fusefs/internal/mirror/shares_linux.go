package mirror

import (
	"path"
	"slices"
	"sync"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"dowsefs/fusefs/internal/calls"
	"dowsefs/fusefs/internal/mounting"
	"dowsefs/walker"
)

const (
	// answerTime is how long a share that has answered is taken to be alive.
	answerTime = 500 * time.Millisecond
	// sharePatience is how long a share may hold up work that can be done without it.
	sharePatience = time.Second
)

// shares knows the file systems of the source that can hang. Once a call is made to
// one, nothing calls it off. So a single probe goes first, and the others wait for that.
type shares struct {
	source *walker.Source

	// mu guards the rest and the shares' probes. The slice is replaced, never changed.
	mu      sync.Mutex
	mounted []*share
	// table is the reading of the mount table that they were taken from.
	table *walker.Mount
}

type share struct {
	mountID int
	path    string
	// answer is closed when the probe that began at asked returns. It is nil once that is
	// longer ago than answerTime.
	answer <-chan struct{}
	asked  time.Time
}

func (ss *shares) all() []*share {
	mounts := ss.source.Mounts()
	ss.mu.Lock()
	defer ss.mu.Unlock()
	if ss.table == &mounts[0] {
		return ss.mounted
	}
	var mounted []*share
	for _, mount := range mounts {
		if !mount.HasServer || mount.Type == mounting.Type { // a mount must not probe itself
			continue
		}
		s := &share{mountID: mount.ID, path: mount.Path}
		for _, known := range ss.mounted {
			if known.mountID == s.mountID && known.path == s.path {
				s = known
			}
		}
		mounted = append(mounted, s)
	}
	ss.mounted, ss.table = mounted, &mounts[0]
	return mounted
}

// holding returns the innermost share that a path lies on, or nil.
func (ss *shares) holding(path string) (innermost *share) {
	for _, s := range ss.all() {
		_, inside := walker.Below(s.path, path)
		if inside && (innermost == nil || len(s.path) >= len(innermost.path)) {
			innermost = s
		}
	}
	return innermost
}

// noShare is the answer for a path on which no share has a say.
var noShare = calls.Start(func() {})

// probe returns a channel that is closed when the share of a path has answered, and since
// when it has been asked.
func (ss *shares) probe(path string) (answer <-chan struct{}, asked time.Time) {
	s := ss.holding(path)
	if s == nil {
		return noShare, time.Now()
	}
	ss.mu.Lock()
	defer ss.mu.Unlock()
	if s.answer == nil {
		s.answer, s.asked = calls.Start(func() { ss.ask(s) }), time.Now()
	}
	return s.answer, s.asked
}

// ask takes an error for an answer too.
func (ss *shares) ask(s *share) {
	if fd, err := ss.source.Open(s.path, unix.O_PATH); err == nil {
		_ = unix.Statx(fd, "", unix.AT_EMPTY_PATH|unix.AT_STATX_FORCE_SYNC, unix.STATX_BASIC_STATS, &unix.Statx_t{})
		_ = unix.Fstatfs(fd, &unix.Statfs_t{}) // SMB answers for its top from a cache
		_ = unix.Close(fd)
	}
	time.AfterFunc(answerTime, func() {
		ss.mu.Lock()
		defer ss.mu.Unlock()
		s.answer = nil
	})
}

// await returns when a path can be asked about, or gives EINTR if the caller leaves first.
func (ss *shares) await(who fuse.Caller, path string) error {
	return calls.Await(who, func() <-chan struct{} {
		answer, _ := ss.probe(path) // anew each time: a hung share may be unmounted
		return answer
	})
}

// answers reports whether a path can be asked about. Of a share that has long hung, it
// says so at once.
func (ss *shares) answers(path string) bool {
	answer, asked := ss.probe(path)
	return calls.ClosesWithin(sharePatience-time.Since(asked), answer)
}

// attempt runs work that asks about a path, but neither starts it on a hung share nor
// waits for it if the share hangs meanwhile.
func (ss *shares) attempt(path string, work func()) {
	switch {
	case ss.holding(path) == nil:
		work()
	case ss.answers(path):
		calls.ClosesWithin(sharePatience, calls.Start(work))
	}
}

// mayBeTop reports whether a share is mounted on an entry of this name, in whichever folder.
func (ss *shares) mayBeTop(name string) bool {
	return slices.ContainsFunc(ss.all(), func(s *share) bool { return path.Base(s.path) == name })
}

// statEntry is statAt, but gives the top of a share as the kernel remembers it. The folder
// that holds it is locked during a lookup or a listing, and must not hang with the share.
func (ss *shares) statEntry(folderFD int, name string) (stat, error) {
	if !ss.mayBeTop(name) {
		return statAt(folderFD, name)
	}
	const flags = unix.AT_SYMLINK_NOFOLLOW | unix.AT_NO_AUTOMOUNT | unix.AT_STATX_DONT_SYNC
	st := stat{remembered: true}
	err := unix.Statx(folderFD, name, flags, unix.STATX_BASIC_STATS, &st.Statx_t)
	if err != nil || !st.isMountRoot() {
		return statAt(folderFD, name)
	}
	return st, nil
}
