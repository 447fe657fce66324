package index

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"dowsefs/index/internal/fulltext"
	"dowsefs/index/internal/fulltext/cluster"
)

// session is a stretch of time in which the text index is at hand. Bleve has one for the
// life of the index. A cluster's ends at its first failure, and the next begins with a
// comparison, since nothing is known of what the cluster has kept.
type session struct {
	ctx   context.Context
	end   context.CancelCauseFunc
	words fulltext.Index
	// cluster is nil for Bleve.
	cluster *cluster.Source
}

// link is the state of the text index, under the work's mutex.
type link struct {
	// session is nil while there is none. Until it is ready, documents may be missing.
	session *session
	ready   bool
	// failure is why the last session ended, or the last attempt at one, and attempts counts those.
	failure  error
	failed   time.Time
	attempts uint64
	// roused cuts the pause before the next attempt short.
	roused  bool
	reached bool
	// fed is when a batch was last accepted.
	fed time.Time
}

func (l *link) isUp() bool { return l.ready && l.session.ctx.Err() == nil }

// linkLoop keeps up a session with the cluster.
func (ix *Index) linkLoop() {
	const shortestPause, longestPause = 100 * time.Millisecond, 3 * time.Second
	w, l := &ix.work, &ix.work.link
	var reported string
	for pause := shortestPause; ; pause = min(2*pause, longestPause) {
		began := time.Now()
		err := ix.runSession()
		if ix.ctx.Err() != nil {
			return
		}
		if time.Since(began) > time.Minute {
			pause, reported = shortestPause, ""
		}
		if ix.lose(err); err.Error() != reported {
			reported = err.Error()
			slog.Warn("content searches fail until the cluster is back", "reason", ix.engine.failed(err))
		}
		time.Sleep(shortestPause)
		paused, cancel := context.WithTimeout(ix.ctx, pause-shortestPause)
		w.mu.Lock()
		_ = w.await(paused, func() bool { return l.roused })
		l.roused = false
		w.mu.Unlock()
		cancel()
	}
}

func (ix *Index) lose(reason error) {
	w, l := &ix.work, &ix.work.link
	w.update(func() {
		if l.failure == nil {
			w.generation++
		}
		l.session, l.ready, l.failure, l.failed = nil, false, ix.engine.failed(reason), time.Now()
		l.attempts++
	})
}

func (ix *Index) newSession() (*session, error) {
	source, hangUp, err := ix.place.dial(ix.engine)
	if err != nil {
		return nil, err
	}
	s := &session{words: source, cluster: source}
	s.ctx, s.end = context.WithCancelCause(ix.ctx)
	context.AfterFunc(s.ctx, hangUp)
	return s, nil
}

// runSession returns why the session has ended.
func (ix *Index) runSession() error {
	s, err := ix.newSession()
	if err != nil {
		return err
	}
	if err = ix.catchUpCluster(s); err == nil {
		err = ix.publishLoop(s)
	}
	s.end(err)
	return context.Cause(s.ctx)
}

// catchUpCluster puts into the outbox whatever the cluster lacks, or should not have.
func (ix *Index) catchUpCluster(s *session) error {
	w, l := &ix.work, &ix.work.link
	// A row that a lost index took must not pass for one that is on its way.
	w.mu.Lock()
	err := w.await(s.ctx, func() bool { return w.outbox.taken == 0 })
	w.mu.Unlock()
	if err != nil {
		return err
	}
	isNew, err := s.cluster.Prepare(s.ctx)
	if err != nil {
		return err
	}
	if isNew && lastEngine(ix.dir).URL == ix.engine.URL {
		ix.notify("The cluster did not have the text index, which is filled again from the stored text.")
	}
	if err := ix.fault(ix.adoptEngine(isNew)); err != nil {
		return err
	}
	if err := markBehind(s); err != nil {
		return err
	}
	w.update(func() {
		l.session, l.failure, l.reached = s, nil, true
		w.generation++
	})
	missing, orphans, err := ix.compareDocuments(s.ctx, s.words)
	if err != nil {
		return err
	}
	// Once the record is there, an unmounted search trusts the outbox to have all that is missing.
	if err := ix.fault(errors.Join(ix.repost(append(missing, orphans...)), ix.catalog.Sync())); err != nil {
		return err
	}
	w.touch("", true)
	w.update(func() {
		l.ready = true
		w.generation++
	})
	return nil
}

// visitCluster is the one attempt of a passive index, which changes nothing there.
func (ix *Index) visitCluster() {
	s, err := ix.newSession()
	if err == nil {
		_, err = s.cluster.Record(s.ctx)
	}
	if errors.Is(err, cluster.ErrLost) || errors.Is(err, cluster.ErrUnfilled) {
		err = fmt.Errorf("%w; dowsefs index fills it from the stored text", err)
	}
	if err != nil {
		ix.lose(err)
		return
	}
	ix.work.update(func() { ix.work.link.session, ix.work.link.ready = s, true })
}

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
