package index

import (
	"context"
	"slices"
	"time"

	"dowsefs/index/internal/tree"
	"dowsefs/query"
	"dowsefs/walker"
)

// scans is the queue of folders to scan in the background.
type scans struct {
	queue               fifo[string]
	requested, finished uint64
	// owed is the last request that results are incomplete without.
	owed uint64
	// starting is set until the index has been compared with the whole source.
	starting bool
}

// Rescan queues a scan of the whole source, and tries again what has failed.
func (ix *Index) Rescan() {
	ix.work.requestScan("")
	ix.retryRejected()
}

func (w *work) requestScan(path string) {
	const longestQueue = 1024
	s := &w.scans
	w.update(func() {
		if len(s.queue) >= longestQueue {
			path = ""
		}
		covered := slices.ContainsFunc(s.queue, func(queued string) bool {
			_, below := walker.Below(queued, path)
			return below
		})
		if !covered {
			s.queue.push(path)
			s.requested++
		}
	})
}

func (ix *Index) scanLoop() {
	w, s := &ix.work, &ix.work.scans
	cancelRescan := func() bool { return false }
	defer func() { cancelRescan() }()
	for {
		w.mu.Lock()
		if w.await(w.life, func() bool { return len(s.queue) > 0 && !w.held() }) != nil {
			w.mu.Unlock()
			return
		}
		path := s.queue.pop()
		w.mu.Unlock()

		why := cause{lane: bulk}
		if path != "" {
			// A change has called for this scan, which may be the first to see the next ones.
			ticket, done := w.takeTicket()
			done()
			why = cause{lane: urgent, ticket: ticket, spare: newSpare()}
		}
		ix.scan(ix.ctx, path, why, background)
		if ix.ctx.Err() != nil {
			return
		}
		w.mu.Lock()
		started := s.starting && len(s.queue) == 0
		w.mu.Unlock()
		if started {
			ix.setStarting(false)
		}
		w.update(func() {
			if s.finished++; s.finished == s.owed {
				w.generation++
			}
		})
		if path == "" && ix.options.Rescan > 0 {
			cancelRescan()
			cancelRescan = time.AfterFunc(ix.options.Rescan, ix.Rescan).Stop
		}
	}
}

// setStarting also marks the root, for whoever opens the index without a scan.
func (ix *Index) setStarting(starting bool) {
	ix.writer.Lock()
	defer ix.writer.Unlock()
	root := ix.tree.Get(tree.Root)
	if root.Flags &^= tree.Unread; starting {
		root.Flags |= tree.Unread
	}
	ix.set(tree.Root, root)
	ix.work.update(func() { ix.work.scans.starting = starting })
}

// scanPatience is how long the scans that a batch of changes calls for may hold up
// the next batch. They then go on in the background, and searches report a gap.
const scanPatience = 2 * time.Second

// scanNow scans the folders that this pass has come upon.
func (p *pass) scanNow(ctx context.Context) {
	slices.Sort(p.toScan)
	for _, path := range slices.Compact(p.toScan) {
		if p.scan(ctx, path, p.cause, atOnce); ctx.Err() != nil {
			p.work.oweScan(path)
		}
	}
	p.toScan = nil
}

func (w *work) oweScan(path string) {
	w.requestScan(path)
	w.update(func() {
		w.scans.owed = w.scans.requested
		w.generation++
	})
}

// manner is how a scan goes about it.
type manner uint8

const (
	atOnce     manner = iota
	background        // waits while the work is held
	polling           // leaves out the subfolders that the tree has already
)

func (ix *Index) scan(ctx context.Context, path string, why cause, how manner) {
	p := &pass{Index: ix, cause: why}
	if how == background {
		ix.source.Approach(path)
	}
	var isFolder bool
	p.locked(func() {
		id := p.look(walker.Change{Path: path})
		isFolder = id != 0 && p.tree.Kind(id) == query.Folder && len(p.absent) == 0
	})
	for _, other := range p.toScan {
		if other != path {
			ix.work.requestScan(other)
		}
	}
	if !isFolder {
		return
	}
	shallow := how == polling && !slices.Contains(p.toScan, path)
	ix.source.Scan(ctx, path, ix.watch, func(l *walker.Listing) []string {
		folders := (&pass{Index: ix, cause: why, listing: true, unhurried: how != atOnce}).applyListing(l, shallow && l.Path == path)
		if how == background {
			ix.work.awaitBackground()
		}
		return folders
	})
}
