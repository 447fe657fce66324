package model

import (
	"dowsefs/index/internal/tree"
	"dowsefs/query"
	"dowsefs/walker"
)

// Stamped returns an entry with the metadata that a look at its name has shown.
func Stamped(e tree.Entry, st walker.Stat) tree.Entry {
	e.Kind, e.Inode, e.Born, e.Modified, e.Owner = kindOf(st), st.Inode, digest(st.Born), st.Modified, st.UID
	if e.Kind != query.Folder {
		e.Size = st.Size
	}
	switch {
	case !st.IsTop:
		e.Changed = digest(st.Changed)
	case st.Volume != 0 || e.Flags&tree.Top == 0:
		e.Changed = st.Volume
	}
	e.Flags &^= tree.MountRoot | tree.Top
	if st.MountRoot {
		e.Flags |= tree.MountRoot
	}
	if st.IsTop {
		e.Flags |= tree.Top
	}
	return e
}

func kindOf(st walker.Stat) query.Kind {
	switch {
	case st.IsFile():
		return query.File
	case st.IsFolder():
		return query.Folder
	case st.IsLink():
		return query.Link
	}
	return query.Special
}

func digest(nanoseconds int64) uint32 {
	const golden = 0x9e3779b97f4a7c15
	return uint32(uint64(nanoseconds) * golden >> 32)
}

// SameObject leaves out the device, whose number may change at each boot. A file is taken for the
// same unless something tells against it. A folder is not, since its entries are at stake.
func SameObject(e tree.Entry, st walker.Stat) bool {
	born := digest(st.Born)
	switch {
	case e.Kind != kindOf(st):
		return false
	case e.Kind != query.Folder:
		return agree(e.Inode, st.Inode) && agree(e.Born, born)
	case e.Flags&tree.Top != 0 && !agree(e.Changed, st.Volume):
		return false // a snapshot repeats the numbers and the birth times
	}
	return e.Inode == st.Inode && (e.Born == born || born == 0 && st.Inode != 0)
}

// agree takes 0 for unknown.
func agree[N uint32 | uint64](a, b N) bool { return a == b || a == 0 || b == 0 }

// IsUnseen reports whether a folder has an entry that no look has filled in.
func IsUnseen(e tree.Entry) bool { return e.Inode == 0 && e.Born == 0 && e.Changed == 0 }

// SameContent leaves out the change time, which a rename moves.
func SameContent(e tree.Entry, st walker.Stat) bool {
	return e.Size == st.Size && e.Modified == st.Modified
}

// Unchanged reports whether an entry has all that the disk shows.
func Unchanged(e tree.Entry, st walker.Stat) bool { return Stamped(e, st) == e }

// MayBeRewritten reports whether the disk shows anything that a write to a file would leave.
func MayBeRewritten(e tree.Entry, st walker.Stat) bool {
	return !SameContent(e, st) || !agree(e.Changed, digest(st.Changed))
}
