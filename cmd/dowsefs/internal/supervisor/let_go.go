package supervisor

import (
	"context"
	"time"

	"dowsefs/cmd/dowsefs/internal/control"
)

// A file operation waits for the indexer for letGoTime at most. If that was in vain, none does for
// respiteTime, so an indexer that hangs costs a long removal a tenth of its time.
const (
	letGoTime   = 500 * time.Millisecond
	respiteTime = 5 * time.Second
)

// LetGo has the indexer close what it has open at or below a path, and keep away until done is called.
func (s *Supervisor) LetGo(path string) (done func()) {
	now, _ := s.current()
	if !now.isRunning() || time.Since(now.waitedInVain) < respiteTime {
		return func() {}
	}
	if err := now.child.tell(control.LetGo, path); err != nil {
		s.update(func(now *state) { now.waitedInVain = time.Now() })
		return func() {} // the indexer takes the path back by itself
	}
	return func() {
		go func() { _ = now.child.tell(control.TakeBack, path) }()
	}
}

func (c *child) tell(call control.Call[string, control.Nothing], path string) error {
	ctx, cancel := context.WithTimeout(c.life, letGoTime)
	defer cancel()
	_, err := call.Do(ctx, c.client, path)
	return err
}
