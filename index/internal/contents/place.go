package contents

import (
	"dowsefs/index/internal/folder"
	"dowsefs/index/internal/fulltext/cluster"
)

// placement is where the documents are on a cluster. Only the goroutine that starts sessions changes it.
type placement struct {
	root  folder.Root
	epoch uint64
	// hasLease is set once the newest lease is this process's.
	hasLease bool
}

func (p *placement) identity() cluster.Identity {
	return cluster.Identity{Root: p.root.ID, Epoch: p.epoch, Leases: p.root.Leases}
}

func (s *Store) findPlaceOnCluster() (err error) {
	s.place.root, err = s.folder.Root()
	if err == nil {
		s.place.epoch, err = s.catalog.Epoch()
	}
	return err
}

func (s *Store) takeLease() (err error) {
	if !s.place.hasLease {
		s.place.root, err = s.folder.AddLease(s.place.root)
		s.place.hasLease = err == nil
	}
	return err
}

// leaveRoot is for a root id that a clone writes under.
func (s *Store) leaveRoot() (err error) {
	s.place.hasLease = false
	s.place.root, err = s.folder.ReplaceRoot(s.place.root, "This index has a clone, or was put back from a backup")
	return err
}
