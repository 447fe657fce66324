package mirror

import (
	"slices"

	"golang.org/x/sys/unix"

	"dowsefs/query"
	"dowsefs/walker"
)

// callsAtOnce bounds the calls that one operation has under way on a share.
const callsAtOnce = 32

// sweep is a run of lookups in the order of a listing.
type sweep struct {
	// first and last are the positions that were looked up, and those before next were looked at.
	first, last, next int
}

// advance notes the lookup of a position, and returns the range to look at. That grows with the run,
// so that a program which wants only a few hits, or takes its time, causes few needless calls.
func (s *sweep) advance(position int) (from, to int) {
	const mostSkipped = 4
	if position < s.last || position > s.last+mostSkipped {
		*s = sweep{first: position}
	}
	s.last = position
	from = max(s.next, position+1)
	s.next = max(from, position+1+min(2*(position-s.first), callsAtOnce))
	return from, s.next
}

func (g *glimpse) advance(folder *virtual, position int) (from, to int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.sweeps[folder.id] == nil {
		g.sweeps[folder.id] = &sweep{first: position, last: position}
	}
	return g.sweeps[folder.id].advance(position)
}

// lookPast serves programs such as ls -l, which look at one hit after another, and on a share would
// wait for each. Once lookups follow the order of a listing, the next hits are looked at in parallel.
// The share's client then has their attributes, and the mount their rights and ACLs.
func (r visit) lookPast(folder *virtual, shown string) {
	// Beyond these no more start, so a share that hangs takes few threads.
	const mostLooks = 4 * callsAtOnce
	l := r.layer
	scope, err := l.pathOf(r.scope)
	if err != nil || !l.hasShares() {
		return
	}
	position, entries := r.position(shown)
	g := l.glimpseOf(r.who, scope)
	from, to := g.advance(folder, position)
	below, _ := walker.Split(shown)
	for _, e := range entries[min(from, len(entries)):min(to, len(entries))] {
		hit, _ := r.path(walker.Join(below, e.name))
		path := walker.Join(scope, hit)
		if !l.isOnShare(path) || l.looksAhead.Load() >= mostLooks {
			continue
		}
		l.looksAhead.Add(1)
		go func() {
			defer l.looksAhead.Add(-1)
			if l.shares.answers(path) && g.check(entryKind{path, e.kind == query.Folder}) == nil {
				_ = l.as(r.who, func() error { return l.lookAhead(path) }) // the lookup will meet any error
			}
		}()
	}
}

func (l *searchLayer) hasShares() bool {
	return slices.ContainsFunc(l.source.Mounts(), func(m walker.Mount) bool { return m.HasServer })
}

// lookAhead makes the calls that a lookup and ls -l will make.
func (l *searchLayer) lookAhead(path string) error {
	folder, _ := walker.Split(path)
	parent, err := hold(l.source.Open(folder, unix.O_PATH|unix.O_DIRECTORY))
	if err != nil {
		return err
	}
	parent.close()
	h, err := hold(l.source.Open(path, unix.O_PATH))
	if err != nil {
		return err
	}
	defer h.close()
	if h.st.kind() == unix.S_IFREG {
		_, err = l.acls.of(h.fd, &h.st)
	}
	return err
}
