package ocr

import (
	"context"

	"dowsefs/index/internal/monitor"
	"dowsefs/index/internal/outline"
)

// claims lets one at a time work on each original.
type claims struct {
	mu    monitor.Monitor
	taken map[outline.Digest]bool
}

func (c *claims) take(ctx context.Context, original outline.Digest) (release func(), _ error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.mu.Await(ctx, func() bool { return !c.taken[original] }); err != nil {
		return nil, err
	}
	if c.taken == nil {
		c.taken = map[outline.Digest]bool{}
	}
	c.taken[original] = true
	return func() { c.mu.Change(func() { delete(c.taken, original) }) }, nil
}
