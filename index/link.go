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
