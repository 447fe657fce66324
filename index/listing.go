package index

import (
	"maps"
	"slices"

	"dowsefs/index/internal/tree"
	"dowsefs/query"
	"dowsefs/walker"
)

// applyListing returns the folders to list next. A listing may be stale by now,
// so it only nominates: a fresh look decides about whatever differs, unless
// nothing else has looked at the disk since the listing began.
func (p *pass) applyListing(l *walker.Listing, shallow bool) []string {
	differing, missing, known := p.differences(l)
	if !known {
		p.locked(func() {
			if id := p.look(walker.Change{Path: l.Path}); id != 0 && l.Err != nil && !walker.Gone(l.Err) {
				p.doubt(id, l.Path, l.Err)
			}
		})
		return p.toScan
	}
	p.locked(func() { p.beginFolder(l) })
	for _, e := range differing {
		c := walker.Change{Path: walker.Join(l.Path, e.Name)}
		p.locked(func() {
			if folder := p.tree.Find(l.Path); folder != 0 && e.Err == nil && p.cause.lane == bulk && p.lastLook.Before(l.Began) {
				p.compare(folder, c, e.Stat)
			} else {
				p.look(c)
			}
		})
	}
	for _, name := range missing {
		p.locked(func() { p.look(walker.Change{Path: walker.Join(l.Path, name)}) })
	}
	if !shallow {
		p.locked(func() { p.finishFolder(l) })
	}
	slices.Sort(p.toScan)
	return slices.Compact(p.toScan)
}

// differences sets a listing against the tree, if it is of the folder that the
// tree has. New names come first, so that a move is seen before what replaced it.
func (p *pass) differences(l *walker.Listing) (differing []walker.Entry, missing []string, known bool) {
	p.mu.RLock()
	defer p.mu.RUnlock()
	folder := p.tree.Find(l.Path)
	if folder == 0 || !sameObject(p.tree.Get(folder), l.Folder) {
		return nil, nil, false
	}
	var changed []walker.Entry
	listed := make([]tree.ID, 0, len(l.Entries))
	for _, e := range l.Entries {
		if e.Skipped != "" {
			continue
		}
		id := p.tree.Child(folder, e.Name)
		switch {
		case id == 0:
			differing = append(differing, e)
		case e.Err != nil || !unchanged(p.tree.Get(id), e.Stat):
			changed = append(changed, e)
		}
		listed = append(listed, id)
	}
	slices.Sort(listed)
	for id := range p.tree.Children(folder) {
		if _, ok := slices.BinarySearch(listed, id); !ok {
			missing = append(missing, string(p.tree.Name(id)))
		}
	}
	return append(differing, changed...), missing, true
}

// beginFolder records what the listing says of the folder itself.
func (p *pass) beginFolder(l *walker.Listing) {
	folder := p.tree.Find(l.Path)
	if folder == 0 {
		return
	}
	skipped, whole := map[string]bool{}, true
	for _, e := range l.Entries {
		if e.Skipped != "" {
			skipped[e.Name] = true
		} else if id := p.tree.Child(folder, e.Name); e.Err != nil && (id == 0 || !p.isShare(id)) {
			whole = false // the look at that entry will say why
		}
	}
	if l.Err != nil {
		p.doubt(folder, l.Path, l.Err)
	} else if whole || p.tree.Get(folder).Flags&tree.Offline != 0 {
		p.setUnlisted(folder, nil)
	}
	if !maps.Equal(skipped, p.skipped[folder]) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.skipped[folder] = skipped
	}
}

// finishFolder queues the subfolders, and the files whose reading failed.
func (p *pass) finishFolder(l *walker.Listing) {
	folder := p.tree.Find(l.Path)
	if folder == 0 {
		return
	}
	var offline []string
	for id := range p.tree.Children(folder) {
		switch e := *p.tree.Get(id); {
		case e.Flags&tree.Offline != 0:
			offline = append(offline, walker.Join(l.Path, string(p.tree.Name(id))))
		case e.Kind == query.Folder:
			p.toScan = append(p.toScan, walker.Join(l.Path, string(p.tree.Name(id))))
		case e.Flags&tree.Failed != 0:
			p.queueRead(id)
		}
	}
	for _, path := range offline {
		p.look(walker.Change{Path: path})
	}
}
