package schedule

import (
	"context"
	"slices"
	"time"

	"github.com/bits-and-blooms/bitset"

	"dowsefs/index/internal/tree"
	"dowsefs/walker"
)

// Scope chooses tasks. It never has restless ones.
type Scope struct {
	Kinds []Kind
	// Path leaves out the tasks that concern nothing at or below it.
	Path string
	// WritesOnly leaves out those that follow no write, and each that does once the write is older
	// than both Patience and 5 s. It also leaves out what is held.
	WritesOnly bool
	Patience   time.Duration
	// Cause, if not nil, leaves out the tasks of other causes.
	Cause *Cause
}

// Mark stands for the tasks in a scope that were known at one moment, for all that they lead to,
// and for the backlog.
type Mark struct {
	Scope
	sequence uint64
}

// Mark returns the mark of this moment.
func (s *Schedule) Mark(scope Scope) Mark {
	s.mu.Lock()
	defer s.mu.Unlock()
	return Mark{scope, s.sequence}
}

func (m Mark) concerns(t *task) bool {
	_, inside := walker.Below(m.Path, t.Path)
	_, above := walker.Below(t.Path, m.Path)
	return t.since <= m.sequence && (inside || above)
}

func (m Mark) covers(t *task) bool {
	return slices.Contains(m.Kinds, t.Kind) && t.class != Restless && m.concerns(t) &&
		(!m.WritesOnly || !t.written.IsZero()) && (m.Cause == nil || m.Cause.since == t.since)
}

type waiter struct {
	Mark
	tasks map[*task]bool
	alarm time.Time
}

// notice has a waiter wait for a task that it covers, and spares that its rest.
func (s *Schedule) notice(w *waiter, t *task) {
	if w.covers(t) && !s.hasGivenUp(w, t) {
		w.tasks[t], t.hurried = true, true
	}
}

func (w *waiter) deadline(t *task) time.Time { return t.written.Add(max(w.Patience, urgentFor)) }

func (s *Schedule) hasGivenUp(w *waiter, t *task) bool {
	if t.Kind == Recognize {
		return s.ocr.fault != ""
	}
	return w.WritesOnly && (!s.Now().Before(w.deadline(t)) || s.isHeld(t.Kind, t.class))
}

// Wait returns when the tasks of a mark are done, or ctx ends.
func (s *Schedule) Wait(ctx context.Context, mark Mark) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	w := &waiter{Mark: mark, tasks: map[*task]bool{}}
	s.waiters[w] = true
	defer delete(s.waiters, w)
	for _, kind := range mark.Kinds {
		for t := range s.tasks[kind] {
			s.notice(w, t)
		}
	}
	for t := range w.tasks {
		s.consider(t.Entry)
	}
	s.launch(s.dispatch())
	return s.mu.Await(ctx, func() bool { return s.isOver(w) })
}

func (s *Schedule) isOver(w *waiter) bool {
	for t := range w.tasks {
		if s.hasGivenUp(w, t) {
			delete(w.tasks, t)
			continue
		}
		now, deadline := s.Now(), w.deadline(t)
		if w.WritesOnly && (!now.Before(w.alarm) || deadline.Before(w.alarm)) {
			w.alarm = deadline
			s.AfterFunc(deadline.Sub(now), func() { s.change(func() {}) })
		}
		return false
	}
	coversBacklog := !w.WritesOnly && slices.Contains(w.Kinds, Read)
	return !coversBacklog || s.counts[Read][Backlog] == 0
}

// Pending is what a result may lack, for tasks that are unfinished.
type Pending struct {
	// Names is set if a look or scan that is owed concerns the mark's path.
	Names bool
	// Unread and Unhashed have files of the whole source. Lagging has those that have changed
	// behind the mount, and rest for more than a moment.
	Unread, Unhashed *bitset.BitSet
	Lagging          []tree.ID
}

// Pending returns what is left of a mark's moment.
func (s *Schedule) Pending(mark Mark) Pending {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := Pending{Unread: bitset.New(0), Unhashed: bitset.New(0)}
	for _, kind := range []Kind{Look, Scan} {
		for t := range s.tasks[kind] {
			p.Names = p.Names || t.class <= Backlog && mark.concerns(t)
		}
	}
	if s.counts[Read][Backlog] > 0 {
		p.Unread = s.backlog.Clone()
	}
	for t := range s.tasks[Read] {
		switch {
		case t.class <= Backlog && t.since <= mark.sequence:
			p.Unread.Set(uint(t.Entry))
		case t.Stale && s.files[t.Entry].restsUntil.Sub(s.Now()) > time.Second:
			p.Lagging = append(p.Lagging, t.Entry)
		}
	}
	for t := range s.tasks[Hash] {
		p.Unhashed.SetTo(uint(t.Entry), !t.Confirms || p.Unhashed.Test(uint(t.Entry)))
	}
	s.gapsTold = s.gapsTold || p.Names || p.Unread.Any() || p.Unhashed.Any() || len(p.Lagging) > 0
	return p
}
