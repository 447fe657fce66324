package index

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"dowsefs/index/internal/tree"
	"dowsefs/query"
	"dowsefs/walker"
)

// gatherTime is a little longer than the mount's, whose reports of the same
// changes say more and should come first.
const gatherTime = 150 * time.Millisecond

// watching ties the watcher to the tree. Its mutex is taken last of all.
type watching struct {
	watcher *walker.Watcher // nil if there is none
	failure error           // why there is none, if one was wanted
	// turn is held while news is taken and applied, so that it stays in order.
	turn sync.Mutex

	mu      sync.Mutex
	folders map[walker.Watch][]tree.ID // a bind mount can show one twice
	watches map[tree.ID]walker.Watch
	// blind has the folders in which changes may go unseen, and why.
	blind     map[tree.ID]error
	overflows int
	pollPause time.Duration
}

func (ix *Index) startWatching() {
	w := &ix.watching
	w.folders, w.watches, w.blind = map[walker.Watch][]tree.ID{}, map[tree.ID]walker.Watch{}, map[tree.ID]error{}
	ix.workers.Go(ix.pollLoop)
	if w.watcher, w.failure = ix.source.NewWatcher(); w.failure != nil {
		return
	}
	ix.workers.Go(func() {
		for {
			select {
			case <-ix.ctx.Done():
				return
			case <-w.watcher.Ready():
			}
			time.Sleep(gatherTime)
			ix.applyNews()
		}
	})
}

// watch is called with each folder that a scan has opened, before it is listed.
func (ix *Index) watch(path string, fd int, st walker.Stat) {
	w := &ix.watching
	if !ix.options.Watch {
		return
	}
	ix.mu.RLock()
	id := ix.tree.Find(path)
	known := id != 0 && sameObject(ix.tree.Get(id), st)
	ix.mu.RUnlock()
	if !known {
		return
	}
	var watch walker.Watch
	err := w.failure
	if w.watcher != nil {
		watch, err = w.watcher.Add(fd, st)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.watches[id] != watch {
		if w.forget(id); watch != 0 {
			w.watches[id], w.folders[watch] = watch, append(w.folders[watch], id)
		}
	}
	if w.blind[id] = err; err == nil {
		delete(w.blind, id)
	}
}

// forget needs the mutex.
func (w *watching) forget(id tree.ID) {
	watch, ok := w.watches[id]
	if !ok {
		return
	}
	delete(w.watches, id)
	if w.folders[watch] = slices.DeleteFunc(w.folders[watch], func(other tree.ID) bool { return other == id }); len(w.folders[watch]) == 0 {
		delete(w.folders, watch)
		w.watcher.Remove(watch)
	}
}

// purge forgets the folders that have left the tree.
func (w *watching) purge(t *tree.Tree) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for id := range w.watches {
		if !t.Live(id) {
			w.forget(id)
		}
	}
	maps.DeleteFunc(w.blind, func(id tree.ID, _ error) bool { return !t.Live(id) })
}

// applyNews looks at all that has happened behind the mount up to now. The mount's
// own changes are among it, and turn out to be known.
func (ix *Index) applyNews() {
	w := &ix.watching
	if w.watcher == nil {
		return
	}
	w.turn.Lock()
	defer w.turn.Unlock()
	if ix.ctx.Err() != nil {
		return
	}
	news := w.watcher.Take()
	ticket, done := ix.work.takeTicket()
	done() // searches wait for the first files that this finds, not for the looking
	p := &pass{Index: ix, cause: cause{lane: urgent, ticket: ticket, spare: newSpare()}, watched: true}
	if ix.work.isPaused() {
		p.cause = cause{lane: bulk}
	}
	scanning, cancel := context.WithTimeout(ix.ctx, scanPatience)
	defer cancel()
	for _, event := range news.Events {
		p.locked(func() { p.applyEvent(event) })
		p.scanNow(scanning)
	}
	p.toScan = news.Mounts
	p.scanNow(scanning)
	if news.Overflowed {
		w.mu.Lock()
		w.overflows++
		w.mu.Unlock()
		ix.work.oweScan("")
	}
}

func (w *watching) foldersOf(watch walker.Watch) []tree.ID {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.folders[watch])
}

func (p *pass) pathsOf(watch walker.Watch) (paths []string) {
	for _, id := range p.watching.foldersOf(watch) {
		if p.tree.Live(id) {
			paths = append(paths, p.tree.Path(tree.Root, id))
		}
	}
	return paths
}

// applyEvent may find the event's folder buried, by a look that saw a later state
// of the disk. What the event did outside that folder counts all the same.
func (p *pass) applyEvent(event walker.Event) {
	folders := p.pathsOf(event.Watch)
	for _, folder := range folders {
		p.applyEventIn(folder, event)
	}
	if len(folders) == 0 {
		for _, folder := range p.pathsOf(event.FromWatch) {
			p.applyEventIn(folder, walker.Event{Name: event.FromName})
		}
	}
	p.lookFromBuried(event.Watch, event.Name, !event.Closed.IsZero())
	p.lookFromBuried(event.FromWatch, event.FromName, false)
}

// lookFromBuried looks at the other names of a file in a buried folder.
func (p *pass) lookFromBuried(watch walker.Watch, name string, written bool) {
	for _, folder := range p.watching.foldersOf(watch) {
		if id := p.tree.Child(folder, name); id != 0 && !p.tree.Live(id) {
			p.lookAtLinks(p.tree.Get(id).Inode, written)
		}
	}
}

func (p *pass) applyEventIn(folder string, event walker.Event) {
	c := walker.Change{Path: walker.Join(folder, event.Name)}
	for _, from := range p.pathsOf(event.FromWatch) {
		c.From = walker.Join(from, event.FromName)
		if id := p.tree.Find(c.From); id != 0 {
			c.Inode = p.tree.Get(id).Inode
		}
	}
	var before tree.Entry
	if id := p.tree.Find(c.Path); id != 0 {
		before = p.tree.Get(id)
		c.Written = !event.Closed.IsZero() && !p.work.readSince(id, event.Closed)
	}
	p.apply(c)
	inodes := []uint64{before.Inode}
	id := p.tree.Find(c.Path)
	if id != 0 {
		if now := p.tree.Get(id); now.Kind == query.File && now == before {
			return
		}
		inodes = append(inodes, p.tree.Get(id).Inode)
	}
	p.work.noteBehind(c)
	for _, inode := range slices.Compact(inodes) {
		if inode != 0 {
			p.lookAtLinks(inode, c.Written)
		}
	}
}

// Behind returns the paths that the watcher has seen change since the last call,
// for the mount to drop from the kernel's caches. It waits for some, or for ctx.
func (ix *Index) Behind(ctx context.Context) (paths []string) {
	w := &ix.work
	w.mu.Lock()
	defer w.mu.Unlock()
	_ = w.await(ctx, func() bool { return len(w.behind) > 0 })
	paths, w.behind = w.behind, nil
	return paths
}

func (w *work) noteBehind(c walker.Change) {
	const most = 4096 // the rest are left to the caches' own time-out
	w.update(func() {
		if len(w.behind) < most {
			if w.behind = append(w.behind, c.Path); c.From != "" {
				w.behind = append(w.behind, c.From)
			}
		}
	})
}
