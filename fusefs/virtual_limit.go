package fusefs

import (
	"cmp"
	"slices"
)

// mostVirtuals bounds the virtual nodes that no program holds. Unless it is short of memory,
// the kernel keeps each one that was ever looked up, with the names of all hits below it.
const mostVirtuals = 10_000

// touch notes a use of a node, and so of the folders above it. It needs mu.
func (l *searchLayer) touch(v *virtual) {
	l.uses++
	for ; v != nil; v = v.parent {
		v.lastUse, v.dropped = l.uses, false
	}
}

// limitVirtuals is called for each new node. Whenever half of the bound is new, it has the
// kernel drop all but that many. It needs mu.
func (l *searchLayer) limitVirtuals() {
	l.made++
	if l.made%(mostVirtuals/2) != 0 {
		return
	}
	var kept []*virtual
	for _, v := range l.virtuals {
		if !v.dropped {
			kept = append(kept, v)
		}
	}
	slices.SortFunc(kept, func(a, b *virtual) int { return cmp.Compare(b.worth(), a.worth()) })
	surplus := kept[min(mostVirtuals/2, len(kept)):]
	for _, v := range surplus {
		v.dropped = true
	}
	go func() {
		for _, v := range surplus {
			l.server.EntryNotify(v.parentID, v.name)
		}
	}()
}

// worth puts folders above all else, since one may be a program's working folder.
func (v *virtual) worth() uint64 {
	if _, isFolder := v.shape.(folderShape); isFolder {
		return v.lastUse
	}
	return 0
}
