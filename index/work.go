package index

import (
	"context"
	"sync"
	"time"
)

// work is all that waits to be done. Its mutex guards every field, and each
// change to one is broadcast.
type work struct {
	life    context.Context
	mu      sync.Mutex
	changed sync.Cond

	scans   scans
	backlog backlog
	outbox  outbox
	link    link

	publishing publishing

	// paused is the user's wish; starved says why nothing may be written.
	paused  bool
	starved string
	behind  []string

	generation uint64
	// busySince and finished measure the current stretch of work.
	busySince time.Time
	finished  int
}

func (w *work) init(life context.Context) {
	w.life, w.changed.L, w.generation = life, &w.mu, 1
	w.clear()
	context.AfterFunc(life, func() { w.update(func() {}) })
}

func (w *work) clear() {
	w.backlog.init()
	w.outbox.init()
}

// update makes a change and wakes whoever waits for one.
func (w *work) update(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	wasIdle := w.pending() == 0
	change()
	if wasIdle && w.pending() > 0 {
		w.busySince, w.finished = time.Now(), 0
	}
	w.changed.Broadcast()
}

// bump says that searches may now give other results.
func (w *work) bump() { w.update(func() { w.generation++ }) }

// await blocks, with mu held, until done holds, ctx ends or the index stops.
func (w *work) await(ctx context.Context, done func() bool) error {
	if ctx != w.life && !done() {
		defer context.AfterFunc(ctx, func() { w.update(func() {}) })()
	}
	for {
		switch {
		case w.life.Err() != nil:
			return context.Cause(w.life)
		case done():
			return nil
		case ctx.Err() != nil:
			return context.Cause(ctx)
		}
		w.changed.Wait()
	}
}

// pending counts the files to read and the documents to store.
func (w *work) pending() int { return w.backlog.pending() + len(w.outbox.open) }

// isCurrent reports whether no start-up scan or backlog of one is left.
func (w *work) isCurrent() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.starved == "" && !w.scans.starting && w.backlog.counts[bulk] == 0
}

// nearlyDone reports whether only the tail of some writes is left.
func (w *work) nearlyDone() bool {
	if !w.isCurrent() {
		return false
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.scans.finished == w.scans.requested
}

// awaitRead leaves out writes that come after the call, so that it ends on a
// busy mount too.
func (w *work) awaitRead(ctx context.Context) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	defer w.rouse(recheck)()
	scan, ticket := w.scans.requested, w.backlog.lastTicket
	err := w.await(ctx, func() bool {
		return w.scans.finished >= max(scan, w.scans.owed) && !w.scans.starting && w.backlog.counts[bulk] == 0 && w.backlog.served(ticket)
	})
	if err != nil {
		return err
	}
	defer w.outbox.hurry(w)()
	order := w.backlog.lastOrder
	return w.await(ctx, func() bool { return w.backlog.rechecked(order) })
}

// awaitFed returns when the text index has all that was read before the call.
func (w *work) awaitFed(ctx context.Context) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	defer w.outbox.hurry(w)()
	sequence := w.outbox.lastSequence
	return w.await(ctx, func() bool { return w.outbox.acknowledged(sequence) })
}

// fifo is a queue.
type fifo[T any] []T

func (q *fifo[T]) push(item T) { *q = append(*q, item) }

func (q *fifo[T]) pop() T {
	item := (*q)[0]
	if *q = (*q)[1:]; len(*q) == 0 {
		*q = nil
	}
	return item
}
