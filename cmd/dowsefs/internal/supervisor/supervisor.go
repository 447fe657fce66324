// Package supervisor runs the indexer as a child process, and starts it again
// when it ends. Badger and Bleve both take their process down on a full disk, and
// the indexer's garbage collector must stay away from file operations.
package supervisor

import (
	"context"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"
	"time"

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

// Supervisor stands for the index in the process that started it.
type Supervisor struct {
	config     Config
	generation atomic.Uint64
	life       context.Context
	stop       context.CancelFunc
	stopped    chan error
	queue      queue

	// mu guards the rest, and each change is broadcast.
	mu      sync.Mutex
	changed sync.Cond
	child   *child // nil unless it has opened the index
	// failures counts the indexers in a row that ended soon, and failure is why
	// the last did.
	failures int
	failure  error
	// crashes counts those in a row that crashed before the index was open.
	crashes int
	paused  bool
}

// New returns a supervisor that takes changes, but has no indexer before Start.
func New() *Supervisor {
	s := &Supervisor{stopped: make(chan error, 1)}
	s.changed.L = &s.mu
	s.life, s.stop = context.WithCancel(context.Background())
	s.queue.init()
	return s
}

// Start runs indexers until Stop.
func (s *Supervisor) Start(config Config) {
	const shortestPause, longestPause = 100 * time.Millisecond, 5 * time.Second
	s.update(func() { s.config = config })
	go func() {
		for {
			began := time.Now()
			err := s.run()
			if s.life.Err() != nil {
				s.stopped <- err
				return
			}
			if err == nil {
				continue // it was told to stop, and did so in good order
			}
			var pause time.Duration
			s.update(func() {
				if time.Since(began) > 2*longestPause {
					s.failures = 0
				}
				if s.failures == 0 || s.failure.Error() != err.Error() {
					slog.Warn("starting the indexer again", "reason", err)
				}
				pause = min(shortestPause<<min(s.failures, 16), longestPause)
				s.failures, s.failure = s.failures+1, err
			})
			select {
			case <-time.After(pause):
			case <-s.life.Done():
				s.stopped <- nil
				return
			}
		}
	}()
}

// run returns when one indexer has ended.
func (s *Supervisor) run() error {
	var config Config
	s.update(func() {
		config = s.config
		config.Options.Paused, config.Options.Crashes = s.paused, s.crashes
	})
	c, err := startChild(config)
	if err != nil {
		return err
	}
	life, end := context.WithCancel(s.life)
	var helpers sync.WaitGroup
	opened := false
	helpers.Go(func() {
		defer end()
		s.listen(c, func() {
			opened = true
			helpers.Go(func() { s.queue.send(life, c.client.Apply) })
			helpers.Go(c.killIfHung)
			if config.Behind != nil {
				go relay(c, config.Behind) // the kernel may keep it waiting
			}
		})
	})
	<-life.Done()
	s.update(func() { s.child = nil })
	err = c.stop()
	helpers.Wait()
	s.update(func() {
		s.child = nil // again, in case it opened as it was stopped
		if s.crashes++; opened || !c.crashed {
			s.crashes = 0
		}
	})
	s.generation.Add(1)
	return err
}

func relay(c *child, behind func(path string)) {
	for {
		paths, err := c.client.Behind()
		if err != nil || len(paths) == 0 {
			return
		}
		for _, path := range paths {
			behind(path)
		}
	}
}

// Restart has the indexer stop in good order, so that the next inherits the
// descriptors as they are now.
func (s *Supervisor) Restart() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.child != nil {
		_ = s.child.client.Close()
	}
}

// listen follows the indexer's generation, which is also its sign of life.
func (s *Supervisor) listen(c *child, opened func()) {
	const pause = 20 * time.Millisecond
	for seen := ^uint64(0); ; time.Sleep(pause) {
		generation, err := c.client.Generation(seen)
		if err != nil {
			return
		}
		c.heard.Store(int64(time.Since(c.born)))
		if s.note(c, generation); seen == ^uint64(0) {
			s.update(func() { s.child = c })
			opened()
		}
		seen = generation
	}
}

func (s *Supervisor) note(c *child, generation uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if generation > c.generation {
		c.generation = generation
		s.generation.Add(1)
	}
}

func (s *Supervisor) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	s.changed.Broadcast()
}

// Stop hands over the last changes, and returns when the indexer has ended.
func (s *Supervisor) Stop() error {
	s.mu.Lock()
	running := s.child != nil && s.child.alive() == nil
	s.mu.Unlock()
	if running {
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		s.queue.flush(ctx)
		cancel()
	}
	s.update(s.stop)
	return <-s.stopped
}

// Changed queues a change for the indexer, and never blocks.
func (s *Supervisor) Changed(change walker.Change) {
	s.queue.add(change)
	s.generation.Add(1)
}

// Generation grows whenever a search may give another result.
func (s *Supervisor) Generation() uint64 { return s.generation.Load() }
