// Package index keeps the index of a source current, and answers searches.
//
// It is a facade. The work is done by the packages under internal, in the order in which a change
// travels; docs/architecture.md follows a write and a search through them.
package index

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"dowsefs/index/internal/catalog"
	"dowsefs/index/internal/contents"
	"dowsefs/index/internal/extract"
	"dowsefs/index/internal/folder"
	"dowsefs/index/internal/life"
	"dowsefs/index/internal/model"
	"dowsefs/index/internal/ocr"
	"dowsefs/index/internal/reconcile"
	"dowsefs/index/internal/remote"
	"dowsefs/index/internal/report"
	"dowsefs/index/internal/schedule"
	"dowsefs/index/internal/search"
	"dowsefs/index/internal/unpack"
	"dowsefs/index/internal/upkeep"
	"dowsefs/index/internal/volumes"
	"dowsefs/query"
	"dowsefs/walker"
)

// Index is safe for concurrent use.
type Index struct {
	life       *life.Life
	folder     *folder.Folder
	volumes    *volumes.Volumes
	catalog    *catalog.Catalog
	schedule   *schedule.Schedule
	model      *model.Model
	contents   *contents.Store
	reconciler *reconcile.Reconciler
	parsers    *extract.Parsers                // nil while no file is read
	unpacker   atomic.Pointer[unpack.Unpacker] // likewise
	recognizer atomic.Pointer[ocr.Recognizer]  // likewise
	searcher   *search.Searcher
	publisher  *remote.Publisher
	reporter   *report.Reporter
	keeper     *upkeep.Keeper

	isOnCluster         bool
	persisting          sync.Mutex
	filesRead, searches atomic.Int64
}

// ErrStopped starts the error of a call on an index that is closed or has failed.
var ErrStopped = life.ErrStopped

// during runs a call that [Index.Close] will end, and wait for.
func during[T any](ctx context.Context, ix *Index, call func(context.Context) (T, error)) (result T, _ error) {
	err := ix.life.Do(ctx, func(ctx context.Context) (err error) {
		result, err = call(ctx)
		return err
	})
	return result, err
}

// Search answers a request, or gives up when ctx ends. A refused query gives a [*query.Error].
func (ix *Index) Search(ctx context.Context, request query.Request) (query.Result, error) {
	ix.searches.Add(1)
	return during(ctx, ix, func(ctx context.Context) (query.Result, error) {
		request.Scope = ix.reconciler.AsIndexed(request.Scope)
		return ix.searcher.Search(ctx, request)
	})
}

// The errors of [Index.Unpack] for a part that its file no longer has, and for one past the limit.
var (
	ErrPartGone     = extract.ErrOtherBytes
	ErrPartTooLarge = unpack.ErrTooLarge
)

// Unpack puts the bytes of a part of the file at a path into the index folder, and returns their path
// in there. The caller opens it at once, as it makes way for others. The index must not be passive.
func (ix *Index) Unpack(ctx context.Context, caller query.Caller, path string, part query.Part) (string, error) {
	unpacker := ix.unpacker.Load()
	if unpacker == nil {
		return "", errors.New("this index reads no files")
	}
	return during(ctx, ix, func(ctx context.Context) (string, error) {
		return unpacker.Unpack(ctx, caller, ix.reconciler.AsIndexed(path), part)
	})
}

// Apply looks at paths that were changed through the mount. Later searches find their names and
// wait for their content. It waits only briefly for a share inside the source.
func (ix *Index) Apply(changes []walker.Change) { ix.reconciler.Apply(changes) }

// LetGo closes what the index has open at or below a path on a share, which is about to be removed or
// moved. It waits for that until ctx ends. The index keeps away for two seconds, or until TakeBack.
func (ix *Index) LetGo(ctx context.Context, path string) (wasInUse bool) {
	return ix.volumes.LetGo(ctx, path)
}

// TakeBack ends an [Index.LetGo].
func (ix *Index) TakeBack(path string) { ix.volumes.TakeBack(path) }

