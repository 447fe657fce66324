package reconcile

import (
	"errors"
	"slices"
	"strings"

	"dowsefs/index/internal/model"
	"dowsefs/index/internal/schedule"
	"dowsefs/index/internal/tree"
	"dowsefs/index/internal/volumes"
	"dowsefs/walker"
)

// scanning is the state of a pass that lists a folder.
type scanning struct {
	path string
	// descent is the cause for the scans of the folders in it that the tree has already; nil for none.
	descent *schedule.Cause
	// entries counts those that were listed.
	entries int
}

// scan lists one folder. Those in it are tasks of their own, so a scan takes turns with others,
// pauses between any two folders, and leaves another volume to that one's lane.
func (r *Reconciler) scan(job schedule.Job) {
	cause := job.Cause()
	r.volumes.Refresh()
	if !job.Descended && job.Class != schedule.Urgent {
		r.volumes.Approach(r.life, job.Path)
	}
	r.scanFolder(&scanning{path: job.Path, descent: &cause}, cause, job.Descended)
}

func (r *Reconciler) scanFolder(s *scanning, cause schedule.Cause, isCompared bool) {
	const attempts = 3
	p := r.newPass(r.life, r.volumes.Top(s.path), cause)
	p.scanning = s
	defer p.finish()
	for range attempts {
		if !isCompared && !p.look(walker.Change{Path: s.path}).isFolder {
			return
		}
		isKnown, err := p.list()
		if isKnown || errors.Is(err, volumes.ErrSilent) {
			return
		}
		if err != nil && !walker.Gone(err) {
			p.look(walker.Change{Path: s.path})
			p.keepUnproven(s.path, err)
			return
		}
		isCompared = false
	}
}

// enter queues the scan of a folder that a look has come upon, if its entries may differ from the
// tree's or the pass goes through all.
func (p *pass) enter(path string, mayDiffer bool) {
	folder, _ := walker.Split(path)
	isListed := p.scanning != nil && p.scanning.path == folder && path != ""
	switch {
	case isListed && mayDiffer:
		p.schedule.Descend(path, p.cause.Owed())
	case isListed && p.scanning.descent != nil:
		p.schedule.Descend(path, *p.scanning.descent)
	case mayDiffer:
		p.queueScan(path)
	}
}

// queueScan is for a folder that results are incomplete without.
func (p *pass) queueScan(path string) {
	cause := p.cause.Owed()
	if p.scanning != nil && p.scanning.path == path {
		p.scanning.descent = &cause
	} else {
		p.schedule.Scan(path, cause)
	}
}

// differences are where a listing and the tree disagree.
type differences struct {
	// folder is 0 unless the listing is of the one that the tree has.
	folder tree.ID
	// entries has the new names first, so that a move is seen before what replaced it.
	entries []*walker.Entry
	// tagged has those of them whose tags may have changed.
	tagged  []*walker.Entry
	missing []string
	failed  []failedFile
}

// failedFile is one whose last reading failed.
type failedFile struct {
	id   tree.ID
	name string
}

func findDifferences(v *model.View, l *walker.Listing) differences {
	folder := v.Find(l.Path)
	if folder == 0 || !model.SameObject(v.Get(folder), l.Folder) {
		return differences{}
	}
	d := differences{folder: folder}
	listed := make([]tree.ID, 0, len(l.Entries))
	var changed, sameFolders []*walker.Entry
	for i := range l.Entries {
		e := &l.Entries[i]
		if e.Skipped != "" {
			continue
		}
		id := childOf(v, folder, e)
		switch {
		case id == 0:
			d.entries = append(d.entries, e)
			continue
		case e.Err != nil || e.Stat.IsTop || !model.Unchanged(v.Get(id), e.Stat):
			changed = append(changed, e)
		case e.Stat.IsFolder():
			e.Tags = v.Tags(v.Get(id).Tags)
			sameFolders = append(sameFolders, e)
		case v.Flags(id)&tree.Failed != 0:
			d.failed = append(d.failed, failedFile{id, e.Name})
		}
		listed = append(listed, id)
	}
	d.tagged = append(d.entries, changed...)
	d.entries, d.missing = append(d.tagged, sameFolders...), missingFrom(v, folder, listed)
	return d
}

// childOf tries the inode first, since those of a folder lie close together in the tree's tables,
// and its names all over memory.
func childOf(v *model.View, folder tree.ID, e *walker.Entry) tree.ID {
	id := v.FirstWithInode(e.Stat.Inode)
	if v.Parent(id) == folder && string(v.Name(id)) == e.Name {
		return id
	}
	return v.Child(folder, e.Name)
}

