package supervisor

import (
	"context"
	"time"

	"dowsefs/cmd/dowsefs/internal/control"
)

// A file operation waits for the indexer for letGoTime at most. If that was in vain, none does for
// respiteTime, so an indexer that hangs costs a long removal a tenth of its time.
const (
	letGoTime   = time.Second
	respiteTime = 10 * time.Second
)

// LetGo has the indexer close what it has open at or below a path, and keep away until done is called.
func (s *Supervisor) LetGo(path string) (wasInUse bool, done func()) {
	now, _ := s.current()
	if !now.isRunning() || time.Since(now.waitedInVain) < respiteTime {
		return false, func() {}
	}
	wasInUse, err := askBriefly(now.child, control.LetGo, path)
	if err != nil {
		s.update(func(now *state) { now.waitedInVain = time.Now() })
		return false, func() {} // the indexer takes the path back by itself
	}
	return wasInUse, func() {
		go func() { _, _ = askBriefly(now.child, control.TakeBack, path) }()
	}
}

func askBriefly[Reply any](c *child, call control.Call[string, Reply], path string) (Reply, error) {
	ctx, cancel := context.WithTimeout(c.life, letGoTime)
	defer cancel()
	return call.Do(ctx, c.client, path)
}
