// Package monitor has a mutex with a condition that can be waited for under a context.
package monitor

import (
	"context"
	"sync"
	"time"
)

// Monitor is ready for use as its zero value. Its own methods need it locked.
type Monitor struct {
	sync.Mutex
	changed chan struct{} // nil while nobody waits
}

// Broadcast has all who wait test their condition again.
func (m *Monitor) Broadcast() {
	if m.changed != nil {
		close(m.changed)
		m.changed = nil
	}
}

// Await lets go of the lock until done holds, or ctx ends.
func (m *Monitor) Await(ctx context.Context, done func() bool) error {
	for !done() {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if m.changed == nil {
			m.changed = make(chan struct{})
		}
		changed := m.changed
		m.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
		}
		m.Lock()
	}
	return nil
}

// AwaitFor is Await with a time limit. It reports whether done holds.
func (m *Monitor) AwaitFor(ctx context.Context, longest time.Duration, done func() bool) bool {
	ctx, cancel := context.WithTimeout(ctx, longest)
	defer cancel()
	return m.Await(ctx, done) == nil
}

// Change takes the lock itself, makes a change and broadcasts it.
func (m *Monitor) Change(change func()) {
	m.Lock()
	defer m.Unlock()
	change()
	m.Broadcast()
}
