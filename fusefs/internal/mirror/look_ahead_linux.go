package mirror

import (
	"slices"

	"golang.org/x/sys/unix"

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

func (g *glimpse) advance(listing uint64, position int) (from, to int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.sweeps[listing] == nil {
		g.sweeps[listing] = &sweep{first: position, last: position}
	}
	return g.sweeps[listing].advance(position)
}

// LookPast serves programs such as ls -l, which look at one hit after another, and on a share would
// wait for each. Once lookups follow the order of a listing, the next hits are looked at in parallel.
// The share's client then has their attributes, and the mount their rights and ACLs.
//
// It is told of a lookup at a position among the count hits of a listing, which has the id of its folder.
func (v View) LookPast(listing uint64, position, count int, hitAt func(position int) Hit) {
	// Beyond these no more start, so a share that hangs takes few threads.
	const mostLooks = 4 * callsAtOnce
	m := v.m
	scope, err := m.PathOf(v.scope)
	if err != nil || !m.hasShares() {
		return
	}
	g := m.glimpseOf(v.who, scope)
	from, to := g.advance(listing, position)
	for i := from; i < min(to, count); i++ {
		entry := hitAt(i).in(scope)
		if !m.isOnShare(entry.path) || m.looksAhead.Load() >= mostLooks {
			continue
		}
		m.looksAhead.Add(1)
		go func() {
			defer m.looksAhead.Add(-1)
			if m.shares.answers(entry.path) && g.check(entry) == nil {
				_ = m.as(v.who, func() error { return m.lookAhead(entry.path) }) // the lookup will meet any error
			}
		}()
	}
}

func (m *Mirror) hasShares() bool {
	return slices.ContainsFunc(m.source.Mounts(), func(m walker.Mount) bool { return m.HasServer })
}

// lookAhead makes the calls that a lookup and ls -l will make.
func (m *Mirror) lookAhead(path string) error {
	folder, _ := walker.Split(path)
	parent, err := hold(m.source.Open(folder, unix.O_PATH|unix.O_DIRECTORY))
	if err != nil {
		return err
	}
	parent.close()
	h, err := hold(m.source.Open(path, unix.O_PATH))
	if err != nil {
		return err
	}
	defer h.close()
	if h.st.kind() == unix.S_IFREG {
		_, err = m.acls.of(h.fd, &h.st)
	}
	return err
}
