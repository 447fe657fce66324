// Package upkeep does the chores of a running index: it gives back the memory and the disk space
// of what was deleted, has lost text read again, and fills the user's thumbnail cache.
package upkeep

import (
	"errors"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"dowsefs/index/internal/contents"
	"dowsefs/index/internal/folder"
	"dowsefs/index/internal/life"
	"dowsefs/index/internal/model"
	"dowsefs/index/internal/reconcile"
	"dowsefs/index/internal/schedule"
	"dowsefs/index/internal/tree"
)

// Keeper is safe for concurrent use. Its locks are taken before all others.
type Keeper struct {
	Life       *life.Life
	Folder     *folder.Folder
	Schedule   *schedule.Schedule
	Model      *model.Model
	Contents   *contents.Store
	Reconciler *reconcile.Reconciler
	// ThumbnailCache, if not empty, is filled for the files as they are seen below ShownAt.
	ThumbnailCache, ShownAt string

	tidying sync.Mutex
	gallery gallery
}

// Start has the chores done from now on.
func (k *Keeper) Start() {
	k.Schedule.Attend(schedule.Repair, func(job schedule.Job) {
		if err := k.Reread(job.Docs); err != nil {
			k.Schedule.Repair(job.Docs) // which waits for room on the disk
		}
	})
	k.Life.Go(k.run)
}

func (k *Keeper) run() {
	const shortest = 2 * time.Second
	var allocated uint64
	for pause := shortest; k.Life.Sleep(pause); {
		_ = k.Folder.CheckRoom() // nothing else asks while all work is held
		// What a scan has yet to reach or read may be what seems deleted, moved.
		progress := k.Schedule.Progress()
		if progress.Backlogged || progress.Scanning {
			pause = shortest
			continue
		}
		began := time.Now()
		_ = k.Life.Fail(k.sweep())
		k.ShowThumbnails()
		worked := time.Since(began)
		// Compacting is slow but rare, and must not put off the next sweep.
		_ = k.Life.Fail(k.compact())
		if progress.Pending == 0 && progress.Age > shortest {
			allocated = k.returnMemory(allocated)
		}
		longest := time.Minute
		if k.Contents.HasCondemned() {
			longest = 10 * time.Second // the text of a deleted file is not to linger on a busy machine
		}
		pause = min(max(shortest, 20*worked), longest)
	}
}

// Tidy frees buried entries and unused contents. A content takes three rounds to leave the disk:
// the first condemns it, the second drops it, and the third compacts.
func (k *Keeper) Tidy() error {
	if err := k.sweep(); err != nil {
		return err
	}
	return k.compact()
}

func (k *Keeper) hasRoom() bool { return k.Folder.Dir() != "" && k.Folder.CheckRoom() == nil }

func (k *Keeper) sweep() error {
	k.tidying.Lock()
	defer k.tidying.Unlock()
	k.Reconciler.Purge()
	if !k.hasRoom() {
		return nil
	}
	if model.Read(k.Model, isComparedWithSource) {
		k.Folder.NoteCurrent()
	}
	mayHaveUnused := k.Model.TakeLostDocs()
	if mayHaveUnused || k.Contents.HasCondemned() {
		if err := k.Contents.Sweep(k.Model.UsedDocs()); err != nil {
			return err
		}
	}
	return errors.Join(k.Contents.SweepPages(), k.Contents.Repack())
}

func isComparedWithSource(v *model.View) bool { return !v.IsStarting() && !v.IsOffline(tree.Root) }

func (k *Keeper) compact() error {
	k.tidying.Lock()
	defer k.tidying.Unlock()
	if progress := k.Schedule.Progress(); !k.hasRoom() || !progress.IsIdle() || progress.IsHeld() {
		return nil
	}
	return k.Contents.CompactWords()
}

// returnMemory takes and returns how much had been allocated when it last did anything. Left alone,
// the runtime keeps as much garbage as it has live memory, for minutes.
func (k *Keeper) returnMemory(before uint64) uint64 {
	const worthwhile = 64 << 20
	allocated := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(allocated)
	if allocated[0].Value.Uint64() < before+worthwhile {
		return before
	}
	k.Model.Compact()
	debug.FreeOSMemory()
	time.AfterFunc(20*time.Second, debug.FreeOSMemory) // by then Badger has dropped the buffers of its compactions
	metrics.Read(allocated)
	return allocated[0].Value.Uint64()
}

// Reread drops documents whose stored text is lost, and queues their files.
func (k *Keeper) Reread(docs []uint32) error {
	if len(docs) == 0 {
		return nil
	}
	if err := k.Folder.CheckRoom(); err != nil {
		return err
	}
	docs = k.Contents.WithOwners(docs)
	err := k.Life.Fail(k.Contents.Discard(docs))
	return errors.Join(err, k.Model.Update(func(tx *model.Tx) { tx.Reread(roaring.BitmapOf(docs...)) }))
}
