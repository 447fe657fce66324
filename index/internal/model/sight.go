package model

import (
	"sync"

	"dowsefs/index/internal/tree"
	"dowsefs/walker"
)

// observers are those who rely on the model while they hold none of its locks.
type observers struct {
	mu     sync.Mutex
	sights map[*Sight]bool
	paused map[*View]bool
}

// Sight is the version of some paths, noted before the source is asked about them. What was seen
// may be applied only while it stands: that keeps an older sight from replacing a newer one.
type Sight struct {
	observers *observers
	paths     []string
	// lapsed is set when another sight was applied to one of the paths, or changed a folder above it.
	lapsed bool
	// names is for the sight of a listing. It has those in the folder to which others were applied.
	names map[string]bool
}

// See begins a sight of a path. The caller ends it.
func (m *Model) See(path string) *Sight { return m.observers.add(&Sight{paths: []string{path}}) }

// SeeInside begins a sight of all the names in a folder.
func (m *Model) SeeInside(folder string) *Sight {
	return m.observers.add(&Sight{paths: []string{folder}, names: map[string]bool{}})
}

func (o *observers) add(s *Sight) *Sight {
	o.mu.Lock()
	defer o.mu.Unlock()
	s.observers, o.sights[s] = o, true
	return s
}

// Also adds a path that the source is about to be asked about.
func (s *Sight) Also(path string) {
	s.observers.mu.Lock()
	defer s.observers.mu.Unlock()
	s.paths = append(s.paths, path)
}

// End frees the sight.
func (s *Sight) End() {
	s.observers.mu.Lock()
	defer s.observers.mu.Unlock()
	delete(s.observers.sights, s)
}

// Stands reports whether what a sight saw may be applied. For a listing, it is asked of each name.
func (tx *Tx) Stands(s *Sight, name string) bool {
	s.observers.mu.Lock()
	defer s.observers.mu.Unlock()
	return !s.lapsed && !s.names[name]
}

// lapseSights tells the other sights that a path has been decided about, and with below that all in
// it has been too.
func (o *observers) lapseSights(by *Sight, path string, below bool) {
	folder, name := walker.Split(path)
	o.mu.Lock()
	defer o.mu.Unlock()
	for s := range o.sights {
		if s == by {
			continue
		}
		isListing := s.names != nil
		if isListing && s.paths[0] == folder && name != "" {
			s.names[name] = true
		}
		for _, seen := range s.paths {
			_, inside := walker.Below(path, seen)
			s.lapsed = s.lapsed || below && inside || !isListing && seen == path
		}
	}
}

func (o *observers) setPaused(v *View, paused bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if paused {
		o.paused[v] = true
	} else {
		delete(o.paused, v)
	}
}

func (o *observers) noteArrival(id tree.ID) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for v := range o.paused {
		v.arrived.Set(uint(id))
	}
}
