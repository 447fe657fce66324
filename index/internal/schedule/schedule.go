// Package schedule holds all that waits to be done, starts each task when its turn has come, and
// is the one place to ask whether the index has caught up. It does no I/O.
//
// Tasks of one volume, kind and class form a lane, with a limit of its own. So a task only ever
// waits behind its like: not behind another volume's, nor a write behind a scan's backlog.
package schedule

import (
	"context"
	"time"

	"github.com/bits-and-blooms/bitset"

	"dowsefs/index/internal/monitor"
	"dowsefs/index/internal/tree"
)

// Config is all that a schedule knows of the world. Its functions must not block, nor call back.
type Config struct {
	Now       func() time.Time
	AfterFunc func(time.Duration, func())
	// Go runs a task on a goroutine of its own.
	Go func(func())
	// Stopped is closed when no further task is to run.
	Stopped <-chan struct{}
	// VolumeOf names the volume that a path lies on.
	VolumeOf func(path string) string
	// HasServer, if not nil, reports whether each call to a volume is a round trip.
	HasServer func(volume string) bool
	Cores     int
}

// Schedule is safe for concurrent use. Its lock is taken last of all.
type Schedule struct {
	Config
	mu monitor.Monitor // guards all below, and the tasks

	workers [kinds]func(Job)
	tasks   [kinds]map[*task]bool // queued or running, but for the compact backlog
	counts  [kinds][classes]int   // with it
	lanes   map[laneKey]*lane
	scans   map[string]*task // those that are queued, by path
	files   map[tree.ID]*file
	// backlog has the files that lanes hold by their id alone.
	backlog bitset.BitSet
	waiters map[*waiter]bool
	ocr     ocr
	// sequence numbers the causes.
	sequence uint64

	paused, throttled bool
	lackOfRoom        string

	generation uint64
	// gapsTold is set while some result may tell of unfinished tasks.
	gapsTold bool
	// busySince and filesDone measure the current stretch of work.
	busySince time.Time
	filesDone int
}

// New returns a schedule that runs only looks, until [Schedule.Attend] is called.
func New(config Config) *Schedule {
	s := &Schedule{
		Config: config, generation: 1,
		lanes: map[laneKey]*lane{}, scans: map[string]*task{}, files: map[tree.ID]*file{}, waiters: map[*waiter]bool{},
	}
	s.ocr.tasks = map[uint32]*task{}
	for kind := range s.tasks {
		s.tasks[kind] = map[*task]bool{}
	}
	s.workers[Look] = func(job Job) { job.task.look() }
	return s
}

// change also starts what it has made possible.
func (s *Schedule) change(change func()) { s.mu.Change(func() { s.launch(s.apply(change)) }) }

// apply returns the jobs that a change has made possible. They hold their slots, and the caller has them run.
func (s *Schedule) apply(change func()) []Job {
	wasIdle := s.pendingFiles() == 0
	change()
	if wasIdle && s.pendingFiles() > 0 {
		s.busySince, s.filesDone = s.Now(), 0
	}
	return s.dispatch()
}

// Attend says who does the tasks of a kind. Until then readings wait, and the rest are dropped.
func (s *Schedule) Attend(kind Kind, worker func(Job)) {
	s.change(func() { s.workers[kind] = worker })
}

// Pause holds scans, their backlog, hashing and OCR, or lets them go on.
func (s *Schedule) Pause(paused bool) {
	s.change(func() {
		s.paused = paused
		s.generation++
	})
}

// Throttle holds the backlog while the stage after it is full, or lets it go on.
func (s *Schedule) Throttle(throttled bool) { s.change(func() { s.throttled = throttled }) }

// LackRoom holds all work for a reason, until it is called with "". A scan then finds the changes
// that were turned away meanwhile.
func (s *Schedule) LackRoom(reason string) {
	s.change(func() {
		s.lackOfRoom = reason
		s.generation++
		if reason != "" {
			s.addScan(&task{Cause: Cause{class: Backlog}})
		}
	})
}

// Bump says that searches may now give other results.
func (s *Schedule) Bump() { s.mu.Change(func() { s.generation++ }) }

// Generation returns a number that grows whenever a search may give another result. While it
// equals seen, it waits for that or for the end of ctx.
func (s *Schedule) Generation(ctx context.Context, seen uint64) uint64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = s.mu.Await(ctx, func() bool { return s.generation != seen })
	return s.generation
}
