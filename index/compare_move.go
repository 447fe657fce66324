package index

import (
	"cmp"
	"slices"

	"dowsefs/index/internal/tree"
	"dowsefs/query"
	"dowsefs/walker"
)

// movedTo returns the entry that has become this path: the same object, with its
// old name gone. Without the mount's word for it, a file must be unchanged too,
// or a reused inode number would pass for a move.
func (p *pass) movedTo(folder tree.ID, c walker.Change, st walker.Stat) tree.ID {
	const mostLinks = 16
	vouched := c.From != "" && c.Inode == st.Inode
	var candidates []tree.ID
	if vouched {
		candidates = append(candidates, p.tree.Find(c.From))
	}
	for id := range p.tree.WithInode(st.Inode) {
		if candidates = append(candidates, id); len(candidates) > mostLinks {
			break
		}
	}
	i := slices.IndexFunc(candidates, func(id tree.ID) bool {
		if id == 0 || !sameObject(p.tree.Get(id), st) || p.tree.Holds(id, folder) || p.isOffline(id) {
			return false
		}
		if !vouched && !st.IsFolder() && !sameContent(p.tree.Get(id), st) {
			return false
		}
		return !p.tree.Live(id) || p.hasLeft(id)
	})
	if i < 0 {
		return 0
	}
	return candidates[i]
}

// hasLeft reports whether an entry is no longer at its path.
func (p *pass) hasLeft(id tree.ID) bool {
	seen := p.source.Look(p.tree.Path(tree.Root, id))
	if seen.FolderErr != nil {
		return walker.Gone(seen.FolderErr)
	}
	return walker.Gone(seen.Err) || seen.Err == nil && !sameObject(p.tree.Get(id), seen.Stat)
}

func (p *pass) move(id, folder tree.ID, c walker.Change, st walker.Stat) {
	old, wasLive, from := p.tree.Get(id), p.tree.Live(id), p.tree.Path(tree.Root, id)
	e := stamped(old, st)
	if p.hasOtherLink(id, st) {
		p.noteUnlinked(id)
	}
	// With several names, the change time may have moved for a write through another.
	if e.Kind == query.File && (c.Written || !sameContent(old, st) || c.From == "" && p.hasOtherLink(id, st)) {
		e.Flags |= tree.Unread
	}
	if before := p.succeed(c.Path, e.Kind, id); before != nil && e.Kind == query.File {
		// Saving by rename: the id belongs to the document, not to the scratch file.
		if e.Serial = before.Serial; e.Doc == 0 {
			e.Doc, e.Note = before.Doc, before.Note
		}
	}
	if e.Serial == 0 {
		e.Serial = p.catalog.Serials.Next()
	}
	if e.Kind == query.File {
		p.revise(c.Path, &e)
	}
	_, name := walker.Split(c.Path)
	p.change(func() {
		p.tree.Move(id, folder, name)
		p.tree.Set(id, e)
	})
	if e.Kind == query.Folder && c.From == "" {
		p.work.noteBehind(c) // no event names this place, and programs may be at work in there
	}
	if e.Kind == query.Folder && p.readsByPlace() {
		p.moveModes(cmp.Or(p.limbo.pathOf(id, wasLive), from), c.Path)
		defer p.reviseBelow(id)
	}
	if !wasLive {
		p.revive(id, c.Path)
		return
	}
	p.catalog.Move(from, c.Path, p.stored(id), e.Kind == query.Folder)
	switch {
	case e.Kind == query.Folder && (p.source.Moved(from, c.Path) || c.From != from):
		p.toScan = append(p.toScan, c.Path)
	case e.Kind == query.Folder:
		p.work.requestScan(c.Path) // one under way may have lost track of it
	case e.Flags&tree.Unread != 0:
		p.queueRead(id)
	}
	p.limbo.noteBackup(id, from, c.Path)
}

// revive stores a buried subtree again. Changes to it were missed meanwhile.
func (p *pass) revive(top tree.ID, path string) {
	for id := range p.tree.Walk(top) {
		p.catalog.Put(walker.Join(path, p.tree.Path(top, id)), p.stored(id))
		if p.tree.Flags(id)&tree.Unread != 0 {
			p.work.queueRead(id, p.cause.incidental(id != top))
		}
	}
	if p.tree.Kind(top) == query.Folder {
		p.toScan = append(p.toScan, path)
	}
}
