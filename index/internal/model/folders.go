package model

import (
	"errors"
	"io/fs"
	"iter"
	"maps"
	"slices"
	"time"

	"dowsefs/index/internal/schedule"
	"dowsefs/index/internal/tree"
	"dowsefs/index/internal/volumes"
	"dowsefs/query"
	"dowsefs/walker"
)

func (v *View) isMountpoint(id tree.ID) bool {
	return v.Flags(id)&tree.MountRoot != 0 && v.Kind(id) == query.Folder
}

// isTop includes a subvolume. An index of the first release has no mark for that.
func (v *View) isTop(id tree.ID) bool {
	return v.Flags(id)&(tree.MountRoot|tree.Top) != 0 && v.Kind(id) == query.Folder
}

// IsShare reports whether an entry is the top of the source, or a folder that a file system was
// mounted on, and has entries to lose. One that is offline keeps them as they were.
func (v *View) IsShare(id tree.ID) bool {
	return (id == tree.Root || v.isMountpoint(id)) && v.HasChildren(id)
}

// IsOffline reports whether an entry is, or lies in, a share that is offline.
func (v *View) IsOffline(id tree.ID) bool {
	for ; id != 0 && len(v.m.unlisted) > 0; id = v.Parent(id) {
		if v.Flags(id)&tree.Offline != 0 {
			return true
		}
	}
	return false
}

// Unlisted returns the live folders that could not be listed.
func (v *View) Unlisted() []tree.ID {
	return slices.DeleteFunc(slices.Collect(maps.Keys(v.m.unlisted)), func(id tree.ID) bool { return !v.Live(id) })
}

// SetUnlisted records why a folder could not be listed, or with nil that it could.
func (tx *Tx) SetUnlisted(folder tree.ID, err error) {
	if err == nil && !tx.m.unlisted[folder] {
		return
	}
	e := tx.Get(folder)
	wasOffline := e.Flags&tree.Offline != 0
	e.Flags &^= tree.Offline
	t := tx.edit()
	tx.m.unlisted[folder] = true
	var note tree.Note
	switch {
	case err == nil:
		delete(tx.m.unlisted, folder)
	case errors.Is(err, volumes.ErrSilent) || tx.IsShare(folder) && !errors.Is(err, fs.ErrPermission):
		e.Flags |= tree.Offline
		note.Problem = "it is offline (" + volumes.Plainly(err) + "), so what was known of it is kept; " +
			"if that is gone for good, run dowsefs forget on it"
	default:
		note.Problem = "it could not be listed (" + volumes.Plainly(err) + "), so what was known of it is kept; " +
			volumes.Remedy(err) + " and run dowsefs wait --rescan"
	}
	e.Note = t.NoteID(note)
	tx.set(folder, e)
	isOffline := e.Flags&tree.Offline != 0
	if isOffline || wasOffline {
		tx.noteOutage(tx.PathOf(folder), isOffline, err)
	}
	if wasOffline && !isOffline {
		tx.QueueUnread(folder, tx.m.schedule.Cause(schedule.Backlog))
	}
}

// Outage is a time in which a share was offline. Until is zero while it lasts.
type Outage struct {
	Reason       string
	Since, Until time.Time
}

// LastOutage returns that of the share at a path, or the zero value if this process has seen none.
func (v *View) LastOutage(share string) Outage { return v.m.outages[share] }

func (tx *Tx) noteOutage(share string, isOffline bool, reason error) {
	outage, isKnown := tx.m.outages[share]
	lasts := isKnown && outage.Until.IsZero()
	switch {
	case isOffline && !lasts:
		tx.m.outages[share] = Outage{Reason: volumes.Plainly(reason), Since: time.Now()}
	case !isOffline && lasts:
		outage.Until = time.Now()
		tx.m.outages[share] = outage
	}
}

// SetSilent takes the top of a volume for offline. If it has never been seen, it gets an entry
// that the first answer will fill in.
func (tx *Tx) SetSilent(top string) {
	folderPath, name := walker.Split(top)
	id, folder := tx.Find(top), tx.Find(folderPath)
	if id == 0 && tx.Kind(folder) == query.Folder && !tx.IsSkipped(folder, name) {
		id = tx.insert(folder, top, tree.Entry{Kind: query.Folder, Flags: tree.MountRoot})
	}
	if tx.Kind(id) == query.Folder {
		tx.SetUnlisted(id, volumes.ErrSilent)
	}
}

// Forget drops the entries of a share that is offline.
func (tx *Tx) Forget(share tree.ID) {
	tx.m.observers.lapseSights(nil, tx.PathOf(share), true)
	for _, child := range slices.Collect(tx.Children(share)) {
		tx.remove(child, tx.PathOf(child))
	}
	tx.SetUnlisted(share, nil)
}

// IsSkipped reports whether the rules are known to leave out a name in a folder.
func (v *View) IsSkipped(folder tree.ID, name string) bool { return v.m.skipped[folder][name] }

func (tx *Tx) setSkipped(folder tree.ID, name string, skipped bool) {
	names := tx.m.skipped[folder]
	if names[name] == skipped {
		return
	}
	tx.edit()
	if names == nil {
		names = map[string]bool{}
	}
	if skipped {
		names[name] = true
	} else {
		delete(names, name)
	}
	tx.SetSkipped(folder, names)
}

// SetSkipped records the names in a folder that the rules leave out. Only their number is stored.
func (tx *Tx) SetSkipped(folder tree.ID, names map[string]bool) {
	e := tx.Get(folder)
	if int(e.Skipped) == len(names) && maps.Equal(names, tx.m.skipped[folder]) {
		return
	}
	tx.edit()
	tx.m.skipped[folder] = names
	if len(names) == 0 {
		delete(tx.m.skipped, folder)
	}
	e.Skipped = uint32(len(names))
	tx.set(folder, e)
}

// Skipped yields the live folders in which the rules leave something out, with the names of that
// if this process has listed them.
func (v *View) Skipped() iter.Seq2[tree.ID, iter.Seq[string]] {
	return func(yield func(tree.ID, iter.Seq[string]) bool) {
		for folder, names := range v.m.skipped {
			if v.Live(folder) && !yield(folder, maps.Keys(names)) {
				return
			}
		}
	}
}
