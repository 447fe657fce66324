package contents

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	"dowsefs/index/internal/folder"
	"dowsefs/index/internal/fulltext/cluster"
)

// KeepLinked keeps up a session with the cluster from now on. It calls during with each that is
// ready, and ends it when that returns.
func (s *Store) KeepLinked(during func(*Session) error) {
	s.mu.Change(func() { s.link.isKeptUp = true })
	s.life.Go(func() { s.keepLinked(during) })
}

func (s *Store) keepLinked(during func(*Session) error) {
	const shortestPause, longestPause = 100 * time.Millisecond, 3 * time.Second
	var reported string
	for pause := shortestPause; ; pause = min(2*pause, longestPause) {
		began := time.Now()
		err := s.runSession(during)
		if s.life.Err() != nil {
			return
		}
		s.noteFailure(err)
		if errors.Is(err, cluster.ErrTaken) {
			_ = s.life.Fail(s.leaveRoot())
			continue
		}
		if time.Since(began) > time.Minute {
			pause, reported = shortestPause, ""
		}
		if err.Error() != reported {
			reported = err.Error()
			slog.Warn("content searches fail until the cluster is back", "reason", s.engine.Failed(err))
		}
		s.life.Sleep(shortestPause)
		s.mu.Lock()
		s.mu.AwaitFor(s.life, pause-shortestPause, func() bool { return s.link.tryNow })
		s.link.tryNow = false
		s.mu.Unlock()
	}
}

func (s *Store) noteFailure(reason error) {
	s.mu.Change(func() {
		l := &s.link
		if l.failure == nil {
			s.schedule.Bump()
		}
		l.session, l.ready, l.failure, l.failed = nil, false, s.engine.Failed(reason), time.Now()
		l.attempts++
		s.updateThrottle()
		for doc := range s.outbox.awaited {
			s.outbox.release(doc)
		}
	})
}

func (s *Store) newSession() (*Session, error) {
	client, err := s.engine.Client()
	if err != nil {
		return nil, err
	}
	source := client.Source(s.place.identity())
	session := &Session{Cluster: source, words: source}
	session.Context, session.end = context.WithCancelCause(s.life)
	context.AfterFunc(session, client.Close)
	return session, nil
}

// runSession returns why the session has ended.
func (s *Store) runSession(during func(*Session) error) error {
	if err := s.takeLease(); err != nil {
		return s.life.Fail(err)
	}
	session, err := s.newSession()
	if err != nil {
		return err
	}
	err = s.prepareCluster(session)
	if err == nil {
		err = s.catchUpCluster(session)
	}
	if err == nil {
		err = during(session)
	}
	session.end(err)
	return context.Cause(session)
}

func (s *Store) prepareCluster(session *Session) error {
	// A row that a lost index took must not pass for one that is on its way.
	s.mu.Lock()
	err := s.mu.Await(session, func() bool { return s.outbox.taken == 0 })
	s.mu.Unlock()
	if err != nil {
		return err
	}
	isNew, err := session.Cluster.Prepare(session)
	if err != nil {
		return err
	}
	if err := s.adoptEngine(isNew); err != nil {
		return s.life.Fail(err)
	}
	// Other hosts are warned off an index that is yet to be compared, as one from a snapshot claims
	// to be whole. Being a write, this also keeps a cluster that only reads from passing for whole.
	record, err := session.Cluster.Record(session)
	if errors.Is(err, cluster.ErrUnfilled) {
		return nil
	}
	if err != nil {
		return err
	}
	record.Behind = true
	return session.Cluster.SetRecord(session, record)
}

// catchUpCluster puts into the outbox whatever the cluster lacks, or should not have.
func (s *Store) catchUpCluster(session *Session) error {
	s.mu.Change(func() {
		s.link.session, s.link.failure, s.link.hasAnswered = session, nil, true
		s.updateThrottle()
		s.schedule.Bump()
	})
	missing, orphans, err := s.CompareDocuments(session, session)
	if err != nil {
		return err
	}
	// Once the record is there, an unmounted search trusts the outbox to have all that is missing.
	if err := errors.Join(s.Repost(append(missing, orphans...)), s.catalog.Sync()); err != nil {
		return s.life.Fail(err)
	}
	s.mu.Change(func() {
		s.link.ready = true
		s.schedule.Bump()
	})
	return nil
}

// visitUnlessKeptUp makes the one attempt of an index that changes nothing on the cluster.
func (s *Store) visitUnlessKeptUp() {
	s.mu.Lock()
	isKeptUp := s.link.isKeptUp
	s.mu.Unlock()
	if s.engine.URL != "" && !isKeptUp {
		s.link.onlyAttempt.Do(s.visit)
	}
}

func (s *Store) visit() {
	session, err := s.newSession()
	if err == nil {
		err = session.Cluster.Join(session)
	}
	if err == nil {
		_, err = session.Cluster.Record(session)
	}
	if cluster.NeedsFilling(err) {
		err = fmt.Errorf("%w; dowsefs index fills it from the stored text", err)
	}
	if err != nil {
		s.noteFailure(err)
		return
	}
	s.mu.Change(func() { s.link.session, s.link.ready = session, true })
}

// adoptEngine clears away the text index that was used before. It waits until the new cluster has
// answered, so that a mistyped address costs nothing. A cluster that had the index already is the
// same one under another address.
func (s *Store) adoptEngine(isNew bool) error {
	last := folder.LastEngine(s.folder.Dir())
	switch {
	case !isNew || last.URL == "":
	case last.URL == s.engine.URL:
		s.folder.Notify("The cluster did not have the text index, which is filled again from the stored text.")
	case last.Credentials == s.engine.Credentials:
		// What the same file or variables hold by now is the new cluster's password.
		s.withdraw(last, last.AnonymousClient)
	default:
		s.withdraw(last, last.Client)
	}
	if last != s.engine {
		if err := s.folder.SetLastEngine(s.engine); err != nil {
			return err
		}
	}
	return os.RemoveAll(s.folder.Path(folder.WordsDir))
}

// leaveCluster is for an index that is back on Bleve.
func (s *Store) leaveCluster(last folder.Engine) error {
	if err := errors.Join(s.findPlaceOnCluster(), s.catalog.Sync()); err != nil {
		return err
	}
	s.withdraw(last, last.Client)
	return s.folder.SetLastEngine(folder.Engine{})
}

func (s *Store) withdraw(from folder.Engine, connect func() (*cluster.Client, error)) {
	ctx, cancel := context.WithTimeout(s.life, 5*time.Second)
	defer cancel()
	client, err := connect()
	if err == nil {
		defer client.Close()
		err = client.Source(s.place.identity()).Withdraw(ctx)
	}
	if err != nil && !errors.Is(err, cluster.ErrTaken) { // what is there is the clone's
		const notice = "The text of this source is still on %v. Delete the index dowsefs-%016x-* there."
		s.folder.Notify(fmt.Sprintf(notice, from.Failed(err), s.place.root.ID))
	}
}
