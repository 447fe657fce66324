// Package index keeps the index of a source current, and answers searches.
//
// Whatever learns of a change, the mount or a scan, only says which path to look
// at. A look compares the disk with the tree, records the difference in the tree
// and the catalog, and queues files for reading. Readers hash a file and store
// its text, with a row in the outbox; feeders bring those rows into the text
// index.
package index

import (
	"context"
	"errors"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"dowsefs/index/internal/catalog"
	"dowsefs/index/internal/fulltext"
	"dowsefs/index/internal/textstore"
	"dowsefs/index/internal/tree"
	"dowsefs/walker"
)

// Options say how an index runs.
type Options struct {
	// Passive opens the index for searches alone: it scans and reads nothing.
	Passive bool
	// Rescan is the time from the end of a full scan to the next; 0 for never.
	Rescan time.Duration
}

// Index is safe for concurrent use. Its locks are taken in the order writer, mu,
// work.
type Index struct {
	source  *walker.Source
	options Options
	catalog *catalog.Catalog
	words   *fulltext.Index
	texts   *textstore.Store

	// writer orders all changes to the tree and the catalog. It is held from a
	// look at the disk until what was seen is recorded, so no older sight replaces
	// a newer one. Its holder may read the tree without mu.
	writer   sync.Mutex
	lastLook time.Time
	limbo    limbo
	contents contents

	// mu is held to change the tree, and shared by searches, which so never wait
	// for the disk.
	mu   sync.RWMutex
	tree *tree.Tree
	// unlisted has the reason for each folder that could not be listed in full.
	unlisted map[tree.ID]error

	work work

	filesRead, searches atomic.Int64
	ctx                 context.Context // ends on Close, or with a failure as its cause
	stop                context.CancelCauseFunc
	workers             sync.WaitGroup
}

var errClosed = errors.New("the index is closed")

// Open opens the index in a folder that [Claim] has locked, and starts a scan.
func Open(dir string, source *walker.Source, options Options) (_ *Index, err error) {
	ix := &Index{source: source, options: options, tree: tree.New(), unlisted: map[tree.ID]error{}}
	ix.ctx, ix.stop = context.WithCancelCause(context.Background())
	ix.work.init(ix.ctx)
	defer func() {
		if err != nil {
			_ = ix.closeStores()
		}
	}()
	if ix.catalog, err = catalog.Open(filepath.Join(dir, catalogDir), ix.stop); err != nil {
		return nil, err
	}
	if ix.words, err = fulltext.Open(filepath.Join(dir, wordsDir), ix.stop); err != nil {
		return nil, err
	}
	if err = ix.load(filepath.Join(dir, textDir)); err != nil {
		return nil, err
	}
	if !options.Passive {
		ix.start()
	}
	return ix, nil
}

func (ix *Index) start() {
	ix.setStarting(true)
	ix.Rescan()
	ix.workers.Go(ix.scanLoop)
	ix.workers.Go(ix.upkeepLoop)
	ix.workers.Go(func() { ix.readLoop(true) })
	cores := runtime.GOMAXPROCS(0)
	for range min(max(cores, 2), 8) {
		ix.workers.Go(func() { ix.readLoop(false) })
	}
	// Each feeder holds a batch in memory.
	for range min(cores, 3) {
		ix.workers.Go(ix.feedLoop)
	}
}

// Failed is closed when the index has stopped working. Close then tells why.
func (ix *Index) Failed() <-chan struct{} { return ix.ctx.Done() }

// Close stops the work, keeping what is left of it for the next Open.
func (ix *Index) Close() error {
	if !ix.options.Passive && ix.work.nearlyDone() {
		// Finishing now spares the next start from reading these files again.
		ctx, cancel := context.WithTimeout(context.Background(), coarseTick+time.Second)
		_ = ix.Wait(ctx)
		cancel()
	}
	ix.stop(errClosed)
	ix.workers.Wait()
	ix.writer.Lock()
	defer ix.writer.Unlock()
	err := context.Cause(ix.ctx)
	if errors.Is(err, errClosed) {
		err = nil
	}
	return errors.Join(err, ix.closeStores())
}

func (ix *Index) closeStores() (err error) {
	ix.stop(errClosed)
	if ix.words != nil {
		err = ix.words.Close()
	}
	if ix.texts != nil {
		err = errors.Join(err, ix.texts.Close())
	}
	if ix.catalog != nil {
		err = errors.Join(err, ix.catalog.Close())
	}
	return err
}

// Wait returns when all work that was known at the call, and all that scans found
// since, is done and on disk.
func (ix *Index) Wait(ctx context.Context) error {
	if err := ix.work.awaitCaughtUp(ctx); err != nil {
		return err
	}
	return ix.catalog.Sync()
}

// Generation returns a number that grows whenever a search may give another
// result. While it equals seen, it waits for that or for the end of ctx.
func (ix *Index) Generation(ctx context.Context, seen uint64) uint64 {
	w := &ix.work
	w.mu.Lock()
	defer w.mu.Unlock()
	_ = w.await(ctx, func() bool { return w.generation != seen })
	return w.generation
}
