package model

import (
	"dowsefs/index/internal/schedule"
	"dowsefs/index/internal/tree"
	"dowsefs/query"
	"dowsefs/walker"
)

// Verdict is what has become of a path.
type Verdict uint8

// The verdicts.
const (
	Same    Verdict = iota + 1 // its entry stays, though it may have changed
	Added                      // something else is there
	Moved                      // another entry has come there
	Removed                    // nothing is there that is to be indexed
	Absent                     // it is a share that is not there now
)

// Finding is the outcome of comparing one path on the disk with the tree.
type Finding struct {
	walker.Change
	Verdict Verdict
	Seen    walker.Entry
	// Folder holds the path. Entry is what the tree has there, and Origin what has moved there.
	Folder, Entry, Origin tree.ID
	// Absence says why a share counts as absent.
	Absence error
}

// Apply records a finding of a sight that stands, and returns the entry that is now at its path.
func (tx *Tx) Apply(s *Sight, f Finding, cause schedule.Cause) tree.ID {
	replaces := f.Verdict == Added || f.Verdict == Moved || f.Verdict == Removed
	tx.m.observers.lapseSights(s, f.Path, replaces || f.Verdict == Absent)
	if f.Folder != 0 {
		tx.setSkipped(f.Folder, f.Seen.Name, f.Seen.Skipped != "" && !walker.Gone(f.Seen.Err))
	}
	if replaces && f.Entry != 0 {
		if f.Verdict == Removed {
			tx.remove(f.Entry, f.Path)
		} else {
			tx.displace(f.Entry, f.Path)
		}
		cause = tx.m.schedule.Replacing(f.Entry, cause)
	}
	switch f.Verdict {
	case Same:
		tx.refresh(f, cause)
	case Absent:
		tx.SetUnlisted(f.Entry, f.Absence)
	case Added:
		return tx.add(f, cause)
	case Moved:
		tx.move(s, f, cause)
		return f.Origin
	case Removed:
		return 0
	}
	return f.Entry
}

func (tx *Tx) refresh(f Finding, cause schedule.Cause) {
	old := tx.Get(f.Entry)
	e := Stamped(old, f.Seen.Stat)
	differs := MayBeRewritten(old, f.Seen.Stat)
	if e.Flags&tree.Offline == 0 && tx.Tags(e.Tags) != f.Seen.Tags {
		e.Tags = tx.edit().TagsID(f.Seen.Tags)
	}
	// Most of the watcher's news is the echo of a write through the mount, so it is no gap.
	isEcho := !differs && cause.IsWatched()
	// A file that something else saw first may wait in a class that searches do not wait for.
	needsReading := f.Written || !isEcho && (differs || e.Flags&tree.Unread != 0)
	if !needsReading || e.Kind != query.File || tx.isShallow(f.Path) {
		tx.set(f.Entry, e)
		return
	}
	e.Flags |= tree.Unread
	tx.set(f.Entry, e)
	if isEcho {
		tx.m.schedule.Recheck(f.Entry, f.Path, cause)
	} else {
		tx.m.schedule.Read(f.Entry, f.Path, cause.Sized(e.Size))
	}
}

func (tx *Tx) add(f Finding, cause schedule.Cause) tree.ID {
	e := Stamped(tree.Entry{Tags: tx.edit().TagsID(f.Seen.Tags)}, f.Seen.Stat)
	// Until the file is read, its old content is a better answer than none.
	before := tx.inherit(f.Path, e.Kind, 0)
	e.Serial, e.Doc, e.Note = before.Serial, before.Doc, before.Note
	if e.Kind == query.File && !tx.isShallow(f.Path) {
		e.Flags |= tree.Unread
	}
	id := tx.insert(f.Folder, f.Path, e)
	tx.takeBackID(f.Path)
	if e.Flags&tree.Unread != 0 {
		tx.m.schedule.Read(id, f.Path, cause.Sized(e.Size))
	}
	return id
}

func (tx *Tx) insert(folder tree.ID, path string, e tree.Entry) tree.ID {
	if e.Serial == 0 {
		e.Serial = tx.m.catalog.Serials.Next()
	}
	_, name := walker.Split(path)
	id := tx.edit().Add(folder, name, e)
	tx.noteChange(id)
	tx.m.observers.noteArrival(id)
	tx.m.catalog.Put(path, tx.stored(id))
	return id
}

func (tx *Tx) move(s *Sight, f Finding, cause schedule.Cause) {
	id, from, wasLive := f.Origin, tx.LastPath(f.Origin), tx.Live(f.Origin)
	e := tx.movedEntry(f, from)
	tx.edit().Move(id, f.Folder, f.Seen.Name)
	tx.setInTree(id, e)
	tx.m.observers.noteArrival(id)
	if e.Kind == query.Folder {
		tx.moveModes(from, f.Path)
	}
	if wasLive {
		tx.m.observers.lapseSights(s, from, true)
		tx.m.catalog.Move(from, f.Path, tx.stored(id), e.Kind == query.Folder)
	} else {
		for below := range tx.Walk(id) {
			tx.m.catalog.Put(tx.PathOf(below), tx.stored(below))
		}
	}
	if e.Kind != query.Folder {
		tx.m.removed.noteBackup(id, from, f.Path)
		tx.takeBackID(f.Path)
		tx.QueueUnread(id, cause)
		return
	}
	if tx.m.options.DependOnPaths() || len(tx.m.settings.Deepened) > 0 {
		tx.reviseBelow(id, cause) // the place of a file decides how it is read
	}
	if wasLive {
		tx.m.schedule.Moved(from, f.Path)
	} else {
		tx.QueueUnread(id, cause.Incidental())
	}
}

func (tx *Tx) movedEntry(f Finding, from string) tree.Entry {
	old, st := tx.Get(f.Origin), f.Seen.Stat
	e := Stamped(old, st)
	e.Tags = tx.edit().TagsID(f.Seen.Tags)
	before := tx.inherit(f.Path, e.Kind, f.Origin)
	if e.Kind == query.File {
		// With several names, the change time may have moved for a write through another.
		if f.Written || !SameContent(old, st) || f.From == "" && tx.hasOtherName(f.Origin, st) {
			e.Flags |= tree.Unread
		}
		// Saving by rename: the id belongs to the document, not to the scratch file.
		isKeptBackup := f.Path == from+keptSuffix
		if before.Serial != 0 && !isKeptBackup {
			e.Serial = before.Serial
		}
		if before.Serial != 0 && e.Doc == 0 {
			e.Doc, e.Note = before.Doc, before.Note
		}
		e = tx.revised(f.Path, e)
	}
	if e.Serial == 0 {
		e.Serial = tx.m.catalog.Serials.Next()
	}
	return e
}

func (v *View) hasOtherName(id tree.ID, st walker.Stat) bool {
	for other := range v.WithInode(st.Inode) {
		if other != id && v.Live(other) && SameObject(v.Get(other), st) {
			return true
		}
	}
	return false
}
