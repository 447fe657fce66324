package schedule

import (
	"maps"
	"slices"

	"dowsefs/walker"
)

// Scan queues a look at a path and, if a folder is there, the comparison of all below it.
func (s *Schedule) Scan(path string, cause Cause) { s.scan(Details{Path: path}, cause) }

// Descend is Scan for a folder that a listing has just shown.
func (s *Schedule) Descend(path string, cause Cause) {
	s.scan(Details{Path: path, Descended: true}, cause)
}

func (s *Schedule) scan(details Details, cause Cause) {
	s.change(func() {
		if cause.class == Urgent && s.Now().Sub(cause.written) >= urgentFor {
			cause = cause.As(Backlog)
		}
		if cause.class == Backlog && !details.Descended {
			s.generation++
		}
		s.addScan(&task{Cause: cause, Details: details})
	})
}

func (s *Schedule) addScan(t *task) {
	if s.workers[Scan] == nil {
		return
	}
	t.Kind, t.incidental = Scan, true
	if queued := s.scans[t.Path]; queued != nil {
		s.merge(queued, t)
		s.enqueue(queued)
		return
	}
	s.scans[t.Path] = t
	s.add(t)
	s.enqueue(t)
}

// Moved has the tasks in a folder follow its move. A scan of it, or of a folder above it, may lose
// track of it, so that is queued for the new place too.
func (s *Schedule) Moved(from, to string) {
	s.change(func() {
		for _, kind := range []Kind{Read, Hash} {
			for t := range s.tasks[kind] {
				if rest, inside := walker.Below(from, t.Path); inside {
					t.Path = walker.Join(to, rest)
					s.announce(t)
					s.consider(t.Entry)
				}
			}
		}
		for _, t := range slices.Collect(maps.Keys(s.tasks[Scan])) {
			rest, inside := walker.Below(from, t.Path)
			if _, above := walker.Below(t.Path, from); above {
				rest, inside = "", true
			}
			if inside {
				s.addScan(&task{Cause: t.Cause, Details: Details{Path: walker.Join(to, rest)}})
			}
		}
	})
}
