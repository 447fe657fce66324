package index

import (
	"time"

	"dowsefs/index/internal/tree"
	"dowsefs/query"
	"dowsefs/walker"
)

// stamped returns an entry with the metadata that the disk shows.
func stamped(e tree.Entry, st walker.Stat) tree.Entry {
	e.Kind, e.Inode, e.Born, e.Modified = kindOf(st), st.Inode, digest(st.Born), st.Modified
	if e.Owner = st.UID; e.Kind != query.Folder {
		e.Size, e.Changed = st.Size, digest(st.Changed)
	} else if st.Volume != 0 {
		e.Changed = st.Volume
	}
	if e.Flags &^= tree.MountRoot; st.MountRoot {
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

// sameObject leaves out the device, whose number may change at each boot.
func sameObject(e tree.Entry, st walker.Stat) bool {
	return e.Inode == st.Inode && e.Born == digest(st.Born) && e.Kind == kindOf(st)
}

// sameContent leaves out the change time, which a rename moves.
func sameContent(e tree.Entry, st walker.Stat) bool {
	return e.Size == st.Size && e.Modified == st.Modified
}

func unchanged(e tree.Entry, st walker.Stat) bool { return stamped(e, st) == e }

// Two writes within one tick of a file system's clock leave the same times.
const (
	fineTick   = 25 * time.Millisecond // above a kernel's, Windows's and exFAT's
	coarseTick = 2 * time.Second       // FAT's, and above any of whole seconds
)

// unsettled returns how long after now a write could still leave a file's times
// as they are.
func unsettled(st walker.Stat, now time.Time) time.Duration {
	tick := fineTick
	if st.Changed%int64(time.Second) == 0 {
		tick = coarseTick
	}
	if age := now.Sub(time.Unix(0, st.Changed)); age.Abs() < tick {
		return tick - age
	}
	return 0
}
