package schedule

import (
	"time"

	"github.com/bits-and-blooms/bitset"

	"dowsefs/index/internal/tree"
)

// file is what is to be done, or was lately, about one file. It is read by one at a time. A file
// that only waits in the backlog has none, since a first scan finds millions.
type file struct {
	queued, running *task
	// began is the start of its last reading outside the backlog.
	began      time.Time
	restsUntil time.Time
	// alarm is when it will be considered again, if that is in the future.
	alarm time.Time
}

// remembered is how long the start of a reading is kept for [Schedule.ReadSince].
const remembered = time.Second

// Read queues the reading of a file that has changed.
func (s *Schedule) Read(id tree.ID, path string, cause Cause) {
	s.change(func() {
		f := s.files[id]
		if f != nil && f.running != nil && f.running == cause.by {
			return // the reader has found that out itself
		}
		t := &task{Cause: cause.Owed(), Details: Details{Kind: Read, Entry: id, Path: path}}
		switch {
		case cause.watched && f != nil && s.Now().Before(f.restsUntil):
			// Or every search would cut the rest of a busy log short.
			t.Cause, t.Stale = cause.As(Routine), true
		case t.class == Urgent && cause.incidental && *cause.spare == 0:
			t.Cause = cause.As(Backlog)
		case t.class == Urgent && cause.incidental:
			*cause.spare--
		}
		s.addReading(t)
	})
}

// Recheck queues the reading of a file that is unlikely to have changed.
func (s *Schedule) Recheck(id tree.ID, path string, cause Cause) {
	s.change(func() {
		s.addReading(&task{Cause: cause.As(Routine), Details: Details{Kind: Read, Entry: id, Path: path}})
	})
}

// Replacing returns the cause for the reading of a file that takes the place of another. Whoever
// waits for the old one's content then waits for the new.
func (s *Schedule) Replacing(old tree.ID, cause Cause) Cause {
	s.mu.Lock()
	defer s.mu.Unlock()
	if f := s.files[old]; f != nil {
		for _, t := range []*task{f.queued, f.running} {
			if t != nil && t.class == Urgent {
				cause.since = min(cause.since, t.since)
			}
		}
	}
	return cause
}

// Free prepares ids for other files. It refuses while one of them is being read.
func (s *Schedule) Free(ids *bitset.BitSet) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for id, f := range s.files {
		if ids.Test(uint(id)) && f.running != nil {
			return false
		}
		if ids.Test(uint(id)) {
			f.restsUntil = time.Time{}
		}
	}
	return true
}

// ReadSince reports whether a reading of a file began after a moment in the last second.
func (s *Schedule) ReadSince(id tree.ID, moment time.Time) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	f := s.files[id]
	return f != nil && f.began.After(moment)
}

func (s *Schedule) addReading(t *task) {
	id, f := t.Entry, s.files[t.Entry]
	if f == nil && t.class == Backlog {
		s.addToBacklog(t)
		return
	}
	if f == nil {
		f = &file{}
		s.files[id] = f
	}
	if s.backlog.Test(uint(id)) {
		f.queued = s.takeFromBacklog(id)
	}
	if r := f.running; r != nil && r != t.by {
		r.overtaken = true
		r.superseded = r.superseded || t.class <= Backlog || t.Stale
	}
	if f.queued == nil {
		f.queued = t
		s.add(t)
	} else {
		s.merge(f.queued, t)
	}
	s.consider(id)
}

func (s *Schedule) addToBacklog(t *task) {
	if !s.backlog.Test(uint(t.Entry)) {
		s.backlog.Set(uint(t.Entry))
		s.counts[Read][Backlog]++
		s.laneOf(t).backlog.push(t.Entry)
	}
}

func (s *Schedule) takeFromBacklog(id tree.ID) *task {
	s.backlog.Clear(uint(id))
	s.counts[Read][Backlog]--
	t := &task{Cause: Cause{class: Backlog}, Details: Details{Kind: Read, Entry: id}}
	s.add(t)
	return t
}

// consider puts a file's task into its lane if its time has come, and forgets a file about which
// nothing is left to know.
func (s *Schedule) consider(id tree.ID) {
	f, now := s.files[id], s.Now()
	if f == nil || f.running != nil {
		return
	}
	t := f.queued
	var until time.Time
	switch {
	case t == nil:
		until = latest(f.restsUntil, f.began.Add(remembered))
	case t.hurried || t.class == Backlog:
		until = t.due
	default:
		until = latest(t.due, f.restsUntil)
	}
	switch {
	case !now.Before(until) && t == nil:
		delete(s.files, id)
	case !now.Before(until):
		s.enqueue(t)
	case !now.Before(f.alarm) || until.Before(f.alarm):
		f.alarm = until
		s.AfterFunc(until.Sub(now), func() { s.change(func() { s.consider(id) }) })
	}
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

func (s *Schedule) startReading(t *task) {
	f := s.files[t.Entry]
	if f == nil {
		f = &file{}
		s.files[t.Entry] = f
	}
	f.queued, f.running = nil, t
	if t.Kind == Read && t.class != Backlog {
		f.began = s.Now()
	}
}

func (s *Schedule) finishReading(t *task) {
	const shortestRest = 50 * time.Millisecond
	f := s.files[t.Entry]
	f.running = nil
	if t.class != Backlog && t.rest >= shortestRest {
		f.restsUntil = s.Now().Add(t.rest)
	}
	s.filesDone++
	s.consider(t.Entry)
}
