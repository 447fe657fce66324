package model

import (
	"dowsefs/index/internal/tree"
	"dowsefs/query"
	"dowsefs/walker"
)

// Stamped returns an entry with the metadata that the disk shows.
func Stamped(e tree.Entry, st walker.Stat) tree.Entry {
	e.Kind, e.Inode, e.Born, e.Modified, e.Owner = kindOf(st), st.Inode, digest(st.Born), st.Modified, st.UID
	if e.Kind != query.Folder {
		e.Size, e.Changed = st.Size, digest(st.Changed)
	} else if st.Volume != 0 {
		e.Changed = st.Volume
	}
	e.Flags &^= tree.MountRoot
	if st.MountRoot {
		e.Flags |= tree.MountRoot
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

// SameObject leaves out the device, whose number may change at each boot.
func SameObject(e tree.Entry, st walker.Stat) bool {
	return e.Inode == st.Inode && e.Born == digest(st.Born) && e.Kind == kindOf(st)
}

// SameContent leaves out the change time, which a rename moves.
func SameContent(e tree.Entry, st walker.Stat) bool {
	return e.Size == st.Size && e.Modified == st.Modified
}

// Unchanged reports whether an entry has all that the disk shows.
func Unchanged(e tree.Entry, st walker.Stat) bool { return Stamped(e, st) == e }
