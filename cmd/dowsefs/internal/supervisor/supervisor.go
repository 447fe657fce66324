// Package supervisor runs the indexer as a child process, and starts it again
// when it ends. Badger and Bleve both take their process down on a full disk, and
// the indexer's garbage collector must stay away from file operations.
package supervisor

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"dowsefs/cmd/dowsefs/internal/control"
	"dowsefs/index"
	"dowsefs/walker"
)

// Config says what an indexer works on.
type Config struct {
	// Source and Index are the open folders; Index is claimed, or nil for an
	// ephemeral one.
	Source, Index *os.File
	Mountpoint    string // "" without a mount
	MountDevice   uint64
	Options       index.Options
	// Behind, if not nil, is told of each path that changes in the source.
	Behind func(path string)
}

// Supervisor stands for the index in the process that started it. Its mutex guards state
// and changed, and is held for no call.
type Supervisor struct {
	generation atomic.Uint64
	life       context.Context
	stop       context.CancelFunc
	stopped    chan error
	queue      *queue

	mu    sync.Mutex
	state state
	// changed is closed and replaced at each change of state.
	changed chan struct{}
}

type state struct {
	// config is for the next indexer, and child is the last that has opened the index.
	config Config
	child  *child
	// failures counts the indexers in a row that ended soon, and failure is why the last did.
	failures int
	failure  error
	// waitedInVain is when an indexer last failed to let go of a path in time.
	waitedInVain time.Time
	// interlude is to run before the next indexer starts. From then until that has opened the index
	// or failed, isReplacing is set.
	interlude   func()
	isReplacing bool
}

func (s state) isRunning() bool { return s.child != nil && s.child.life.Err() == nil }

// New returns a supervisor that takes changes, but has no indexer before Start.
func New() *Supervisor {
	s := &Supervisor{stopped: make(chan error, 1), queue: newQueue(), changed: make(chan struct{})}
	s.life, s.stop = context.WithCancel(context.Background())
	return s
}

func (s *Supervisor) current() (_ state, changed <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.state, s.changed
}

func (s *Supervisor) update(change func(*state)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.state)
	close(s.changed)
	s.changed = make(chan struct{})
}

// Start runs indexers until Stop.
func (s *Supervisor) Start(config Config) {
	s.update(func(now *state) { now.config = config })
	go func() {
		for s.life.Err() == nil {
			began := time.Now()
			err := s.run()
			if s.life.Err() != nil {
				s.stopped <- err
			} else if err != nil { // else it was told to stop, and did so in good order
				s.backOff(err, time.Since(began))
			}
		}
		close(s.stopped)
	}()
}

// backOff notes why an indexer failed, and pauses the longer the more have failed in a row.
func (s *Supervisor) backOff(err error, lived time.Duration) {
	const shortestPause, longestPause = 100 * time.Millisecond, 5 * time.Second
	var pause time.Duration
	s.update(func(now *state) {
		if lived > 2*longestPause {
			now.failures = 0
		}
		if now.failures == 0 || now.failure.Error() != err.Error() {
			slog.Warn("starting the indexer again", "reason", err)
		}
		pause = min(shortestPause<<min(now.failures, 16), longestPause)
		now.failures, now.failure, now.isReplacing = now.failures+1, err, now.interlude != nil
	})
	select {
	case <-time.After(pause):
	case <-s.life.Done():
	}
}

// run returns when one indexer has ended.
func (s *Supervisor) run() error {
	s.runInterlude()
	now, _ := s.current()
	c, err := startChild(s.life, now.config, func() { s.generation.Add(1) })
	if err != nil {
		return err
	}
	go s.endForInterlude(c)
	select {
	case <-c.life.Done():
	case <-c.opened:
		s.update(func(now *state) { now.child, now.isReplacing = c, now.interlude != nil })
		if c.config.Behind != nil {
			go relayBehind(c) // the kernel may keep it waiting
		}
		client := c.newClient()
		s.queue.send(c.life, func(changes []walker.Change) {
			if _, err := control.Apply.Do(c.life, client, changes); err != nil {
				c.hangUp() // the scan that starts the next one finds what was lost
			}
		})
	}
	err = c.stop()
	crashes := 0
	if c.crashed && !isClosed(c.opened) {
		crashes = c.config.Options.Crashes + 1
	}
	s.update(func(now *state) { now.config.Options.Crashes = crashes })
	s.generation.Add(1)
	return err
}

func relayBehind(c *child) {
	client := c.newClient()
	for {
		paths, err := control.Behind.Do(c.life, client, control.Nothing{})
		if err != nil || len(paths) == 0 {
			return
		}
		for _, path := range paths {
			c.config.Behind(path)
		}
	}
}

// Restart has the indexer stop in good order, so that the next inherits the
// descriptors as they are now.
func (s *Supervisor) Restart() {
	if c, err := s.awaitIndexer(s.life, time.Time{}); err == nil {
		c.hangUp()
	}
}

// Stop hands over the last changes, and returns when no indexer changes the index any more.
func (s *Supervisor) Stop() error {
	if now, _ := s.current(); now.isRunning() && !now.child.isStalled() {
		s.queue.flush(now.child.life, time.Now().Add(control.ShortWait))
	}
	s.stop()
	select {
	case err := <-s.stopped:
		return err
	case <-time.After(closingTime + 2*ExitTime):
		// A new process closes its copies of our descriptors first, which a hung share can hold up.
		return errors.New("the indexer does not start")
	}
}

// Changed queues a change for the indexer, and never blocks.
func (s *Supervisor) Changed(change walker.Change) {
	s.queue.add(change)
	s.generation.Add(1)
}

// Generation grows whenever a search may give another result.
func (s *Supervisor) Generation() uint64 { return s.generation.Load() }
