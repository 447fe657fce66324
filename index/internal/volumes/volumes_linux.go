// Package volumes makes every call to the source, so that a file system that hangs costs only
// those who need it, and them only a few seconds.
//
// A system call cannot be taken back. So each is handed to the crew of its volume, a bounded
// number of goroutines, while the caller waits for the answer or for the verdict that the volume
// is silent. A silent volume keeps the goroutines that are stuck in it, and gets no further call
// until it answers again.
package volumes

import (
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"dowsefs/walker"
)

// Volumes is a source, parted into its file systems. It is safe for concurrent use.
type Volumes struct {
	source *walker.Source
	// mounts starts with the top of the source, and has an inner one after an outer one.
	mounts atomic.Pointer[[]mount]
	holds  holds

	refreshing sync.Mutex
}

type mount struct {
	path string
	*crew
}

// New finds the file systems in a source. Its answers have only what each can be trusted for; see
// [walker.Source.Trusting].
func New(source *walker.Source) *Volumes {
	v := &Volumes{source: source.Trusting(), holds: holds{held: map[*hold]bool{}}}
	v.mounts.Store(&[]mount{})
	v.Refresh()
	return v
}

// Refresh takes in the file systems that have been mounted or unmounted.
func (v *Volumes) Refresh() {
	v.refreshing.Lock()
	defer v.refreshing.Unlock()
	old := *v.mounts.Load()
	var mounts []mount
	for _, m := range v.source.Mounts() {
		known := slices.IndexFunc(old, func(other mount) bool { return other.serves(m) })
		if known >= 0 {
			mounts = append(mounts, mount{m.Path, old[known].crew})
		} else {
			mounts = append(mounts, mount{m.Path, newCrew(m)})
		}
	}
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

// Top returns the path of the volume that a path lies on. Like the other methods in this file, it
// asks nothing of the source.
func (v *Volumes) Top(path string) string { return v.mountAt(path).path }

// HasServer reports whether each call about a path is a round trip.
func (v *Volumes) HasServer(path string) bool { return v.mountAt(path).hasServer }

// At returns all that is known of the volume that a path lies on.
func (v *Volumes) At(path string) walker.Mount { return v.source.MountAt(path) }

// All is [walker.Source.Mounts].
func (v *Volumes) All() []walker.Mount { return v.source.Mounts() }

// Locate returns where a path leads. That is the same for each mount and spelling of it. It is
// empty on a share that hides its links, where only a file's times tell it from others.
func (v *Volumes) Locate(path string) string {
	m := v.At(path)
	if m.HidesLinks {
		return ""
	}
	inside, _ := walker.Below(m.Path, path)
	return Fold(filepath.Join(m.Address, m.Folder, inside))
}

// Moved is [walker.Source.Moved].
func (v *Volumes) Moved(from, to string) (rulesDiffer bool) { return v.source.Moved(from, to) }

// LeaveOut is [walker.Source.LeaveOut].
func (v *Volumes) LeaveOut(index walker.Stat) { v.source.LeaveOut(index) }

// NewWatcher is [walker.Source.NewWatcher].
func (v *Volumes) NewWatcher() (*walker.Watcher, error) { return v.source.NewWatcher() }
