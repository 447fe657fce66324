package volumes

import (
	"context"
	"errors"
	"slices"
	"time"

	"dowsefs/index/internal/monitor"
	"dowsefs/walker"
)

// ErrLetGo ends the use of a file that is about to be removed or replaced.
var ErrLetGo = errors.New("it is being removed")

// holds keeps the index out of the way of removals on a share. A file that is removed there while
// it is in use lives on under a hidden name, and its folder cannot be removed.
type holds struct {
	mu   monitor.Monitor
	held map[*hold]bool
	bars []*bar
}

// hold is the use of a path. Its context ends when the path is wanted back.
type hold struct {
	context.Context
	path string
	end  context.CancelCauseFunc
	// holds is nil on a volume without a server.
	holds *holds
}

// bar keeps holds from a path, and from all below it.
type bar struct {
	folded string
	expiry *time.Timer
}

func (b *bar) covers(path string) bool {
	_, inside := walker.Below(b.folded, Fold(path))
	return inside
}

// hold waits while the path is barred. The caller releases what it returns.
func (v *Volumes) hold(ctx context.Context, path string) (*hold, error) {
	if !v.HasServer(path) {
		return &hold{Context: ctx, path: path}, nil
	}
	all := &v.holds
	all.mu.Lock()
	defer all.mu.Unlock()
	if err := all.mu.Await(ctx, func() bool { return !all.isBarred(path) }); err != nil {
		return nil, err
	}
	h := &hold{path: path, holds: all}
	h.Context, h.end = context.WithCancelCause(ctx)
	all.held[h] = true
	return h, nil
}

func (h *hold) release() {
	if h.holds != nil {
		h.end(nil)
		h.holds.mu.Change(func() { delete(h.holds.held, h) })
	}
}

func (all *holds) isBarred(path string) bool {
	for _, b := range all.bars {
		if b.covers(path) {
			return true
		}
	}
	return false
}

// LetGo ends every use of a path and of all below it, and waits for that until ctx ends. None
// begins until [Volumes.TakeBack] is called, or two seconds have passed.
// It reports whether there was any.
func (v *Volumes) LetGo(ctx context.Context, path string) (wasInUse bool) {
	const longestBar = 2 * time.Second
	all, b := &v.holds, &bar{folded: Fold(path)}
	all.mu.Lock()
	defer all.mu.Unlock()
	all.bars = append(all.bars, b)
	b.expiry = time.AfterFunc(longestBar, func() { all.lift(func(other *bar) bool { return other == b }) })
	var ended []*hold
	for h := range all.held {
		if b.covers(h.path) {
			h.end(ErrLetGo)
			ended = append(ended, h)
		}
	}
	for _, h := range ended {
		_ = all.mu.Await(ctx, func() bool { return !all.held[h] }) // a removal goes ahead all the same
	}
	return len(ended) > 0
}

// TakeBack follows each [Volumes.LetGo].
func (v *Volumes) TakeBack(path string) {
	folded := Fold(path)
	v.holds.lift(func(b *bar) bool { return b.folded == folded })
}

// lift takes away the first bar that matches.
func (all *holds) lift(matches func(*bar) bool) {
	all.mu.Change(func() {
		if at := slices.IndexFunc(all.bars, matches); at >= 0 {
			all.bars[at].expiry.Stop()
			all.bars = slices.Delete(all.bars, at, at+1)
		}
	})
}
