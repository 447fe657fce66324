package reconcile

import (
	"context"
	"maps"
	"sync"
	"time"

	"dowsefs/index/internal/model"
	"dowsefs/index/internal/schedule"
	"dowsefs/index/internal/volumes"
	"dowsefs/walker"
)

// adapt words a change as the tree needs it on the change's volume.
func (p *pass) adapt(c walker.Change) walker.Change {
	if !p.volumes.At(c.Path).StableInodes {
		c.Inode = 0
	}
	c.Path = p.spell(c.Path)
	if c.From != "" {
		c.From = p.AsIndexed(c.From)
	}
	if c.From == c.Path {
		c.From = ""
	}
	return c
}

// lookAtRename looks at both ends. Without inode numbers, nothing shows that a file was replaced by
// one of its size and time. So whatever the tree has at the new name is read again.
func (p *pass) lookAtRename(c walker.Change) outcome {
	defer p.look(walker.Change{Path: c.From})
	if p.volumes.At(c.Path).StableInodes {
		return p.look(c)
	}
	followed := make(chan struct{})
	defer close(followed)
	if first := p.echoes.note(c, p.cause.IsWatched(), followed); first != nil {
		p.await(first) // or this look would take the new name for a new entry
		return p.look(walker.Change{Path: c.Path, Written: c.Written})
	}
	replaces := p.has(c.Path)
	p.distrust(c.Path)
	result := p.look(c)
	if replaces && result.isFolder {
		p.queueScan(c.Path)
	}
	if replaces {
		_ = p.model.Update(func(tx *model.Tx) { tx.QueueUnread(tx.Find(c.Path), p.cause) })
	}
	return result
}

// awaitRenames lets the watcher's news go ahead of what polling has found. Without inode numbers,
// only that tells a rename on this machine from a removal and a new entry.
func (p *pass) awaitRenames() {
	p.TakeNews()
	looks := schedule.Scope{Kinds: []schedule.Kind{schedule.Look}, Path: p.scanning.path}
	ctx, cancel := context.WithTimeout(p.ctx, volumes.Patience)
	defer cancel()
	_ = p.schedule.Wait(ctx, p.schedule.Mark(looks))
}

// distrust marks the files that the tree has, or last had, at or below a path as unread.
func (p *pass) distrust(path string) {
	_ = p.model.Update(func(tx *model.Tx) { tx.Distrust(tx.FindLast(path)) })
}

// echoes pairs the two reports of a rename through the mount: its own, and the watcher's.
type echoes struct {
	mu      sync.Mutex
	awaited map[echo]awaitedEcho
	swept   time.Time
}

type echo struct {
	from, to  string
	isWatched bool
}

type awaitedEcho struct {
	count int
	until time.Time
	// followed is closed when the last of those first reports has been looked at.
	followed <-chan struct{}
}

// note returns nil, unless the other side has told of this rename already. It then returns what that
// side has given as followed.
func (e *echoes) note(c walker.Change, isWatched bool, followed <-chan struct{}) (first <-chan struct{}) {
	const longestLag = 10 * time.Second
	e.mu.Lock()
	defer e.mu.Unlock()
	now := time.Now()
	if e.awaited == nil {
		e.awaited = map[echo]awaitedEcho{}
	}
	if now.Sub(e.swept) > longestLag {
		maps.DeleteFunc(e.awaited, func(_ echo, a awaitedEcho) bool { return now.After(a.until) })
		e.swept = now
	}
	this, other := echo{c.From, c.Path, isWatched}, echo{c.From, c.Path, !isWatched}
	if a := e.awaited[this]; a.count > 0 {
		e.awaited[this] = awaitedEcho{a.count - 1, a.until, a.followed}
		return a.followed
	}
	e.awaited[other] = awaitedEcho{e.awaited[other].count + 1, now.Add(longestLag), followed}
	return nil
}
