package index

import (
	"maps"
	"slices"
	"strings"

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
	for _, e := range differing {
		l.ReadTags(e)
	}
	// Waiting for the lock costs more than a comparison, so most folders take it once.
	const atOnce = 256
	for first, done := true, false; !done; first = false {
		some := differing[:min(len(differing), atOnce)]
		gone := missing[:min(len(missing), atOnce-len(some))]
		differing, missing = differing[len(some):], missing[len(gone):]
		done = len(differing)+len(missing) == 0
		p.locked(func() {
			if first {
				p.beginFolder(l)
			}
			p.compareListed(l, some)
			for _, name := range gone {
				p.look(walker.Change{Path: walker.Join(l.Path, name)})
			}
			if done && !shallow {
				p.finishFolder(l)
			}
		})
	}
	slices.Sort(p.toScan)
	return slices.Compact(p.toScan)
}

func (p *pass) compareListed(l *walker.Listing, entries []*walker.Entry) {
	folder := p.tree.Find(l.Path)
	if len(entries) > 0 && folder != 0 && p.unhurried && p.lastLook.Before(l.Began) && p.limbo.buried == nil {
		entries = p.populate(folder, l.Path, entries)
	}
	for _, e := range entries {
		c := walker.Change{Path: walker.Join(l.Path, e.Name)}
		if folder != 0 && e.Err == nil && p.unhurried && p.lastLook.Before(l.Began) && p.tree.Live(folder) {
			p.compare(folder, c, *e)
		} else {
			p.look(c)
		}
	}
}

// populate is compare for entries that are plainly new, as a first scan finds them. It
// takes the tree once for all, where other workers would queue for it between any two,
// and returns the entries that may be more than new.
func (p *pass) populate(folder tree.ID, path string, listed []*walker.Entry) (others []*walker.Entry) {
	type fresh struct {
		name, path string
		entry      tree.Entry
		id         tree.ID
	}
	all, empty := make([]fresh, 0, len(listed)), !p.tree.HasChildren(folder)
	names, inodes := make(map[string]bool, len(listed)), make(map[uint64]bool, len(listed))
	for _, e := range listed {
		// A listing has a name twice if that is renamed meanwhile.
		repeated := names[e.Name] || inodes[e.Stat.Inode]
		if names[e.Name], inodes[e.Stat.Inode] = true, true; repeated || e.Err != nil || e.Tags != "" ||
			p.tree.HasInode(e.Stat.Inode) || !empty && p.tree.Child(folder, e.Name) != 0 {
			others = append(others, e)
			continue
		}
		full := walker.Join(path, e.Name)
		all = append(all, fresh{name: e.Name, path: full, entry: p.newEntry(full, e.Stat)})
	}
	if len(all) == 0 {
		return others
	}
	p.change(func() {
		for i, f := range all {
			all[i].id = p.tree.Add(folder, f.name, f.entry)
		}
	})
	for _, f := range all {
		p.added(f.id, f.path, f.entry)
	}
	return others
}

// differences sets a listing against the tree, if it is of the folder that the
// tree has. New names come first, so that a move is seen before what replaced it.
func (p *pass) differences(l *walker.Listing) (differing []*walker.Entry, missing []string, known bool) {
	p.mu.RLock()
	defer p.mu.RUnlock()
	folder := p.tree.Find(l.Path)
	if folder == 0 || !sameObject(p.tree.Get(folder), l.Folder) {
		return nil, nil, false
	}
	// The children lie close together, while the tree's own table is all over memory.
	unlisted := make(map[string]tree.ID, p.tree.Totals(folder).Children)
	for id := range p.tree.Children(folder) {
		unlisted[string(p.tree.Name(id))] = id
	}
	var changed []*walker.Entry
	for i := range l.Entries {
		e := &l.Entries[i]
		if e.Skipped != "" {
			continue
		}
		switch id := unlisted[e.Name]; {
		case id == 0:
			differing = append(differing, e)
		// No time that the tree has tells when the tags of a folder change.
		case e.Err != nil || e.Stat.IsFolder() || !unchanged(p.tree.Get(id), e.Stat):
			changed = append(changed, e)
		}
		delete(unlisted, e.Name)
	}
	return append(differing, changed...), slices.Sorted(maps.Keys(unlisted)), true
}

// beginFolder records what the listing says of the folder itself.
func (p *pass) beginFolder(l *walker.Listing) {
	folder := p.tree.Find(l.Path)
	if folder == 0 {
		return
	}
	skipped, whole := map[string]bool{}, true
	for i := range l.Entries {
		if e := &l.Entries[i]; e.Skipped != "" {
			skipped[strings.Clone(e.Name)] = true // the names of a listing share their memory
		} else if e.Err != nil && !p.isShare(p.tree.Child(folder, e.Name)) {
			whole = false // the look at that entry will say why
		}
	}
	if l.Err != nil {
		p.doubt(folder, l.Path, l.Err)
	} else if whole || p.tree.Flags(folder)&tree.Offline != 0 {
		p.setUnlisted(folder, nil)
	}
	p.setAllSkipped(folder, skipped)
}

// finishFolder queues the subfolders, and the files whose reading failed.
func (p *pass) finishFolder(l *walker.Listing) {
	folder := p.tree.Find(l.Path)
	if folder == 0 {
		return
	}
	var offline []string
	for id := range p.tree.Children(folder) {
		switch flags := p.tree.Flags(id); {
		case flags&tree.Offline != 0:
			offline = append(offline, walker.Join(l.Path, string(p.tree.Name(id))))
		case p.tree.Kind(id) == query.Folder:
			p.toScan = append(p.toScan, walker.Join(l.Path, string(p.tree.Name(id))))
		case flags&tree.Failed != 0:
			p.queueRead(id)
		}
	}
	for _, path := range offline {
		p.look(walker.Change{Path: path})
	}
}
