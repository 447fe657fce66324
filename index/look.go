package index

import (
	"context"
	"time"

	"dowsefs/index/internal/tree"
	"dowsefs/query"
	"dowsefs/walker"
)

// Apply looks at paths that were changed through the mount. When it returns their
// names are searchable, and later searches wait for their content.
func (ix *Index) Apply(changes []walker.Change) {
	ticket, done := ix.work.takeTicket()
	defer done()
	p := &pass{Index: ix, cause: cause{lane: urgent, ticket: ticket, spare: newSpare()}}
	scanning, cancel := context.WithTimeout(ix.ctx, scanPatience)
	defer cancel()
	written := map[uint64]bool{} // by inode
	for _, c := range changes {
		p.locked(func() { p.apply(c) })
		if c.Subtree {
			p.toScan = append(p.toScan, c.Path)
		}
		if c.Inode != 0 {
			written[c.Inode] = written[c.Inode] || c.Written
		}
		p.scanNow(scanning)
	}
	for inode, isWritten := range written {
		p.locked(func() { p.lookAtLinks(inode, isWritten) })
	}
	p.scanNow(scanning)
}

// pass is a run of looks with one cause. Its methods need the writer lock.
type pass struct {
	*Index
	cause cause
	// listing is set when the pass applies a scan's listing.
	listing bool
	// unhurried is set if no change waits for that scan, which may then trust its listing.
	unhurried bool
	// watched is set when it applies the watcher's news.
	watched bool
	// amongLinks is set while it looks at the other names of a file.
	amongLinks bool
	// absent has the shares that it has found offline.
	absent []tree.ID
	// reading is the file whose reader runs the pass, and needs no other.
	reading tree.ID
	// toScan collects the folders whose entries the tree does not know.
	toScan []string
	// queued has the files that this pass has queued by name.
	queued map[tree.ID]bool
	// unlinked has the inodes that have lost a name and may have others.
	unlinked map[uint64]bool
}

// locked runs looks under the writer lock, unless the index has stopped or may
// not write.
func (p *pass) locked(looks func()) {
	const catalogSlack = 8192
	if !p.hasRoom() || p.catalog.Await(catalogSlack) != nil {
		return
	}
	p.writer.Lock()
	defer p.writer.Unlock()
	if p.ctx.Err() != nil {
		return
	}
	looks()
	for inode := range p.unlinked {
		p.lookAtLinks(inode, false)
	}
	clear(p.unlinked)
}

// noteUnlinked has the other names of a moved or removed entry looked at. No event
// names them, and the entry's own may come when the tree is past it.
func (p *pass) noteUnlinked(id tree.ID) {
	e := p.tree.Get(id)
	if e.Kind == query.Folder || !p.watched && !p.listing {
		return
	}
	if p.unlinked == nil {
		p.unlinked = map[uint64]bool{}
	}
	p.unlinked[e.Inode] = true
}

func (p *pass) apply(c walker.Change) {
	p.toScan = append(p.toScan, p.source.Affected(c.Path)...)
	if c.From == "" {
		p.look(c)
		return
	}
	p.toScan = append(p.toScan, p.source.Affected(c.From)...)
	was := p.tree.Find(c.From)
	if id := p.look(c); id != 0 && id != was && !p.watched && p.tree.Kind(id) == query.Folder {
		// The tree never had the folder at its last name, so it missed what was
		// done in there.
		p.toScan = append(p.toScan, c.Path)
	}
	p.look(walker.Change{Path: c.From})
}

// look makes the tree agree with the disk about one path, and returns its entry.
func (p *pass) look(c walker.Change) tree.ID {
	defer func() { p.lastLook = time.Now() }()
	if c.Path == "" {
		if top := p.source.Look(""); top.Err != nil {
			p.setUnlisted(tree.Root, top.Err)
		} else if !p.findsAbsent(tree.Root, "", top.Stat) {
			p.compareFolder(tree.Root, "", top.Stat)
		}
		return tree.Root
	}
	folderPath, name := walker.Split(c.Path)
	folder, seen := p.tree.Find(folderPath), p.source.Look(c.Path)
	if !p.sawFolder(folder, seen) {
		if folder = p.look(walker.Change{Path: folderPath}); folder == 0 || p.tree.Kind(folder) != query.Folder {
			return 0
		}
		if seen = p.source.Look(c.Path); !p.sawFolder(folder, seen) {
			p.doubt(folder, folderPath, seen.FolderErr)
			return p.tree.Child(folder, name)
		}
	}
	p.refresh(folder, seen.Folder, false)
	id := p.tree.Child(folder, name)
	p.setSkipped(folder, name, seen.Skipped != "" && !walker.Gone(seen.Err))
	switch {
	case seen.Skipped == "" && seen.Err != nil && id != 0 && p.isShare(id):
		p.setUnlisted(id, seen.Err) // a drive's mountpoint is often removed with it
		return id
	case seen.Skipped != "" || walker.Gone(seen.Err):
		if id != 0 {
			p.remove(id, c.Path)
		}
		return 0
	case seen.Err != nil:
		p.doubt(folder, folderPath, seen.Err)
		return id
	}
	return p.compare(folder, c, seen.Entry)
}

// sawFolder reports whether a sighting was made in the folder that the tree has.
// Only then does it prove that a name is there, or is not.
func (p *pass) sawFolder(folder tree.ID, seen walker.Sighting) bool {
	return folder != 0 && seen.FolderErr == nil && sameObject(p.tree.Get(folder), seen.Folder)
}

// doubt keeps the entries of a folder that could not be asked about one of them.
func (p *pass) doubt(folder tree.ID, path string, err error) {
	switch {
	case p.isOffline(folder):
	case err == nil || walker.Gone(err):
		p.work.requestScan(path) // it changed between two looks
	case !p.findsShareGone(path):
		p.setUnlisted(folder, err)
	}
}

// lookAtLinks looks at every name of an inode.
func (p *pass) lookAtLinks(inode uint64, written bool) {
	var paths []string
	for id := range p.tree.WithInode(inode) {
		if p.tree.Live(id) && !p.queued[id] {
			paths = append(paths, p.tree.Path(tree.Root, id))
		}
	}
	for _, path := range paths {
		p.look(walker.Change{Path: path, Written: written})
	}
	// A buried name, even one that was just found gone, may yet turn up moved.
	for id := range p.tree.WithInode(inode) {
		if e := p.tree.Get(id); !p.tree.Live(id) && written && e.Kind == query.File {
			e.Flags |= tree.Unread
			p.change(func() { p.tree.Set(id, e) })
		}
	}
}

func (p *pass) queueRead(id tree.ID) {
	if id == p.reading {
		return
	}
	if p.listing {
		p.work.queueRead(id, p.cause.incidental(true))
		return
	}
	if p.queued == nil {
		p.queued = map[tree.ID]bool{}
	}
	if p.queued[id] = true; p.watched && p.work.isResting(id) {
		p.work.queueRead(id, cause{lane: recheck, stale: true})
		return
	}
	p.work.queueRead(id, p.cause.incidental(p.watched))
}