// Wait returns when all work that was known at the call, and all that scans found since, is done
// and on disk. It gives up on a cluster that stays down, and on scans that OCR cannot get at.
func (ix *Index) Wait(ctx context.Context) error {
	if err := ix.catchUp(ctx, ix.awaitScans); err != nil {
		return err
	}
	if obstacle := ix.schedule.Progress().OCR.Obstacle(); obstacle != "" {
		return errors.New("scans wait for OCR: " + obstacle)
	}
	return nil
}

// WaitBeforeOCR is [Index.Wait] for all but the scanned pages, which may take days.
func (ix *Index) WaitBeforeOCR(ctx context.Context) error { return ix.catchUp(ctx, ix.awaitFiles) }

func (ix *Index) catchUp(ctx context.Context, await func(context.Context) error) error {
	began := time.Now()
	return ix.life.Do(ctx, func(ctx context.Context) error {
		if err := await(ctx); err != nil {
			return err
		}
		ix.keeper.ShowThumbnails()
		if ix.isOnCluster {
			return errors.Join(ix.publisher.Flush(ctx, began), ix.catalog.Sync())
		}
		return errors.Join(ix.contents.Flush(ctx), ix.catalog.Sync())
	})
}

func (ix *Index) awaitFiles(ctx context.Context) error {
	ix.reconciler.TakeNews()
	kinds := []schedule.Kind{
		schedule.Startup, schedule.Look, schedule.Scan, schedule.Read, schedule.Hash, schedule.Repair,
	}
	return ix.schedule.Wait(ctx, ix.schedule.Mark(schedule.Scope{Kinds: kinds}))
}

func (ix *Index) awaitScans(ctx context.Context) error {
	if err := ix.awaitFiles(ctx); err != nil {
		return err
	}
	if ix.schedule.Progress().OCR.PutOff != "" {
		ix.recognizer.Load().TakeUp()
	}
	return ix.schedule.Wait(ctx, ix.schedule.Mark(schedule.Scope{Kinds: []schedule.Kind{schedule.Recognize}}))
}

// Generation returns a number that grows whenever a search may give another result. While it
// equals seen, it waits for that or for the end of ctx.
func (ix *Index) Generation(ctx context.Context, seen uint64) uint64 {
	ctx, cancel := life.Within(ctx, ix.life)
	defer cancel()
	return ix.schedule.Generation(ctx, seen)
}

// Behind returns the paths that the watcher has seen change since the last call, for the mount to
// drop from the kernel's caches. It waits for some, or for ctx.
func (ix *Index) Behind(ctx context.Context) []string {
	ctx, cancel := life.Within(ctx, ix.life)
	defer cancel()
	return ix.reconciler.Behind(ctx)
}

// Rescan queues a scan of the whole source, and tries again what has failed.
func (ix *Index) Rescan() {
	_ = ix.life.Do(ix.life, func(context.Context) error {
		ix.schedule.Scan("", ix.schedule.Cause(schedule.Routine))
		ix.publisher.RetryRejected()
		return ix.life.Fail(ix.contents.RetryRejected())
	})
}

// Pause holds scans, OCR, and the reading of what they or the watcher find, or lets them go on. What is
// written through the mount is indexed all the same.
func (ix *Index) Pause(paused bool) { ix.schedule.Pause(paused) }

// Forget drops the entries of the shares at or below a path that are offline. Whatever is there
// now takes their place.
func (ix *Index) Forget(path string) error {
	path = ix.reconciler.AsIndexed(path)
	return ix.life.Do(ix.life, func(ctx context.Context) error { return ix.reconciler.Forget(ctx, path) })
}

// Deepen raises the mode of a folder, or of the whole source, and queues the work that is missing.
// It never lowers one. The index must be durable.
func (ix *Index) Deepen(path string, mode Mode) error {
	if err := mode.Check(); err != nil {
		return err
	}
	return ix.life.Do(ix.life, func(ctx context.Context) error {
		ix.reconciler.Look(ctx, walker.Change{Path: path}, ix.schedule.Cause(schedule.Backlog))
		return ix.model.Deepen(ix.reconciler.AsIndexed(path), folder.Mode(mode))
	})
}
