package schedule

import (
	"time"

	"dowsefs/index/internal/tree"
)

// Kind is what a task does.
type Kind uint8

// The kinds of task. The last three are done without the schedule; see [Schedule.Claim].
const (
	Look      Kind = iota // at some paths that have changed
	Scan                  // one folder, and queue those in it
	Read                  // a file's type, hash and text
	Hash                  // a large file without text, whose type is known
	Repair                // the files whose stored text is lost
	Recognize             // the scanned pages of a content, by OCR
	Startup               // compare the index with the whole source
	Store                 // bring a row of the outbox to disk
	Publish               // send entries to the cluster
	kinds
)

// Class says who waits for a task. A lower one is more pressing.
type Class uint8

const (
	// Urgent tasks follow a write. Searches wait for them, for a while, and then report a gap.
	Urgent Class = iota
	// Backlog tasks are known to be missing from results. Searches report a gap.
	Backlog
	// Routine tasks only make sure of something. Only a wait for all work covers them.
	Routine
	// Restless is the class of a file that keeps changing. Nothing waits for it.
	Restless
	classes
)

// urgentFor is how long after a write searches wait for it, unless they ask for longer.
const urgentFor = 5 * time.Second

// urgentFiles is how many files one cause makes urgent without naming them.
const urgentFiles = 256

// Cause is why tasks are queued. A task hands its own on to those that it leads to, so that
// whoever waits for it waits for them too.
type Cause struct {
	class Class
	// since places the cause among the marks. It is 0 for the backlog, which every mark covers.
	since uint64
	// written is the time of the write behind it, if searches wait for it.
	written time.Time
	// spare is what is left of urgentFiles.
	spare               *int
	incidental, watched bool
	// isLarge is set if the write has left a file that may well be slow to read.
	isLarge bool
	// by is the task that is running into new work.
	by *task
}

// Cause returns a new cause. An urgent one is for writes that have just ended.
func (s *Schedule) Cause(class Class) Cause {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.newCause(class)
}

func (s *Schedule) newCause(class Class) Cause {
	s.sequence++
	if class == Urgent {
		return Cause{since: s.sequence, written: s.Now(), spare: new(urgentFiles)}
	}
	return Cause{since: s.sequence}.As(class)
}

// Watched returns a new cause for what the watcher has seen.
func (s *Schedule) Watched() Cause {
	s.mu.Lock()
	defer s.mu.Unlock()
	cause := s.newCause(Urgent).Incidental()
	if s.paused {
		cause = cause.As(Backlog)
	}
	cause.watched = true
	return cause
}

// IsWatched reports whether it stems from [Schedule.Watched].
func (c Cause) IsWatched() bool { return c.watched }

// IsUrgent reports whether searches wait for it.
func (c Cause) IsUrgent() bool { return c.class == Urgent }

// IsRoutine reports whether nothing is known to be missing.
func (c Cause) IsRoutine() bool { return c.class >= Routine }

// Incidental returns the cause for files that a change may only have led to, such as those in a
// folder that was moved in. Only the first few of them are urgent.
func (c Cause) Incidental() Cause {
	c.incidental = true
	return c
}

// Sized returns the cause for the reading of a file of this size. Large files that were written
// have a lane of their own, so however many they are, small ones do not wait for them.
func (c Cause) Sized(size int64) Cause {
	const large = 256 << 10
	c.isLarge = size >= large
	return c
}

// As returns the cause in a class that searches do not wait for.
func (c Cause) As(class Class) Cause {
	c.class, c.written = class, time.Time{}
	if class == Backlog {
		c.since = 0
	}
	return c
}

// Owed returns the cause for work that results are known to be incomplete without.
func (c Cause) Owed() Cause {
	if c.class > Backlog {
		return c.As(Backlog)
	}
	return c
}

