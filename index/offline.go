package index

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"
	"syscall"

	"dowsefs/index/internal/tree"
	"dowsefs/query"
	"dowsefs/walker"
)

// A share is the top of the source, or a folder in it that a file system was
// mounted on. One that is offline keeps its entries as they were.

var (
	errUnmounted = errors.New("its file system is not mounted")
	errReplaced  = errors.New("another file system is mounted there")
	errEmptied   = errors.New("an empty folder is in its place")
)

func (ix *Index) isShare(id tree.ID) bool {
	return (id == tree.Root || ix.tree.Flags(id)&tree.MountRoot != 0 && ix.tree.Kind(id) == query.Folder) && ix.tree.HasChildren(id)
}

// absence tells whether what is at the path of a share is something else.
func (ix *Index) absence(id tree.ID, path string, st walker.Stat) error {
	e := ix.tree.Get(id)
	otherVolume := e.Changed != 0 && st.Volume != 0 && e.Changed != st.Volume
	switch {
	case !ix.isShare(id) || e.Inode == 0 || sameObject(e, st) && !otherVolume:
		return nil
	case e.Flags&tree.MountRoot != 0 && !st.MountRoot:
		return errUnmounted
	case otherVolume:
		return errReplaced
	case ix.source.IsEmpty(path):
		return errEmptied
	}
	return nil
}

// findsAbsent reports whether the share that was at a path is not there now.
func (p *pass) findsAbsent(id tree.ID, path string, st walker.Stat) bool {
	err := p.absence(id, path, st)
	if err != nil {
		p.setUnlisted(id, err)
	} else if p.tree.Flags(id)&tree.Offline != 0 {
		p.toScan = append(p.toScan, path) // a listing will tell whether it is back
	}
	return err != nil
}

// findsShareGone asks the share that a folder is in whether it still answers, so
// that a lost one is a single problem, not one in each of its folders.
func (p *pass) findsShareGone(path string) bool {
	id := p.tree.Find(path)
	for id != 0 && id != tree.Root && !p.isShare(id) {
		id = p.tree.Parent(id)
	}
	if id != 0 && !p.isOffline(id) {
		if err := p.source.Ping(p.tree.Path(tree.Root, id)); err != nil && !walker.Gone(err) {
			p.setUnlisted(id, err)
		}
	}
	return p.isOffline(id)
}

// isOffline reports whether an entry is, or lies in, a share that is offline.
func (ix *Index) isOffline(id tree.ID) bool {
	for ; id != 0 && len(ix.unlisted) > 0; id = ix.tree.Parent(id) {
		if ix.tree.Flags(id)&tree.Offline != 0 {
			return true
		}
	}
	return false
}

// setUnlisted records why a folder could not be listed, or with nil that it could.
func (p *pass) setUnlisted(folder tree.ID, err error) {
	e := p.tree.Get(folder)
	wasOffline := e.Flags&tree.Offline != 0
	var note tree.Note
	switch e.Flags &^= tree.Offline; {
	case err == nil && !p.unlisted[folder]:
		return
	case err == nil:
	case p.isShare(folder) && !errors.Is(err, fs.ErrPermission):
		e.Flags |= tree.Offline
		note.Problem = "it is offline (" + plainly(err) + "), so what was known of it is kept; if that is gone for good, run dowsefs forget on it"
		p.absent = append(p.absent, folder)
	default:
		note.Problem = "it could not be listed (" + plainly(err) + "), so what was known of it is kept; mend that and run dowsefs wait --rescan"
	}
	p.mu.Lock()
	if e.Note, p.unlisted[folder] = p.tree.NoteID(note), true; err == nil {
		delete(p.unlisted, folder)
	}
	p.mu.Unlock()
	p.set(folder, e)
	if wasOffline && err == nil && !p.options.Passive {
		p.queueUnread(folder)
		p.work.oweScan(p.tree.Path(tree.Root, folder))
	}
}

// checkShares tells an index that does not scan which shares are there now.
func (ix *Index) checkShares() {
	p := &pass{Index: ix}
	p.locked(func() {
		for id := range p.tree.Walk(tree.Root) {
			if !p.isShare(id) || p.isOffline(p.tree.Parent(id)) {
				continue
			}
			path := p.tree.Path(tree.Root, id)
			seen := p.source.Look(path)
			err := cmp.Or(seen.FolderErr, seen.Err)
			if err == nil {
				err = p.absence(id, path, seen.Stat)
			}
			if err != nil && !errors.Is(err, fs.ErrPermission) || err == nil && p.tree.Flags(id)&tree.Offline != 0 {
				p.setUnlisted(id, err)
			}
		}
	})
}

// plainly leaves any path out, so that entries can share the note.
func plainly(err error) string {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno.Error()
	}
	return err.Error()
}

// queueUnread takes up the reading that was held.
func (ix *Index) queueUnread(top tree.ID) {
	for id := range ix.tree.Walk(top) {
		if e := ix.tree.Get(id); e.Kind == query.File && e.Flags&tree.Unread != 0 {
			ix.work.queueRead(id, cause{lane: bulk})
		}
	}
}

// Forget drops the entries of the shares at or below a path that are offline.
// Whatever is there now takes their place.
func (ix *Index) Forget(path string) error {
	p := &pass{Index: ix, cause: cause{lane: bulk}}
	err := errors.New("nothing is offline there; dowsefs status names what is")
	p.locked(func() {
		p.look(walker.Change{Path: path})
		top := p.tree.Find(path)
		for id := range p.unlisted {
			if top == 0 || !p.tree.Live(id) || p.tree.Flags(id)&tree.Offline == 0 || !p.tree.Holds(top, id) {
				continue
			}
			share := p.tree.Path(tree.Root, id)
			for _, child := range slices.Collect(p.tree.Children(id)) {
				p.remove(child, walker.Join(share, string(p.tree.Name(child))))
			}
			p.setUnlisted(id, nil)
			p.look(walker.Change{Path: share})
			err = nil
		}
	})
	return err
}

// acceptSource takes whatever the source is now for the one that was indexed.
func (ix *Index) acceptSource() {
	p := &pass{Index: ix}
	p.setUnlisted(tree.Root, nil)
	root := ix.tree.Get(tree.Root)
	root.Inode = 0
	ix.set(tree.Root, root)
}
