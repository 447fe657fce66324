// Package monitor has a mutex with a condition that can be waited for under a context.
package monitor

import (
	"context"
	"slices"
	"sync"
	"time"
)

// Monitor is ready for use as its zero value. Its own methods need it locked.
type Monitor struct {
	sync.Mutex
	waiters []*waiter
}

type waiter struct {
	done  func() bool
	woken chan struct{}
}

// Broadcast wakes those whose condition holds. It tests that itself, since to wake a goroutine takes
// far longer, and most changes end no wait.
func (m *Monitor) Broadcast() {
	m.waiters = slices.DeleteFunc(m.waiters, func(w *waiter) bool {
		isDone := w.done()
		if isDone {
			close(w.woken)
		}
		return isDone
	})
}

// Await lets go of the lock until done holds, or ctx ends. Others call done too, with the lock held.
func (m *Monitor) Await(ctx context.Context, done func() bool) error {
	for !done() {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		w := &waiter{done, make(chan struct{})}
		m.waiters = append(m.waiters, w)
		m.Unlock()
		select {
		case <-w.woken:
		case <-ctx.Done():
		}
		m.Lock()
		m.waiters = slices.DeleteFunc(m.waiters, func(other *waiter) bool { return other == w })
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
