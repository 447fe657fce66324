package reconcile

import (
	"time"

	"dowsefs/index/internal/model"
	"dowsefs/query"
	"dowsefs/walker"
)

// briefly is how long a pass waits for an answer from a volume other than its own.
const briefly = 100 * time.Millisecond

// linked is an inode that has changed. No event names its other hard links.
type linked struct {
	// seenAt is a name that needs no further look.
	seenAt  string
	written bool
}

func (p *pass) noteInode(inode uint64, seenAt string, written bool) {
	if p.inodes == nil || inode == 0 {
		return
	}
	if p.inodes[inode].written && !written {
		seenAt = p.inodes[inode].seenAt
	}
	p.inodes[inode] = linked{seenAt: seenAt, written: written || p.inodes[inode].written}
}

// noteLinks notes the inodes that a finding shows to have changed: one that has lost a name, one
// that was written to, and one that the tree has otherwise under another name.
func (p *pass) noteLinks(v *model.View, f model.Finding) {
	if f.Entry != 0 && !v.Live(f.Entry) {
		for id := range v.Walk(f.Entry) {
			if e := v.Get(id); e.Kind != query.Folder && hasLiveName(v, e.Inode) {
				p.noteInode(e.Inode, f.Path, f.Written)
			}
		}
	}
	isThere := f.Verdict != model.Removed && f.Verdict != model.Absent
	if isThere && !f.Seen.Stat.IsFolder() && (f.Written || hasOutdatedName(v, f.Seen.Stat)) {
		p.noteInode(f.Seen.Stat.Inode, f.Path, f.Written)
	}
}

func hasLiveName(v *model.View, inode uint64) bool {
	for id := range v.WithInode(inode) {
		if v.Live(id) {
			return true
		}
	}
	return false
}

// hasOutdatedName stops at the second current name: the look at that has seen to the rest.
func hasOutdatedName(v *model.View, st walker.Stat) bool {
	current := 0
	for id := range v.WithInode(st.Inode) {
		e := v.Get(id)
		if !v.Live(id) || !model.SameObject(e, st) {
			continue
		}
		if !model.Unchanged(e, st) {
			return true
		}
		current++
		if current == 2 {
			break
		}
	}
	return false
}

// lookAtLinks looks at every other name of the inodes that were noted. Those looks note no more.
func (p *pass) lookAtLinks() {
	inodes := p.inodes
	p.inodes = nil
	if len(inodes) == 0 {
		return
	}
	for _, c := range model.Read(p.model, func(v *model.View) []walker.Change { return otherNames(v, inodes) }) {
		p.lookOnItsVolume(c)
	}
	// A buried name, even one that was just found gone, may yet turn up moved.
	_ = p.model.Update(func(tx *model.Tx) {
		for inode, l := range inodes {
			if l.written {
				tx.NoteWrite(inode)
			}
		}
	})
}

func otherNames(v *model.View, inodes map[uint64]linked) (changes []walker.Change) {
	for inode, l := range inodes {
		for id := range v.WithInode(inode) {
			if !v.Live(id) {
				continue
			}
			if path := v.PathOf(id); path != l.seenAt {
				changes = append(changes, walker.Change{Path: path, Written: l.written})
			}
		}
	}
	return changes
}
