// Package index keeps the index of a source current, and answers searches.
//
// Whatever learns of a change, the mount, the watcher or a scan, only says which path to look
// at. A look compares the disk with the tree, records the difference in the tree
// and the catalog, and queues files for reading. Readers hash a file and store
// its text, with a row in the outbox; feeders bring those rows into the text
// index.
package index

import (
	"context"
	"errors"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"dowsefs/index/internal/catalog"
	"dowsefs/index/internal/extract"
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
	// Watch follows changes behind the mount, by events or else by polling.
	Watch bool
	// Paused starts with [Index.Pause] in force.
	Paused bool
	// Crashes is how many processes in a row have crashed in [Open]. Two make it
	// rebuild the text index unseen, and three the catalog too.
	Crashes int
	// Ephemeral, if not nil, keeps the index in memory with these settings, until
	// [Index.Persist]. Its mode must be shallow.
	Ephemeral *Settings
	// Thumbnails, if not empty, is a freedesktop thumbnail cache to fill, for the files
	// as they are seen below the path ShownAt.
	Thumbnails, ShownAt string
}

// Index is safe for concurrent use. Its locks are taken in the order stores,
// tidying, writer, mu, work.
type Index struct {
	source  *walker.Source
	options Options
	catalog *catalog.Catalog

	// An ephemeral index lacks these. They are set once, with stores held, and then
	// durable is. What may use them either shares stores or has seen durable.
	stores  sync.RWMutex
	durable atomic.Bool
	dir     string
	lock    *os.File
	bleve   *fulltext.Bleve // nil on a cluster
	texts   *textstore.Store
	parsers *extract.Parsers

	engine  Engine
	place   place
	visited sync.Once

	tidying sync.Mutex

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
	// settings and encodings say how files are read.
	settings  Settings
	encodings extract.Encodings
	// unlisted has the folders that could not be listed; their notes say why.
	unlisted map[tree.ID]bool
	// skipped has the names in each folder that the rules leave out.
	skipped map[tree.ID]map[string]bool
	// The cluster's reasons, by document and by the id that users see.
	rejectedDocs    map[uint32]string
	rejectedEntries map[uint64]string
	// notice tells what had to be rebuilt.
	notice string

	work     work
	watching watching
	gallery  gallery
	space    space

	// lacksWords is set while the index opens.
	lacksWords bool

	// wordsBroken is set when the text index fails for a reason of its own.
	wordsBroken atomic.Bool

	filesRead, searches atomic.Int64
	ctx                 context.Context // ends on Close, or with a failure as its cause
	stop                context.CancelCauseFunc
	workers             sync.WaitGroup
}

// cores is taken before the program may allow more threads than that.
var cores = runtime.GOMAXPROCS(0)

// ErrStopped starts the error of a call on an index that is closed or has failed.
var ErrStopped = errors.New("the index has stopped")

// Wait returns when all work that was known at the call, and all that scans found
// since, is done and on disk. It gives up on a cluster that stays down.
func (ix *Index) Wait(ctx context.Context) error {
	began := time.Now()
	ix.applyNews()
	if err := ix.work.awaitRead(ctx); err != nil {
		return err
	}
	ix.showThumbnails()
	if ix.engine.URL != "" {
		return errors.Join(ix.awaitCluster(ctx, began), ix.catalog.Sync())
	}
	if err := ix.work.awaitFed(ctx); err != nil {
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
