package model

import (
	"hash/fnv"
	"io"
	"iter"

	"github.com/bits-and-blooms/bitset"

	"dowsefs/index/internal/catalog"
	"dowsefs/index/internal/extract"
	"dowsefs/index/internal/folder"
	"dowsefs/index/internal/tree"
	"dowsefs/query"
)

// View is the entries, held still for one goroutine. Its holder must not wait for anything.
type View struct {
	*tree.Reader
	m *Model
	// arrived has the entries that were added or moved during a pause. Their ids may have been others'.
	arrived bitset.BitSet
}

// View returns a view, which the caller closes.
func (m *Model) View() *View {
	m.mu.RLock()
	return &View{Reader: &m.tree.Reader, m: m}
}

// Close lets updates go on.
func (v *View) Close() { v.m.mu.RUnlock() }

// Read returns what a function makes of a view.
func Read[T any](m *Model, read func(*View) T) T {
	v := m.View()
	defer v.Close()
	return read(v)
}

// IsWanted reports whether an update waits for the view.
func (v *View) IsWanted() bool { return v.m.isWanted.Load() }

// Pause lets updates in while it runs a function. See [View.Outlasted].
func (v *View) Pause(meanwhile func()) {
	v.m.observers.setPaused(v, true)
	v.m.mu.RUnlock()
	meanwhile()
	v.m.mu.RLock()
	v.m.observers.setPaused(v, false)
}

// Outlasted reports whether an id from before a pause is still that of the same live entry, under
// the same name.
func (v *View) Outlasted(id tree.ID) bool { return v.Live(id) && !v.arrived.Test(uint(id)) }

// TakeArrivals returns the entries that were added or moved during the pauses so far.
func (v *View) TakeArrivals() *bitset.BitSet {
	arrived := v.arrived
	v.arrived = bitset.BitSet{}
	return &arrived
}

// Settings returns those in force.
func (v *View) Settings() folder.Settings { return v.m.settings }

// PathOf returns the path of a live entry in the source.
func (v *View) PathOf(id tree.ID) string { return v.Path(tree.Root, id) }

// IsStarting reports whether the index has yet to be compared with the whole source.
func (v *View) IsStarting() bool { return v.Flags(tree.Root)&tree.Unread != 0 }

// Details returns the note of an entry.
func (v *View) Details(id tree.ID) tree.Note { return v.Note(v.NoteOf(id)) }

// Problem says why an entry's content or listing is missing, or returns "".
func (v *View) Problem(id tree.ID) string {
	note := v.Details(id)
	if v.Kind(id) == query.Folder {
		return note.Problem
	}
	problem := extract.Problem(v.Name(id), note.MIME, note.Method, note.Problem)
	if problem == "" && note.Scans.Pages > 0 {
		return extract.ScanProblem(note.MIME, note.Scans, v.m.languages != "")
	}
	return problem
}

// IsTroubled reports whether an entry has a problem.
func (v *View) IsTroubled(id tree.ID) bool { return v.m.troubled.Test(uint(id)) }

// Troubled yields the live entries that have a problem.
func (v *View) Troubled() iter.Seq[tree.ID] {
	return func(yield func(tree.ID) bool) {
		for i := range v.m.troubled.EachSet() {
			if v.Live(tree.ID(i)) && !yield(tree.ID(i)) {
				return
			}
		}
	}
}

// IsEmpty holds for no folder that may have something in it which the index lacks.
func (v *View) IsEmpty(id tree.ID) bool {
	switch v.Kind(id) {
	case query.File:
		return v.Size(id) == 0
	case query.Folder:
		return !v.HasChildren(id) && v.Get(id).Skipped == 0 && !v.m.unlisted[id]
	}
	return false
}

// HashedDoc returns the document of a file, if it can be trusted to be its content.
func (v *View) HashedDoc(id tree.ID) uint32 {
	if v.Flags(id)&tree.Failed != 0 {
		return 0
	}
	return v.Doc(id)
}

// Object returns a digest that is equal for all the names of one file, whether they are hard
// links, other spellings, or lie in two mounts of one folder.
func (v *View) Object(id tree.ID) uint64 {
	const prime = 0x100000001b3
	e := v.Get(id)
	if e.Inode == 0 {
		place := fnv.New64a()
		_, _ = io.WriteString(place, v.m.Locate(v.PathOf(id)))
		return (place.Sum64()*prime+uint64(e.Modified))*prime + uint64(e.Changed)
	}
	top := id
	for top > tree.Root && !v.isTop(top) {
		top = v.Parent(top)
	}
	return (e.Inode*prime+uint64(e.Modified))*prime + (uint64(e.Born)<<32 | uint64(v.Get(top).Changed))
}

func (v *View) stored(id tree.ID) catalog.Entry {
	e := v.Get(id)
	return catalog.Entry{Entry: e, Details: v.Note(e.Note), TagList: v.Tags(e.Tags)}
}
