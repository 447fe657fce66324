package folders

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"dowsefs/fusefs/internal/calls"
	"dowsefs/fusefs/internal/mirror"
	"dowsefs/walker"
)

// justClosed is how long a file counts as in use after its close.
const justClosed = 10 * time.Second

// fileUse is one open of a regular file, by whichever of its names.
type fileUse struct {
	uid     uint32
	process calls.Process
	node    *mirror.Node
	// path is the one that it was opened at, in the source.
	path     string
	writable bool
	// closed is zero while it is open.
	opened, closed time.Time
}

func (u fileUse) isWriting() bool { return u.writable && u.closed.IsZero() }

// fileUses knows which files programs have open or have just closed. It is told of them only
// while there is a result in which that could matter.
type fileUses struct {
	mu sync.Mutex
	// open goes by the handle. closed has the last few of each process, and is nil while there are none.
	open   map[uint64]fileUse
	closed map[calls.Process][]fileUse
}

// noteUse takes the flags that a real node was opened with.
func (l *searchLayer) noteUse(who fuse.Caller, nodeID uint64, flags uint32, handleID uint64) {
	n := l.mirror.Node(nodeID)
	if n.Kind() != unix.S_IFREG || l.results.isEmpty() {
		return
	}
	path, _ := l.mirror.PathOf(n)
	l.openFiles.begin(handleID, fileUse{
		uid: who.Uid, process: calls.ProcessOf(who), node: n, path: path,
		writable: flags&unix.O_ACCMODE != unix.O_RDONLY, opened: time.Now(),
	})
}

func (us *fileUses) begin(handleID uint64, use fileUse) {
	us.mu.Lock()
	defer us.mu.Unlock()
	if us.open == nil {
		us.open = map[uint64]fileUse{}
	}
	us.open[handleID] = use
}

func (us *fileUses) end(handleID uint64) {
	const mostOfAProcess = 32
	us.mu.Lock()
	defer us.mu.Unlock()
	use, isKnown := us.open[handleID]
	if !isKnown {
		return
	}
	delete(us.open, handleID)
	if us.closed == nil {
		us.closed = map[calls.Process][]fileUse{}
		time.AfterFunc(justClosed, us.age)
	}
	use.closed = time.Now()
	others := slices.DeleteFunc(us.closed[use.process], func(other fileUse) bool { return other.path == use.path })
	us.closed[use.process] = append(others[max(0, len(others)-mostOfAProcess+1):], use)
}

func (us *fileUses) age() {
	us.mu.Lock()
	defer us.mu.Unlock()
	maps.DeleteFunc(us.closed, func(_ calls.Process, uses []fileUse) bool { return uses[len(uses)-1].isOver() })
	if len(us.closed) == 0 {
		us.closed = nil
		return
	}
	time.AfterFunc(justClosed, us.age)
}

func (u fileUse) isOver() bool { return !u.closed.IsZero() && time.Since(u.closed) >= justClosed }

// where returns the uses for which a test holds: those that are open for writing first, and then the latest.
func (us *fileUses) where(test func(fileUse) bool) (uses []fileUse) {
	us.mu.Lock()
	defer us.mu.Unlock()
	consider := func(use fileUse) {
		if !use.isOver() && test(use) {
			uses = append(uses, use)
		}
	}
	for _, use := range us.open {
		consider(use)
	}
	for _, closed := range us.closed {
		for _, use := range closed {
			consider(use)
		}
	}
	slices.SortFunc(uses, func(a, b fileUse) int {
		return cmp.Or(trueFirst(a.isWriting(), b.isWriting()), b.opened.Compare(a.opened))
	})
	return uses
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

// pathsOf returns those of some uses that lie below a folder, in their order. A file that has been
// moved since its open has two.
func (l *searchLayer) pathsOf(uses []fileUse, folder *mirror.Node) (paths []string) {
	scope, err := l.mirror.PathOf(folder)
	if err != nil {
		return nil
	}
	for _, use := range uses {
		now, _ := l.mirror.PathOf(use.node)
		for _, path := range slices.Compact([]string{use.path, now}) {
			if below, isBelow := walker.Below(scope, path); isBelow && below != "" {
				paths = append(paths, below)
			}
		}
	}
	return paths
}

func (l *searchLayer) inUse(scope mirror.InodeKey, uid uint32, since time.Time) []string {
	uses := l.openFiles.where(func(use fileUse) bool { return use.uid == uid && use.opened.After(since) })
	folder := l.mirror.FolderWithKey(scope)
	if folder == nil {
		return nil
	}
	return l.pathsOf(uses, folder)
}
