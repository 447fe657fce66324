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

// queue holds the changes on their way to the indexer.
type queue struct {
	mu      sync.Mutex
	changes []walker.Change
	// places has the position of each change since the last rename.
	places map[target]int
	// added and applied count changes; progress is closed when applied grows.
	added, applied uint64
	progress       chan struct{}
	wake, hurry    chan struct{}
}

type target struct {
	path  string
	inode uint64
}

func (q *queue) init() {
	q.progress, q.wake, q.hurry = make(chan struct{}), make(chan struct{}, 1), make(chan struct{}, 1)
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
	q.added++
	nudge(q.wake)
	if len(q.changes) == longestQueue {
		// No smaller folder would do: a changed file may have names anywhere.
		q.changes, q.places = append(q.changes[:0], walker.Change{Subtree: true}), nil
	}
	if c.From != "" {
		q.changes, q.places = append(q.changes, c), nil
		return
	}
	if i, ok := q.places[target{c.Path, c.Inode}]; ok {
		same := &q.changes[i]
		same.Written, same.Subtree = same.Written || c.Written, same.Subtree || c.Subtree
		return
	}
	if q.places == nil {
		q.places = map[target]int{}
	}
	q.places[target{c.Path, c.Inode}], q.changes = len(q.changes), append(q.changes, c)
}

// send passes the changes on until ctx ends. If apply fails, the indexer is gone,
// and the scan that starts the next one finds what was lost.
func (q *queue) send(ctx context.Context, apply func([]walker.Change) error) {
	for ctx.Err() == nil {
		q.mu.Lock()
		changes, upTo := q.changes, q.added
		q.changes, q.places = nil, nil
		q.mu.Unlock()
		if len(changes) > 0 && apply(changes) != nil {
			return
		}
		q.mu.Lock()
		q.applied = upTo
		close(q.progress)
		q.progress = make(chan struct{})
		q.mu.Unlock()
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

// flush reports whether the indexer took all earlier changes before ctx ended.
func (q *queue) flush(ctx context.Context) bool {
	q.mu.Lock()
	for goal := q.added; q.applied < goal; q.mu.Lock() {
		progress := q.progress
		q.mu.Unlock()
		nudge(q.hurry)
		select {
		case <-progress:
		case <-ctx.Done():
			return false
		}
	}
	q.mu.Unlock()
	return true
}

// waiting counts the changes that the indexer has yet to take.
func (q *queue) waiting() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.applied == q.added {
		return 0
	}
	return max(len(q.changes), 1)
}
