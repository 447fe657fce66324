package index

import (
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
