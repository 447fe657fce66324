// Package volumes makes every call to the source, so that a file system that hangs costs only
// those who need it, and them only a few seconds.
//
// A system call cannot be taken back. So each is handed to the crew of its volume, a bounded
// number of goroutines, while the caller waits for the answer or for the verdict that the volume
// is silent. A silent volume keeps the goroutines that are stuck in it, and gets no further call
// until it answers again.
package volumes

import (
	"context"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"

	"dowsefs/walker"
)

// Volumes is a source, parted into its file systems. It is safe for concurrent use.
type Volumes struct {
	source *walker.Source
	// mounts starts with the top of the source, and has an inner one after an outer one.
	mounts atomic.Pointer[[]mount]
	// mayHaveMoved is set after the move of a folder. The kernel does not signal that as a change of
	// its table, even if a mountpoint is in there.
	mayHaveMoved atomic.Bool

	mu sync.Mutex // orders changes of mounts, and guards the rest
	// table signals changes of the kernel's mount table, and top tells where the source is in it.
	table int
	top   *os.File
}

type mount struct {
	path string
	*crew
}

// New finds the file systems in a source. The caller closes it.
func New(source *walker.Source) *Volumes {
	v := &Volumes{source: source}
	v.mounts.Store(&[]mount{{crew: newCrew(0)}})
	// Without the table, the whole source counts as one volume.
	v.table, _ = unix.Open("/proc/self/mountinfo", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	v.findTop()
	return v
}

// findTop goes on in the background if the source itself hangs.
func (v *Volumes) findTop() {
	ctx, cancel := v.WhileAnswering(context.Background(), "", Patience)
	defer cancel()
	_ = v.do(ctx, "", func() error {
		fd, err := v.source.Open("", unix.O_PATH)
		if err != nil {
			return err
		}
		v.mountAt("").isOwnDisk.Store(isOnLocalDisk(fd))
		top := os.NewFile(uintptr(fd), "source")
		v.mu.Lock()
		defer v.mu.Unlock()
		if v.table < 0 {
			return top.Close()
		}
		v.top = top
		v.readTable()
		return nil
	})
}

func isOnLocalDisk(fd int) bool {
	local := []uint32{unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC}
	var fs unix.Statfs_t
	err := unix.Fstatfs(fd, &fs)
	return err == nil && slices.Contains(local, uint32(fs.Type))
}

// Close lets go of the source.
func (v *Volumes) Close() {
	v.mu.Lock()
	defer v.mu.Unlock()
	_, _ = unix.Close(v.table), v.top.Close()
	v.table, v.top = -1, nil
}

// Refresh takes in the file systems that have been mounted or unmounted.
func (v *Volumes) Refresh() {
	v.mu.Lock()
	defer v.mu.Unlock()
	changed, _ := unix.Poll([]unix.PollFd{{Fd: int32(v.table), Events: unix.POLLPRI}}, 0)
	hasMoved := v.mayHaveMoved.Swap(false) && len(*v.mounts.Load()) > 1
	if v.top != nil && (changed != 0 || hasMoved) {
		v.readTable()
	}
}

func (v *Volumes) readTable() {
	top, err := os.Readlink(walker.ProcPath(int(v.top.Fd())))
	if err != nil {
		return
	}
	table, err := mountinfo.GetMounts(nil)
	if err != nil {
		return
	}
	old := *v.mounts.Load()
	mounts := []mount{old[0]}
	for _, row := range table {
		path, inside := walker.Below(strings.Trim(top, "/"), strings.Trim(row.Mountpoint, "/"))
		if !inside || path == "" {
			continue
		}
		known := slices.IndexFunc(old[1:], func(m mount) bool { return m.id == row.ID })
		if known >= 0 {
			mounts = append(mounts, mount{path, old[1+known].crew})
		} else {
			mounts = append(mounts, mount{path, newCrew(row.ID)})
		}
	}
	slices.SortStableFunc(mounts, func(a, b mount) int { return len(a.path) - len(b.path) })
	v.mounts.Store(&mounts)
}

func (v *Volumes) mountAt(path string) mount {
	mounts := *v.mounts.Load()
	for _, m := range slices.Backward(mounts[1:]) {
		if _, inside := walker.Below(m.path, path); inside {
			return m
		}
	}
	return mounts[0]
}

// Top returns the path of the volume that a path lies on. It asks nothing of the source.
func (v *Volumes) Top(path string) string { return v.mountAt(path).path }

// Moved is [walker.Source.Moved], and asks nothing of the source.
func (v *Volumes) Moved(from, to string) (rulesDiffer bool) {
	v.mayHaveMoved.Store(true)
	return v.source.Moved(from, to)
}

// LeaveOut is [walker.Source.LeaveOut].
func (v *Volumes) LeaveOut(index walker.Stat) { v.source.LeaveOut(index) }

// NewWatcher is [walker.Source.NewWatcher].
func (v *Volumes) NewWatcher() (*walker.Watcher, error) { return v.source.NewWatcher() }
