package index

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// awaitSession gives a cluster that is down one more chance. It returns no session for
// an ephemeral index, and at the end of ctx may return one that is not ready.
func (ix *Index) awaitSession(ctx context.Context) (_ *session, ready bool, _ error) {
	w, l := &ix.work, &ix.work.link
	if ix.engine.URL != "" && ix.options.Passive {
		ix.visited.Do(ix.visitCluster)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if ix.engine.URL == "" {
		return l.session, true, nil
	}
	if !l.isUp() && !ix.options.Passive {
		l.roused = true
		w.changed.Broadcast()
		attempts := l.attempts
		if l.session != nil && l.session.ctx.Err() != nil {
			attempts++ // that one's end is yet to be counted
		}
		_ = w.await(ctx, func() bool { return l.isUp() || l.attempts > attempts })
	}
	switch {
	case w.life.Err() != nil:
		return nil, false, context.Cause(w.life)
	case l.session != nil:
		return l.session, l.ready, nil
	case l.failure != nil:
		return nil, false, l.failure
	}
	return nil, false, ix.engine.failed(errors.New("it has not answered yet"))
}

// awaitCluster returns when the cluster has all that was known at the call.
func (ix *Index) awaitCluster(ctx context.Context, since time.Time) error {
	w := &ix.work
	ctx, cancel := w.untilHopeless(ctx, since)
	defer cancel()
	// The first round shows whether the index is still there, and the last brings the record.
	for last := (*session)(nil); ; {
		if err := w.awaitPublished(ctx); err != nil {
			return err
		}
		w.mu.Lock()
		s := w.link.session
		w.mu.Unlock()
		if s != nil && s == last {
			return nil
		}
		if err := w.awaitFed(ctx); err != nil {
			return err
		}
		last = s
	}
}

// untilHopeless returns a context that ends when the cluster has been failing for long:
// for a minute, in which a node restarts, unless it has never answered.
func (w *work) untilHopeless(ctx context.Context, since time.Time) (context.Context, context.CancelFunc) {
	l := &w.link
	ctx, cancel := context.WithCancelCause(ctx)
	w.update(func() { l.roused = true })
	go func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.await(ctx, func() bool {
			patience := 5 * time.Second
			if l.reached {
				patience = time.Minute
			}
			return l.failure != nil && min(l.failed.Sub(since), l.failed.Sub(l.fed)) > patience
		}) == nil {
			cancel(fmt.Errorf("%w; the text is kept, and is sent once the cluster is back", l.failure))
		}
	}()
	return ctx, func() { cancel(nil) }
}