// missingFrom returns the names of a folder's children that are not listed.
func missingFrom(v *model.View, folder tree.ID, listed []tree.ID) (names []string) {
	slices.Sort(listed)
	listed = slices.Compact(listed) // a listing has a name twice if that is renamed meanwhile
	if len(listed) == v.Totals(folder).Children {
		return nil
	}
	for id := range v.Children(folder) {
		if _, isListed := slices.BinarySearch(listed, id); !isListed {
			names = append(names, string(v.Name(id)))
		}
	}
	return names
}

// list compares the pass's folder with the tree, and reports whether it is the one that the tree
// has. A listing proves no absence: it only nominates a name, and a fresh look decides.
func (p *pass) list() (isKnown bool, _ error) {
	path := p.scanning.path
	sight := p.model.SeeInside(path)
	defer sight.End()
	var d differences
	isRoutine := p.scanning.descent != nil && p.scanning.descent.IsRoutine()
	l := p.volumes.List(p.ctx, path, volumes.Hooks{
		Opened: func(path string, fd int, st walker.Stat) { p.watch(path, fd, st, isRoutine) },
		Listed: func(l *walker.Listing) []*walker.Entry {
			d = model.Read(p.model, func(v *model.View) differences { return findDifferences(v, l) })
			return d.tagged
		},
	})
	if l.Folder == (walker.Stat{}) || d.folder == 0 {
		return false, l.Err
	}
	if len(d.missing)+len(d.tagged) > 0 && l.Folder.Inode == 0 && p.scanning.descent == nil {
		p.awaitRenames()
	}
	p.scanning.entries = len(l.Entries)
	p.watches.noteListing(d.folder, &l.Listing)
	for entries, isFirst := d.entries, true; isFirst || len(entries) > 0; isFirst = false {
		some := entries[:min(len(entries), model.MostPerUpdate)]
		entries = entries[len(some):]
		var undecided []string
		_ = p.model.Update(func(tx *model.Tx) {
			if isFirst && tx.Stands(sight, "") {
				p.noteListing(tx, l)
			}
			undecided = p.decideListed(tx, sight, l, some)
		})
		p.lookInside(undecided)
	}
	p.lookInside(slices.DeleteFunc(d.missing, func(name string) bool { return slices.Contains(l.Mountpoints, name) }))
	if l.Err != nil {
		p.keepUnproven(path, l.Err)
	}
	if p.scanning.descent != nil {
		for _, file := range d.failed {
			p.schedule.Read(file.id, walker.Join(path, file.name), p.cause)
		}
	}
	return true, l.Err
}

func (p *pass) lookInside(names []string) {
	for _, name := range names {
		p.look(walker.Change{Path: walker.Join(p.scanning.path, name)})
	}
}

// decideListed returns the names for which the listing does not suffice.
func (p *pass) decideListed(tx *model.Tx, sight *model.Sight, l volumes.Listing, some []*walker.Entry) (rest []string) {
	folder := tx.Find(l.Path)
	for _, e := range some {
		open := question{topic: askFolder}
		if tx.Stands(sight, e.Name) {
			_, open = p.decide(tx, sight, folder, facts{
				Change:   walker.Change{Path: walker.Join(l.Path, e.Name)},
				Sighting: walker.Sighting{Folder: l.Folder, Entry: *e},
			})
		}
		if open.topic != answered {
			rest = append(rest, e.Name)
		}
	}
	return rest
}

// noteListing records what a listing says of the folder itself, and hands on the volumes in it.
func (p *pass) noteListing(tx *model.Tx, l volumes.Listing) {
	folder := tx.Find(l.Path)
	skipped, isWhole := map[string]bool{}, true
	for i := range l.Entries {
		if e := &l.Entries[i]; e.Skipped != "" {
			skipped[strings.Clone(e.Name)] = true // the names of a listing share their memory
		} else if e.Err != nil && !tx.IsShare(tx.Child(folder, e.Name)) {
			isWhole = false // the look at that entry will say why
		}
	}
	wasOffline := tx.Flags(folder)&tree.Offline != 0
	if l.Err == nil && (isWhole || wasOffline) {
		tx.SetUnlisted(folder, nil)
	}
	if l.Err == nil && wasOffline {
		p.queueScan(l.Path)
	}
	for _, name := range l.Mountpoints {
		if tx.IsSkipped(folder, name) {
			skipped[name] = true
		}
		if p.scanning.descent != nil {
			p.schedule.Scan(walker.Join(l.Path, name), *p.scanning.descent)
		} else if !skipped[name] && tx.Child(folder, name) == 0 {
			p.queueScan(walker.Join(l.Path, name))
		}
	}
	tx.SetSkipped(folder, skipped)
}
