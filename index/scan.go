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

// Rescan queues a scan of the whole source.
func (ix *Index) Rescan() { ix.work.requestScan("") }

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
		if w.await(w.life, func() bool { return len(s.queue) > 0 }) != nil {
			w.mu.Unlock()
			return
		}
		path := s.queue.pop()
		w.mu.Unlock()

		ix.scan(ix.ctx, path, cause{lane: bulk})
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
	root := *ix.tree.Get(tree.Root)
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
		if p.scan(ctx, path, p.cause); ctx.Err() != nil {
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

func (ix *Index) scan(ctx context.Context, path string, why cause) {
	p := &pass{Index: ix, cause: why}
	var isFolder bool
	p.locked(func() {
		id := p.look(walker.Change{Path: path})
		isFolder = id != 0 && p.tree.Get(id).Kind == query.Folder
	})
	for _, other := range p.toScan {
		if other != path {
			ix.work.requestScan(other)
		}
	}
	if isFolder {
		ix.source.Scan(ctx, path, func(l *walker.Listing) []string {
			return (&pass{Index: ix, cause: why, listing: true}).applyListing(l)
		})
	}
}

// applyListing returns the folders to list next. A listing may be stale by now,
// so it only nominates: a fresh look decides about whatever differs, unless
// nothing else has looked at the disk since the listing began.
func (p *pass) applyListing(l *walker.Listing) []string {
	differing, missing, known := p.differences(l)
	if !known {
		p.locked(func() {
			if id := p.look(walker.Change{Path: l.Path}); id != 0 && l.Err != nil && !walker.Gone(l.Err) {
				p.setUnlisted(id, l.Err)
			}
		})
		return p.toScan
	}
	for _, e := range differing {
		c := walker.Change{Path: walker.Join(l.Path, e.Name)}
		p.locked(func() {
			if folder := p.tree.Find(l.Path); folder != 0 && p.cause.lane == bulk && p.lastLook.Before(l.Began) {
				p.compare(folder, c, e.Stat)
			} else {
				p.look(c)
			}
		})
	}
	for _, name := range missing {
		p.locked(func() { p.look(walker.Change{Path: walker.Join(l.Path, name)}) })
	}
	p.locked(func() { p.finishFolder(l) })
	slices.Sort(p.toScan)
	return slices.Compact(p.toScan)
}

// differences sets a listing against the tree, if it is of the folder that the
// tree has. New names come first, so that a move is seen before what replaced it.
func (p *pass) differences(l *walker.Listing) (differing []walker.Entry, missing []string, known bool) {
	p.mu.RLock()
	defer p.mu.RUnlock()
	folder := p.tree.Find(l.Path)
	if folder == 0 || !sameObject(p.tree.Get(folder), l.Folder) {
		return nil, nil, false
	}
	var changed []walker.Entry
	listed := make([]tree.ID, 0, len(l.Entries))
	for _, e := range l.Entries {
		if e.Skipped {
			continue
		}
		id := p.tree.Child(folder, e.Name)
		switch {
		case e.Err != nil:
		case id == 0:
			differing = append(differing, e)
		case !unchanged(p.tree.Get(id), e.Stat):
			changed = append(changed, e)
		}
		listed = append(listed, id)
	}
	slices.Sort(listed)
	for id := range p.tree.Children(folder) {
		if _, ok := slices.BinarySearch(listed, id); !ok && l.Err == nil {
			missing = append(missing, string(p.tree.Name(id)))
		}
	}
	return append(differing, changed...), missing, true
}

// finishFolder queues the subfolders, and the files whose reading failed.
func (p *pass) finishFolder(l *walker.Listing) {
	folder := p.tree.Find(l.Path)
	if folder == 0 {
		return
	}
	p.setUnlisted(folder, l.Err)
	for id := range p.tree.Children(folder) {
		switch e := *p.tree.Get(id); {
		case e.Kind == query.Folder:
			p.toScan = append(p.toScan, walker.Join(l.Path, string(p.tree.Name(id))))
		case e.Flags&tree.Failed != 0:
			p.queueRead(id)
		}
	}
}
