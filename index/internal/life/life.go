// Package life is the span from the opening of an index to its end: the goroutines and calls
// that run in it, and the failure that may cut it short.
package life

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"time"
)

// ErrStopped starts the error of a call on an index that is closed or has failed.
var ErrStopped = errors.New("the index has stopped")

// Cores is taken before the program may allow more threads than that.
var Cores = runtime.GOMAXPROCS(0)

// Readers is how many files of one volume are worked on at once.
var Readers = min(max(Cores, 2), 8)

// Life is a context that ends with the index. Its cause is, or wraps, [ErrStopped].
type Life struct {
	context.Context
	cancel context.CancelCauseFunc

	mu      sync.Mutex // keeps work from starting while the life ends
	running sync.WaitGroup
	pool    Pool
}

// New begins a life.
func New() *Life {
	l := &Life{pool: make(Pool)}
	l.Context, l.cancel = context.WithCancelCause(context.Background())
	return l
}

// Stop ends the life, and has all that runs in it end soon.
func (l *Life) Stop() { l.end(ErrStopped) }

func (l *Life) end(cause error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cancel(cause)
}

// Fail stops on an error of the index's own stores, and returns the error for callers.
// With nil it does nothing.
func (l *Life) Fail(err error) error {
	if err == nil {
		return nil
	}
	l.end(fmt.Errorf("%w: %w", ErrStopped, err))
	return context.Cause(l)
}

// Wait returns when all that ran in a stopped life has ended, and gives its failure, if any.
func (l *Life) Wait() error {
	l.running.Wait()
	cause := context.Cause(l)
	if cause == ErrStopped { //nolint:errorlint // a failure wraps it
		return nil
	}
	return cause
}

func (l *Life) admit() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.Err() == nil {
		l.running.Add(1)
	}
	return context.Cause(l)
}

// Go runs work on a goroutine, unless the life has ended.
func (l *Life) Go(work func()) {
	if l.admit() != nil {
		return
	}
	l.pool.Go(func() {
		defer l.running.Done()
		work()
	})
}

// Do runs a call from outside, with a context that also ends with the life.
func (l *Life) Do(ctx context.Context, call func(context.Context) error) error {
	if err := l.admit(); err != nil {
		return err
	}
	defer l.running.Done()
	ctx, cancel := Within(ctx, l)
	defer cancel()
	return call(ctx)
}

// Within returns a context that also ends with outer, and then has its cause.
func Within(ctx, outer context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(outer, func() { cancel(context.Cause(outer)) })
	return ctx, func() {
		stop()
		cancel(nil)
	}
}

// Sleep reports whether the life has outlasted the pause.
func (l *Life) Sleep(pause time.Duration) bool {
	select {
	case <-l.Done():
		return false
	case <-time.After(pause):
		return true
	}
}
