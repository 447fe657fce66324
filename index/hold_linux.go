package index

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/sys/unix"

	"dowsefs/index/internal/tree"
)

// Pause holds scans, and the reading of what they or the watcher find, or lets them
// go on. What is written through the mount is indexed all the same.
func (ix *Index) Pause(paused bool) {
	ix.work.update(func() {
		ix.work.paused = paused
		ix.work.generation++
	})
}

func (w *work) isPaused() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.paused
}

// held reports whether background work has to wait. It needs the mutex.
func (w *work) held() bool { return w.paused || w.starved != "" }

func (w *work) awaitBackground() {
	w.mu.Lock()
	defer w.mu.Unlock()
	_ = w.await(w.life, func() bool { return !w.held() })
}

// space guards a reserve on the index's disk. Below it nothing is written: Badger
// writes through a mapping, where a full disk is a SIGBUS.
type space struct {
	checked atomic.Int64 // Unix nanoseconds
	short   atomic.Bool
}

// freeSpace gives a reserve of 0 where the disk tells no size.
func freeSpace(dir string) (free, reserve uint64) {
	const largestReserve = 256 << 20
	var fs unix.Statfs_t
	if unix.Statfs(dir, &fs) != nil {
		return 0, 0
	}
	return fs.Bavail * uint64(fs.Frsize), min(largestReserve, fs.Blocks*uint64(fs.Frsize)/10)
}

// checkRoomToOpen refuses a disk on which even opening the stores would fail.
func checkRoomToOpen(dir string) error {
	const least = 1 << 20
	if free, reserve := freeSpace(dir); free < min(least, reserve) {
		return errDiskFull(dir)
	}
	return nil
}

func errDiskFull(dir string) error {
	_, reserve := freeSpace(dir)
	return fmt.Errorf("the disk of the index %s is full; free %s on it", dir, humanize.IBytes(reserve+reserve/8))
}

// hasRoom reports whether the index may write, and holds all work while not.
func (ix *Index) hasRoom() bool {
	const interval = 20 * time.Millisecond
	if !ix.durable.Load() {
		return true
	}
	s, now := &ix.space, time.Now().UnixNano()
	if last := s.checked.Load(); time.Duration(now-last).Abs() < interval || !s.checked.CompareAndSwap(last, now) {
		return !s.short.Load()
	}
	free, reserve := freeSpace(ix.dir)
	if free < reserve && !s.short.Swap(true) {
		ix.work.update(func() {
			ix.work.starved = fmt.Sprintf("the disk of the index has less than %s of free space; make room, and indexing goes on", humanize.IBytes(reserve))
		})
		ix.work.oweScan("") // for the changes that are turned away meanwhile
	}
	return !s.short.Load()
}

// resumeIfRoom asks for a margin, so that the work does not stop again at once.
func (ix *Index) resumeIfRoom() {
	if ix.hasRoom() {
		return
	}
	if free, reserve := freeSpace(ix.dir); free >= reserve+reserve/8 {
		ix.writer.Lock()
		defer ix.writer.Unlock()
		ix.queueUnread(tree.Root)
		ix.work.update(func() { ix.work.starved = "" })
		ix.space.short.Store(false)
	}
}
