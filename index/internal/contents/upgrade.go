package contents

import (
	"context"
	"math"

	"dowsefs/index/internal/crash"
	"dowsefs/index/internal/schedule"
)

// Format 2 has other words. So the documents of format 1 are fed again from their stored text, the
// newest first, and answer with their old words until then. The catalog has the number down to which
// they have rows, and gets each lower one after those rows. So a kill costs nothing.

func (s *Store) findStale() error {
	below, err := s.catalog.StaleBelow()
	s.mu.Change(func() {
		s.outbox.stale = *s.withText.Clone()
		s.outbox.stale.RemoveRange(below, math.MaxUint32+1)
	})
	if below > 0 && s.outbox.stale.IsEmpty() && s.folder.Rebuilds {
		s.catalog.SetStaleBelow(0) // the catalog is new, or has no text
	}
	return err
}

func (s *Store) startUpgrade() {
	if !s.Unindexed().IsUpgrading {
		return
	}
	done := s.schedule.Claim(schedule.Store)
	s.life.Go(func() {
		defer done()
		_ = s.life.Fail(s.upgrade())
	})
}

// upgrade keeps the outbox short, so that it takes little memory and holds no reader back.
func (s *Store) upgrade() error {
	stale := s.staleDocuments()
	for left := stale; len(left) > 0; {
		const atOnce = 64
		if err := s.awaitShortOutbox(); err != nil {
			return err
		}
		docs := left[max(len(left)-atOnce, 0):]
		left = left[:len(left)-len(docs)]
		if err := s.Repost(docs); err != nil {
			return err
		}
		crash.At("mid-upgrade")
		s.catalog.SetStaleBelow(docs[0])
		s.mu.Change(func() { s.outbox.stale.RemoveRange(uint64(docs[0]), math.MaxUint32+1) })
	}
	s.catalog.SetStaleBelow(0)
	s.mu.Lock()
	defer s.mu.Unlock()
	unindexed := &s.outbox.unindexedDocs
	return s.mu.Await(s.life, func() bool { return len(stale) == 0 || unindexed.Rank(stale[len(stale)-1]) == 0 })
}

func (s *Store) staleDocuments() []uint32 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.outbox.stale.ToArray()
}

// awaitShortOutbox also waits for room on the disk.
func (s *Store) awaitShortOutbox() error {
	for s.folder.CheckRoom() != nil {
		if !s.life.Sleep(linger) {
			return context.Cause(s.life)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.mu.Await(s.life, func() bool { return s.outbox.queuedWeight < fullWeight/2 })
}
