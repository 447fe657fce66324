package folders

import (
	"cmp"
	"os"
	"slices"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

// mostVirtuals bounds the virtual nodes that no program holds. Unless it is short of memory,
// the kernel keeps each one that was ever looked up, with the names of all hits below it.
const mostVirtuals = 10_000

// touch notes a use of a node, and so of the folders above it. It needs mu.
func (l *searchLayer) touch(v *virtual) {
	l.uses++
	for ; v != nil; v = v.parent {
		v.lastUse, v.dropped = l.uses, false
	}
}

// limitVirtuals is called for each new node. Whenever half of the bound is new, it has the
// kernel drop all but that many. A long text goes soon in any case. It needs mu.
func (l *searchLayer) limitVirtuals(v *virtual) {
	const longText = 4 << 10
	if file, isText := v.shape.(textFile); isText && len(file.text) > longText {
		l.dropSoon(v.id)
	}
	l.made++
	if l.made%(mostVirtuals/2) != 0 {
		return
	}
	go func() {
		for _, v := range l.takeSurplus(workingFolders()) {
			l.server.EntryNotify(v.parentID, v.name)
		}
	}()
}

// dropSoon has the kernel drop a node's name again and again, until it has forgotten the node.
func (l *searchLayer) dropSoon(id uint64) {
	const soon = 5 * time.Second
	time.AfterFunc(soon, func() {
		l.mu.Lock()
		v := l.virtuals[id]
		l.mu.Unlock()
		if v == nil {
			return
		}
		code := l.server.EntryNotify(v.parentID, v.name)
		if isMounted := code.Ok() || code == fuse.ENOENT; isMounted {
			l.dropSoon(id)
		}
	})
}

// takeSurplus spares working folders, in which getcwd would fail once they are dropped.
func (l *searchLayer) takeSurplus(working map[uint64]bool) []*virtual {
	l.mu.Lock()
	defer l.mu.Unlock()
	var kept []*virtual
	for _, v := range l.virtuals {
		if working[v.number] {
			l.touch(v)
		}
		if !v.dropped {
			kept = append(kept, v)
		}
	}
	slices.SortFunc(kept, func(a, b *virtual) int { return cmp.Compare(b.worth(), a.worth()) })
	surplus := kept[min(mostVirtuals/2, len(kept)):]
	for _, v := range surplus {
		v.dropped = true
	}
	return surplus
}

// workingFolders returns the inode numbers of those that can be seen, asking no file system.
func workingFolders() map[uint64]bool {
	numbers := map[uint64]bool{}
	processes, _ := os.ReadDir("/proc")
	for _, process := range processes {
		var st unix.Statx_t
		err := unix.Statx(unix.AT_FDCWD, "/proc/"+process.Name()+"/cwd", unix.AT_STATX_DONT_SYNC, unix.STATX_INO, &st)
		if err == nil {
			numbers[st.Ino] = true
		}
	}
	return numbers
}

// worth puts folders above all else, since the kernel drops what is below them too.
func (v *virtual) worth() uint64 {
	if _, isFolder := v.shape.(folderShape); isFolder {
		return v.lastUse
	}
	return 0
}
