package contents

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"dowsefs/index/internal/fulltext"
	"dowsefs/index/internal/fulltext/cluster"
	"dowsefs/query"
)

// Session is a stretch of time in which the text index is at hand. Bleve has one for the life of
// the index. A cluster's ends at its first failure, and the next begins with a comparison, since
// nothing is known of what the cluster has kept.
type Session struct {
	context.Context
	// Cluster is nil for Bleve.
	Cluster *cluster.Source
	end     context.CancelCauseFunc
	words   fulltext.Index
}

// link is the state of the text index. It needs the store's mu.
type link struct {
	// session is nil while there is none. Until it is ready, documents may be missing.
	session *Session
	ready   bool
	// failure is why the last session ended, or the last attempt at one, and attempts counts those.
	failure  error
	failed   time.Time
	attempts uint64
	// isKeptUp is set if a failure is followed by another attempt, and tryNow cuts the pause before
	// that short. Otherwise there is only one, when it is first needed.
	isKeptUp, tryNow bool
	onlyAttempt      sync.Once
	hasAnswered      bool
	// fed is when a batch was last accepted.
	fed time.Time
}

func (l *link) isUp() bool { return l.ready && l.session.Err() == nil }

// Session returns the current session, if any, and why the cluster is down, if it is.
func (s *Store) Session() (*Session, error) {
	s.visitUnlessKeptUp()
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.link.session, s.link.failure
}

// AwaitSession gives a cluster that is down one more chance. It returns no session for an
// ephemeral index, and at the end of ctx may return one that is not ready.
func (s *Store) AwaitSession(ctx context.Context) (_ *Session, ready bool, _ error) {
	s.visitUnlessKeptUp()
	s.mu.Lock()
	defer s.mu.Unlock()
	l := &s.link
	if l.isKeptUp && !l.isUp() {
		l.tryNow = true
		s.mu.Broadcast()
		attempts := l.attempts
		if l.session != nil && l.session.Err() != nil {
			attempts++ // that one's end is yet to be counted
		}
		_ = s.mu.Await(ctx, func() bool { return l.isUp() || l.attempts > attempts })
	}
	switch {
	case s.life.Err() != nil:
		return nil, false, context.Cause(s.life)
	case l.session != nil || s.engine.URL == "":
		return l.session, l.ready || s.engine.URL == "", nil
	case l.failure != nil:
		return nil, false, l.failure
	}
	return nil, false, s.engine.Failed(errors.New("it has not answered yet"))
}

// LookUp counts a term in every document, and in every content with all its sections.
func (s *Store) LookUp(ctx context.Context, session *Session, term query.Lookup) (fulltext.Found, error) {
	asking, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(session, cancel)()
	found, err := fulltext.LookUp(asking, session.words, term)
	s.gather(&found.Counts)
	switch {
	case ctx.Err() != nil:
		return found, context.Cause(ctx)
	case session.Cluster == nil:
		return found, s.life.Fail(err) // the next start checks the text index, and rebuilds it
	case errors.Is(err, cluster.ErrLost):
		session.end(err)
	}
	// The next session may have had an empty index answer.
	if session.Err() != nil {
		err = context.Cause(session)
	}
	if err != nil {
		return found, s.engine.Failed(err)
	}
	return found, nil
}

// UntilHopeless returns a context that ends when the cluster has been failing for long: for a
// minute, in which a node restarts, unless it has never answered.
func (s *Store) UntilHopeless(ctx context.Context, since time.Time) (context.Context, func()) {
	l := &s.link
	isHopeless := func() bool {
		patience := 5 * time.Second
		if l.hasAnswered {
			patience = time.Minute
		}
		return l.failure != nil && min(l.failed.Sub(since), l.failed.Sub(l.fed)) > patience
	}
	ctx, cancel := context.WithCancelCause(ctx)
	s.mu.Change(func() { l.tryNow = true })
	go func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if err := s.mu.Await(ctx, isHopeless); err == nil {
			cancel(fmt.Errorf("%w; the text is kept, and is sent once the cluster is back", l.failure))
		}
	}()
	return ctx, func() { cancel(nil) }
}