// join makes c stand for another cause too.
func (c *Cause) join(other Cause) {
	if other.class < c.class {
		c.class, c.spare = other.class, other.spare
	}
	if other.written.After(c.written) {
		c.written, c.isLarge = other.written, other.isLarge
	}
	c.since = min(c.since, other.since)
}

type task struct {
	Cause
	Details
	// lane is where the task is queued or holds a slot; nil otherwise.
	lane    *lane
	started bool
	look    func()

	// The rest is for readings. due ends the delay, and hurried is set once somebody waits.
	due     time.Time
	hurried bool
	// overtaken is set when the file was queued again after the start, and superseded if that was
	// for a change.
	overtaken, superseded bool
	// rest is the pause that the file has earned.
	rest time.Duration
	// isSlow is set once it has given up its slot, and extensions counts what it lasts for besides
	// its worker.
	isSlow     bool
	extensions int
	// pages is how many a recognition has left.
	pages int
}

// Details say what a task is to do.
type Details struct {
	Kind Kind
	// Path is the file or folder, or the top of the volume for a look. The backlog has none.
	Path  string
	Entry tree.ID
	// Docs are the documents of a repair, or the one of a recognition.
	Docs []uint32
	// Descended is set on the scan of a folder whose own entry has just been compared.
	Descended bool
	// Stale is set on a routine reading of a file that is known to have changed.
	Stale bool
	// Confirms is set on a hashing whose file has a hash that is likely still right.
	Confirms bool
	// Delay is how long the task was put off.
	Delay time.Duration
}

func (s *Schedule) add(t *task) {
	t.by, t.watched = nil, false
	s.tasks[t.Kind][t] = true
	s.counts[t.Kind][t.class]++
	s.announce(t)
}

func (s *Schedule) announce(t *task) {
	for w := range s.waiters {
		s.notice(w, t)
	}
}

// merge has a queued task do the work of a new one too.
func (s *Schedule) merge(queued, other *task) {
	delete(s.tasks[queued.Kind], queued)
	s.counts[queued.Kind][queued.class]--
	if other.class < queued.class || other.Kind < queued.Kind {
		queued.lane = nil
	}
	queued.join(other.Cause)
	queued.Kind = min(queued.Kind, other.Kind) // a reading leads to a hashing, if that is still needed
	queued.Path = other.Path
	queued.Descended = queued.Descended && other.Descended
	queued.Stale = queued.Stale || other.Stale
	queued.Confirms = queued.Confirms && other.Confirms
	if other.due.Before(queued.due) {
		queued.due, queued.Delay = other.due, other.Delay
	}
	s.add(queued)
}

func (s *Schedule) remove(t *task) {
	delete(s.tasks[t.Kind], t)
	s.counts[t.Kind][t.class]--
	for w := range s.waiters {
		delete(w.tasks, t)
	}
	if s.gapsTold {
		s.gapsTold = false
		s.generation++
	}
}

// Look queues the looks at some paths of one volume. Those of a volume and class run in order.
func (s *Schedule) Look(top string, cause Cause, look func()) {
	s.change(func() {
		t := &task{Cause: cause, Details: Details{Kind: Look, Path: top}, look: look}
		s.add(t)
		s.enqueue(t)
	})
}

// Repair queues the mending of documents whose stored text is lost.
func (s *Schedule) Repair(docs []uint32) {
	if len(docs) == 0 {
		return
	}
	s.change(func() {
		if s.workers[Repair] != nil {
			t := &task{Cause: Cause{class: Backlog}, Details: Details{Kind: Repair, Docs: docs}}
			s.add(t)
			s.enqueue(t)
		}
	})
}

// Claim stands for work that its owner does by itself, until that calls done.
func (s *Schedule) Claim(kind Kind) (done func()) {
	t := &task{Details: Details{Kind: kind}, started: true}
	s.change(func() {
		t.Cause = s.newCause(Routine)
		s.add(t)
	})
	return func() { s.change(func() { s.remove(t) }) }
}
