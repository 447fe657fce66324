package reconcile

import (
	"context"
	"time"

	"dowsefs/index/internal/model"
	"dowsefs/index/internal/monitor"
	"dowsefs/index/internal/schedule"
	"dowsefs/walker"
)

// GatherTime is how long events gather. It is a little longer than the mount's, whose reports of
// the same changes say more and should come first.
const GatherTime = 150 * time.Millisecond

func (r *Reconciler) followNews() {
	for {
		select {
		case <-r.life.Done():
			return
		case <-r.watches.watcher.Ready():
		}
		if r.life.Sleep(GatherTime) {
			r.await(r.TakeNews())
		}
	}
}

// TakeNews queues looks at all that has happened behind the mount up to now. The mount's own
// changes are among it, and turn out to be known. What it returns, if there is a watcher, is closed
// when the source's own volume has been looked at.
func (r *Reconciler) TakeNews() <-chan struct{} {
	w := &r.watches
	if w.watcher == nil {
		return nil
	}
	w.taking.Lock()
	defer w.taking.Unlock()
	news := w.watcher.Take()
	r.volumes.Refresh()
	cause := r.schedule.Watched()
	for _, path := range news.Mounts {
		r.schedule.Scan(path, cause)
	}
	if news.Overflowed {
		w.mu.Lock()
		w.overflows++
		w.mu.Unlock()
		r.schedule.Scan("", cause.As(schedule.Backlog))
	}
	// Searches wait for the first files that this finds, not for the looking.
	return queueLooks(r, r.byVolume(news.Events), cause.As(schedule.Routine), cause, (*pass).applyEvent)
}

func (r *Reconciler) byVolume(events []walker.Event) map[string][]walker.Event {
	v := r.model.View()
	defer v.Close()
	parted := map[string][]walker.Event{}
	for _, event := range events {
		top := ""
		for _, id := range r.watches.foldersOf(event.Watch) {
			top = r.volumes.Top(walker.Join(v.LastPath(id), event.Name))
		}
		parted[top] = append(parted[top], event)
	}
	return parted
}

func (p *pass) applyEvent(event walker.Event) {
	for _, c := range model.Read(p.model, func(v *model.View) []walker.Change { return p.changesOf(v, event) }) {
		if !p.apply(p.adapt(c)).isSameFile {
			p.behind.add(c)
		}
	}
}

// changesOf may find the event's folder buried, by a look that saw a later state of the disk. What
// the event did outside that folder counts all the same.
func (p *pass) changesOf(v *model.View, event walker.Event) (changes []walker.Change) {
	isClosed := !event.Closed.IsZero()
	paths := p.pathsOf(v, event.Watch, event.Name, isClosed)
	formers := p.pathsOf(v, event.FromWatch, event.FromName, false)
	if len(paths) == 0 {
		paths, formers, isClosed = formers, nil, false
	}
	for _, path := range paths {
		c := walker.Change{Path: path}
		if len(formers) > 0 {
			c.From = formers[len(formers)-1]
			c.Inode = v.Get(v.Find(c.From)).Inode
		}
		id := v.Find(path)
		c.Written = isClosed && id != 0 && !p.schedule.ReadSince(id, event.Closed)
		changes = append(changes, c)
	}
	return changes
}

// pathsOf returns those of a name in a watched folder. Where that is buried, it has the file's
// other names looked at.
func (p *pass) pathsOf(v *model.View, watch walker.Watch, name string, written bool) (paths []string) {
	for _, folder := range p.watches.foldersOf(watch) {
		if v.Live(folder) {
			paths = append(paths, walker.Join(v.PathOf(folder), name))
		} else if id := v.Child(folder, name); id != 0 {
			p.noteInode(v.Get(id).Inode, "", written)
		}
	}
	return paths
}

// behind has the paths that have changed behind the mount, until that asks for them.
type behind struct {
	mu    monitor.Monitor
	paths []string
}

func (b *behind) add(c walker.Change) {
	const most = 4096 // the rest are left to the caches' own time-out
	b.mu.Change(func() {
		if len(b.paths) >= most {
			return
		}
		b.paths = append(b.paths, c.Path)
		if c.From != "" {
			b.paths = append(b.paths, c.From)
		}
	})
}

// Behind returns the paths that the watcher has seen change since the last call. It waits for
// some, or for ctx.
func (r *Reconciler) Behind(ctx context.Context) (paths []string) {
	b := &r.behind
	b.mu.Lock()
	defer b.mu.Unlock()
	_ = b.mu.Await(ctx, func() bool { return len(b.paths) > 0 })
	paths, b.paths = b.paths, nil
	return paths
}
