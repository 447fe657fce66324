package folders

import (
	"errors"
	"maps"
	"slices"
	"syscall"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"

	"dowsefs/fusefs/internal/mirror"
	"dowsefs/query"
	"dowsefs/walker"
)

// resultFolder is the folder of a query or, in the tree view, one below it.
type resultFolder struct {
	text   string
	view   query.View
	timely bool
	below  string
	// tag, if not empty, keeps only the hits that have it. It is folded.
	tag string
	// explains is set if a search that fails gives a file with the reason, in place of an error.
	explains bool
	// isLoose is the default for a query without match=.
	isLoose bool
}

// shape returns that of the folder.
func (f resultFolder) shape() shape {
	if f.view == query.ViewParts {
		return partsResult{f}
	}
	return f
}

func (f resultFolder) attr(l *searchLayer, _ *virtual, who fuse.Caller) (fuse.Attr, error) {
	modified := l.lastChange()
	if now := time.Now().Truncate(time.Second); f.timely && now.After(modified) {
		modified = now
	}
	return madeUpAttr(folderMode, 0, modified, who), nil
}

func (f resultFolder) visit(l *searchLayer, v *virtual, who fuse.Caller) visit {
	key := resultKey{text: f.text, tag: f.tag, isLoose: f.isLoose}
	return l.visit(v, who, key, query.Request{Text: f.text, Loose: f.isLoose}, f.arrange)
}

func (f resultFolder) arrange(r *result, hits []query.Hit) {
	if f.tag != "" {
		isWanted := func(tag string) bool { return query.Fold(tag) == f.tag }
		hits = slices.DeleteFunc(hits, func(hit query.Hit) bool { return !slices.ContainsFunc(hit.Tags, isWanted) })
	}
	if f.view == query.ViewTree {
		r.showTree(hits)
	} else {
		r.showFlat(hits)
	}
}

func (f resultFolder) list(l *searchLayer, v *virtual, who fuse.Caller) (entries []fuse.DirEntry, _ error) {
	r := f.visit(l, v, who)
	found, err := f.listing(r)
	if _, isRefusal := explanation(f.text, err); isRefusal && f.explains {
		return entriesOf(syscall.S_IFREG, errorFile), nil
	}
	if err != nil {
		return nil, err
	}
	if f.below == "" {
		entries = r.listGaps(found)
	}
	made := f.editBy(l, v, who).listMade()
	for _, e := range found.folders[f.below] {
		if _, isMade := made[e.name]; isMade {
			continue // since the search
		}
		entry := fuse.DirEntry{Name: e.name, Mode: syscall.S_IFLNK}
		switch {
		case f.view == query.ViewLinks || e.kind == query.Link:
		case e.kind == query.Folder:
			entry.Mode = syscall.S_IFDIR
		case e.kind == query.File:
			entry.Mode = syscall.S_IFREG
		default:
			entry.Mode = 0
		}
		if isReal := entry.Mode == syscall.S_IFREG || entry.Mode == 0; isReal && e.inode != 0 {
			entry.Ino = v.scope.NumberOf(e.inode)
		}
		entries = append(entries, entry)
	}
	for _, name := range slices.Sorted(maps.Keys(made)) {
		entries = append(entries, fuse.DirEntry{Name: name, Mode: made[name].Kind(), Ino: made[name].Number()})
	}
	return entries, nil
}

// listing lets one search serve all the folders of a tree.
func (f resultFolder) listing(r visit) (*listing, error) {
	if f.below == "" {
		return r.search()
	}
	last := r.reusable()
	if last == nil || f.lostRights(r, last) {
		return r.search()
	}
	return last, nil
}

// lostRights reports whether a listing has an entry in this folder that the caller may no
// longer open, or that a hung share cannot vouch for. The index does not see a chmod behind
// the mount.
func (f resultFolder) lostRights(r visit, last *listing) bool {
	return !r.source.MayOpenAll(func(yield func(mirror.Hit) bool) {
		for _, e := range last.folders[f.below] {
			if !yield(r.hit(f.below, e)) {
				return
			}
		}
	})
}

// lookup tries the names that need no search first. So a save goes on while the index is down.
func (f resultFolder) lookup(l *searchLayer, v *virtual, who fuse.Caller, name string, out *fuse.EntryOut) error {
	e := f.editBy(l, v, who)
	if e.shown(name) == incompleteFile {
		return f.explain(e, name, out, e.offerGaps(v, out))
	}
	if isSettled, err := e.lookUp(name, out); isSettled {
		return err
	}
	return f.explain(e, name, out, f.lookUpHit(e.visit, v, name, out))
}

// explain turns the refusal of a search into the outcome of a lookup.
func (f resultFolder) explain(e edit, name string, out *fuse.EntryOut, outcome error) error {
	text, isRefusal := explanation(f.text, outcome)
	switch {
	case isRefusal && f.explains && name == errorFile:
		return e.layer.offerText(e.folder, name, text, e.who, out)
	case isRefusal && (f.explains || e.mayMake(name)):
		return syscall.ENOENT
	}
	return outcome
}

func (f resultFolder) lookUpHit(r visit, v *virtual, name string, out *fuse.EntryOut) error {
	l, who, shown := r.layer, r.who, walker.Join(f.below, name)
	path, err := r.resolve(shown, name)
	if err != nil {
		return err
	}
	r.noteLookup(shown, who)
	r.lookPast(v, shown)
	choose := func(entry *mirror.Entry) shape {
		switch {
		case f.view == query.ViewLinks || entry.Kind() == syscall.S_IFLNK:
			return linkTo(v, path, entry)
		case entry.Kind() != syscall.S_IFDIR:
			return nil
		case f.view == query.ViewTree:
			below := f
			below.below = shown
			return below
		}
		return hitFolder{top: path, path: path}
	}
	err = l.offerHit(v, name, path, who, out, choose)
	if !errors.Is(err, syscall.ENOENT) || isProbe(name) || f.view == query.ViewTree {
		return err
	}
	// The file may have moved, and taken its name along.
	if err := r.refresh(); err != nil {
		return err
	}
	movedTo, found := r.path(shown)
	if !found || movedTo == path {
		return syscall.ENOENT
	}
	return l.offerHit(v, name, movedTo, who, out, choose)
}

// prefetch leaves out empty if the hit is no longer a plain file, or lies on a share, which
// must not hold up a listing. It runs no search.
func (f resultFolder) prefetch(l *searchLayer, v *virtual, who fuse.Caller, name string, out *fuse.EntryOut) {
	path, found := f.visit(l, v, who).path(walker.Join(f.below, name))
	if !found || l.source(v, who).MayHang(path) {
		return
	}
	_ = l.withHit(v, path, who, func(entry *mirror.Entry) error {
		if entry.Kind() == syscall.S_IFREG {
			entry.OfferAs(v.id, name, out)
		}
		return nil
	})
}
