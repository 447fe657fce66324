package supervisor

import (
	"context"
	"fmt"
	"time"

	"dowsefs/cmd/dowsefs/internal/control"
)

// Replace has the indexer stop in good order, runs a change while there is none, and returns when the
// next has opened the index. Searches wait for that, however large the index is. Calls must not overlap.
func (s *Supervisor) Replace(ctx context.Context, change func() error) error {
	if now, _ := s.current(); now.isRunning() {
		s.queue.flush(now.child.life, time.Now().Add(control.ShortWait))
	}
	outcome := make(chan error, 1)
	s.update(func(now *state) {
		now.interlude, now.isReplacing = func() { outcome <- change() }, true
	})
	select {
	case <-s.life.Done():
		return control.ErrGone
	case err := <-outcome:
		if err != nil {
			return err
		}
	}
	if _, err := s.awaitIndexer(ctx, time.Time{}); err != nil {
		return fmt.Errorf("the change is made, but the index does not open: %w", err)
	}
	return nil
}

// endForInterlude hangs up on an indexer as soon as an interlude waits.
func (s *Supervisor) endForInterlude(c *child) {
	for c.life.Err() == nil {
		now, changed := s.current()
		if now.interlude != nil {
			c.hangUp()
		}
		select {
		case <-changed:
		case <-c.life.Done():
		}
	}
}

func (s *Supervisor) runInterlude() {
	var interlude func()
	s.update(func(now *state) {
		interlude, now.interlude = now.interlude, nil
		if interlude != nil {
			now.failures, now.failure = 0, nil // the change may be what mends them
		}
	})
	if interlude != nil {
		interlude()
	}
}
