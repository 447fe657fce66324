package index

import (
	"cmp"
	"slices"

	"dowsefs/index/internal/catalog"
	"dowsefs/index/internal/tree"
	"dowsefs/query"
	"dowsefs/walker"
)

// compare records what is at a path in a known folder as unchanged, modified,
// moved or new.
func (p *pass) compare(folder tree.ID, c walker.Change, seen walker.Entry) tree.ID {
	id := p.compareStat(folder, c, seen.Stat)
	if p.tree.Live(id) && p.tree.Flags(id)&tree.Offline == 0 {
		p.setTags(id, seen.Tags)
	}
	return id
}

func (p *pass) compareStat(folder tree.ID, c walker.Change, st walker.Stat) tree.ID {
	if st.IsFile() {
		defer p.catchUpLinks(c.Path, st)
	}
	_, name := walker.Split(c.Path)
	id := p.tree.Child(folder, name)
	if id != 0 && p.findsAbsent(id, c.Path, st) {
		return id
	}
	if id != 0 && sameObject(p.tree.Get(id), st) {
		p.refresh(id, st, c.Written)
		return id
	}
	moved := p.movedTo(folder, c, st)
	if id != 0 && moved == 0 && st.IsFolder() && p.tree.Kind(id) == query.Folder {
		p.compareFolder(id, c.Path, st)
		return id
	}
	if id != 0 {
		p.remove(id, c.Path)
	}
	if moved != 0 {
		p.move(moved, folder, c, st)
		return moved
	}
	return p.add(folder, c.Path, st)
}

// catchUpLinks looks at the other names of a file that the tree has as it was
// before. One that is current has done so already.
func (p *pass) catchUpLinks(path string, st walker.Stat) {
	if p.amongLinks {
		return
	}
	var outdated []string
	for id := range p.tree.WithInode(st.Inode) {
		if !p.tree.Live(id) || !sameObject(p.tree.Get(id), st) {
			continue
		}
		if !unchanged(p.tree.Get(id), st) {
			outdated = append(outdated, p.tree.Path(tree.Root, id))
		} else if id != p.tree.Find(path) {
			break
		}
	}
	p.amongLinks = true
	for _, other := range outdated {
		p.look(walker.Change{Path: other})
	}
	p.amongLinks = false
}

func (p *pass) hasOtherLink(id tree.ID, st walker.Stat) bool {
	for other := range p.tree.WithInode(st.Inode) {
		if other != id && p.tree.Live(other) && sameObject(p.tree.Get(other), st) {
			return true
		}
	}
	return false
}

// compareFolder keeps the entries of a folder whose inode is another now: some
// file systems make up new numbers at each mount. A scan sorts them out.
func (p *pass) compareFolder(id tree.ID, path string, st walker.Stat) {
	if !sameObject(p.tree.Get(id), st) {
		p.toScan = append(p.toScan, path)
	}
	p.refresh(id, st, false)
}

func (p *pass) refresh(id tree.ID, st walker.Stat, written bool) {
	old := p.tree.Get(id)
	e := stamped(old, st)
	switch {
	case e.Kind != query.File || p.isShallow(id):
	case e == old && p.watched:
		// Most such news is the echo of a write through the mount, so it is no gap.
		if written {
			e.Flags |= tree.Unread
			defer p.work.queueRead(id, cause{lane: recheck})
		}
	// A file that something else saw first may wait in a lane that searches ignore.
	case written || e != old || e.Flags&tree.Unread != 0:
		e.Flags |= tree.Unread
		defer p.queueRead(id)
	}
	p.set(id, e)
}

func (p *pass) add(folder tree.ID, path string, st walker.Stat) (id tree.ID) {
	e := p.newEntry(path, st)
	_, name := walker.Split(path)
	p.change(func() { id = p.tree.Add(folder, name, e) })
	p.added(id, path, e)
	return id
}

func (p *pass) newEntry(path string, st walker.Stat) tree.Entry {
	e := stamped(tree.Entry{}, st)
	if before := p.succeed(path, e.Kind, 0); before != nil {
		// Until the file is read, its old content is a better answer than none.
		e.Serial, e.Doc, e.Note = before.Serial, before.Doc, before.Note
	} else {
		e.Serial = p.catalog.Serials.Next()
	}
	if e.Kind == query.File && p.modeAt(path) != Shallow {
		e.Flags |= tree.Unread
	}
	return e
}

func (p *pass) added(id tree.ID, path string, e tree.Entry) {
	p.catalog.Put(path, catalog.Entry{Entry: e, Details: p.tree.Note(e.Note)})
	switch {
	case e.Flags&tree.Unread != 0:
		p.queueRead(id)
	case e.Kind == query.Folder:
		p.toScan = append(p.toScan, path)
	}
}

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

// change alters the tree, out of sight of searches.
func (ix *Index) change(alter func()) {
	ix.mu.Lock()
	alter()
	ix.mu.Unlock()
	ix.work.bump()
}

// set replaces a live entry, in the tree and in the catalog.
func (ix *Index) set(id tree.ID, e tree.Entry) {
	old := ix.tree.Get(id)
	if e == old {
		return
	}
	ix.contents.orphans = ix.contents.orphans || old.Doc != 0 && old.Doc != e.Doc
	ix.change(func() { ix.tree.Set(id, e) })
	ix.catalog.Put(ix.tree.Path(tree.Root, id), ix.stored(id))
}

func (ix *Index) stored(id tree.ID) catalog.Entry {
	e := ix.tree.Get(id)
	return catalog.Entry{Entry: e, Details: ix.tree.Note(e.Note), TagList: ix.tree.Tags(e.Tags)}
}
