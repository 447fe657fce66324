package supervisor

import (
	"context"
	"sync"
	"time"

	"dowsefs/walker"
)

const (
	longestQueue = 1 << 15
	// gatherTime lets the open, writes and close of a file become one change.
	gatherTime = 100 * time.Millisecond
)

// queue holds the changes on their way to the indexer. Its mutex guards all but wake and hurry.
type queue struct {
	mu      sync.Mutex
	changes []walker.Change
	// positions has that of each change since the last rename.
	positions map[target]int
	// taken is closed when the indexer has taken the latest change, or has ended trying.
	taken       chan struct{}
	wake, hurry chan struct{}
}

type target struct {
	path  string
	inode uint64
}

func newQueue() *queue {
	q := &queue{taken: make(chan struct{}), wake: make(chan struct{}, 1), hurry: make(chan struct{}, 1)}
	close(q.taken)
	return q
}

func nudge(signal chan struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}

func (q *queue) add(c walker.Change) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.changes) == 0 {
		q.taken = make(chan struct{})
		nudge(q.wake)
	}
	if len(q.changes) == longestQueue {
		// No smaller folder would do: a changed file may have names anywhere.
		q.changes, q.positions = append(q.changes[:0], walker.Change{Subtree: true}), nil
	}
	if c.From != "" {
		q.changes, q.positions = append(q.changes, c), nil
		return
	}
	if i, ok := q.positions[target{c.Path, c.Inode}]; ok {
		same := &q.changes[i]
		same.Written, same.Subtree = same.Written || c.Written, same.Subtree || c.Subtree
		return
	}
	if q.positions == nil {
		q.positions = map[target]int{}
	}
	q.positions[target{c.Path, c.Inode}] = len(q.changes)
	q.changes = append(q.changes, c)
}

// send passes the changes on until ctx ends.
func (q *queue) send(ctx context.Context, apply func([]walker.Change)) {
	for ctx.Err() == nil {
		q.mu.Lock()
		changes, taken := q.changes, q.taken
		q.changes, q.positions = nil, nil
		q.mu.Unlock()
		if len(changes) > 0 {
			apply(changes)
			close(taken)
		}
		select {
		case <-q.wake:
		case <-ctx.Done():
		}
		select {
		case <-time.After(gatherTime):
		case <-q.hurry:
		case <-ctx.Done():
		}
	}
}

// flush reports whether the indexer took all earlier changes before ctx ended or the deadline came.
func (q *queue) flush(ctx context.Context, deadline time.Time) bool {
	count, taken := q.waiting()
	if count == 0 {
		return true
	}
	nudge(q.hurry)
	select {
	case <-taken:
		return true
	case <-ctx.Done():
	case <-expiry(deadline):
	}
	return false
}

// waiting counts the changes that the indexer has yet to take.
func (q *queue) waiting() (count int, taken <-chan struct{}) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if isClosed(q.taken) {
		return 0, q.taken
	}
	return max(len(q.changes), 1), q.taken
}

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}
