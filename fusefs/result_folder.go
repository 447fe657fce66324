package fusefs

import (
	"errors"
	"slices"
	"syscall"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"

	"dowsefs/query"
	"dowsefs/walker"
)

const (
	// patience is how long a search waits for earlier writes.
	patience = 5 * time.Second
	// reuseTime is how long an answer serves lookups while the index stands still.
	// Rights and the clock can change it all the same.
	reuseTime = time.Second
)

// resultFolder is the folder of a query or, in the tree view, one below it.
type resultFolder struct {
	text   string
	view   query.View
	timely bool
	below  string
	// tag, if not empty, keeps only the hits that have it. It is folded.
	tag string
}

func (f resultFolder) attr(l *searchLayer, _ *virtual, who fuse.Caller) (fuse.Attr, error) {
	modified := l.lastChange()
	if now := time.Now().Truncate(time.Second); f.timely && now.After(modified) {
		modified = now
	}
	return madeUpAttr(folderMode, 0, modified, who), nil
}

func (f resultFolder) result(l *searchLayer, v *virtual, who fuse.Caller) *result {
	return l.results.lock(resultKey{scope: v.scope.key, text: f.text, tag: f.tag, uid: who.Uid})
}

func (f resultFolder) list(l *searchLayer, v *virtual, who fuse.Caller) ([]fuse.DirEntry, error) {
	r := f.result(l, v, who)
	defer l.results.unlock(r)
	if f.below == "" || !l.current(r, who) || f.lostRights(l, v, who, r) {
		if err := f.search(l, v, who, r); err != nil {
			return nil, err
		}
	}
	var entries []fuse.DirEntry
	if f.below == "" {
		entries = r.listGaps()
	}
	for _, e := range r.folders[f.below] {
		entry := fuse.DirEntry{Name: e.name, Mode: syscall.S_IFLNK}
		switch {
		case f.view == query.ViewLinks || e.kind == query.Link:
		case e.kind == query.Folder:
			entry.Mode = syscall.S_IFDIR
		case e.kind == query.File:
			entry.Mode, entry.Ino = syscall.S_IFREG, v.scope.volume.number(e.inode)
		default:
			entry.Mode, entry.Ino = 0, v.scope.volume.number(e.inode)
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

func (f resultFolder) search(l *searchLayer, v *virtual, who fuse.Caller, r *result) error {
	return l.search(v, who, r, query.Request{Text: f.text}, func(hits []query.Hit) {
		hits = slices.DeleteFunc(hits, func(hit query.Hit) bool {
			return f.tag != "" && !slices.ContainsFunc(hit.Tags, func(tag string) bool { return query.Fold(tag) == f.tag })
		})
		r.showHits(hits, f.view == query.ViewTree)
	})
}

// search empties a result's listing, and has show fill it from new hits.
func (l *searchLayer) search(v *virtual, who fuse.Caller, r *result, request query.Request, show func([]query.Hit)) (err error) {
	if request.Scope, err = l.pathOf(v.scope); err != nil {
		return err
	}
	generation := l.index.Generation()
	request.Caller, request.Patience = l.searcher(who), patience
	answer, err := l.index.Search(request)
	if err != nil {
		return l.refuse(who, request.Text, err)
	}
	r.begin(answer.Gaps, generation, request.Caller.Groups)
	show(answer.Hits)
	return nil
}

func (l *searchLayer) current(r *result, who fuse.Caller) bool {
	return r.current(l.index.Generation(), l.searcher(who).Groups)
}

// lostRights reports whether this folder's last listing has an entry that the caller
// may no longer open. The index does not see a chmod behind the mount.
func (f resultFolder) lostRights(l *searchLayer, v *virtual, who fuse.Caller, r *result) bool {
	scope, err := l.pathOf(v.scope)
	if err != nil {
		return true
	}
	may, done := l.rightsOf(who, scope)
	defer done()
	return slices.ContainsFunc(r.folders[f.below], func(e listed) bool {
		path, _ := r.path(walker.Join(f.below, e.name))
		return !may(path, e.kind == query.Folder)
	})
}

func (f resultFolder) lookup(l *searchLayer, v *virtual, who fuse.Caller, name string, out *fuse.EntryOut) error {
	shown := walker.Join(f.below, name)
	path, gaps, err := f.resolve(l, v, who, shown, isProbe(name))
	switch {
	case err != nil:
		return err
	case shown == incompleteFile:
		return l.offer(v, name, textFile{uid: who.Uid, gaps: gaps}, who, out)
	}
	choose := func(st *stat, _ int) shape {
		switch {
		case f.view == query.ViewLinks || st.kind() == syscall.S_IFLNK:
			return linkTo(v, path, st)
		case st.kind() != syscall.S_IFDIR:
			return nil
		case f.view == query.ViewTree:
			below := f
			below.below = shown
			return below
		}
		return hitFolder{top: path, path: path}
	}
	if err = l.offerHit(v, name, path, who, out, choose); !errors.Is(err, syscall.ENOENT) || isProbe(name) || f.view == query.ViewTree {
		return err
	}
	if path, err = f.follow(l, v, who, shown, path); err != nil {
		return err
	}
	return l.offerHit(v, name, path, who, out, choose)
}

// prefetch leaves out empty if the hit is no longer a plain file. It runs no search.
func (f resultFolder) prefetch(l *searchLayer, v *virtual, who fuse.Caller, name string, out *fuse.EntryOut) {
	if path, _, err := f.resolve(l, v, who, walker.Join(f.below, name), true); err == nil {
		_ = l.withHit(v, path, who, func(at place, folderFD int, st *stat) error {
			if st.kind() == syscall.S_IFREG {
				l.enterHit(v, name, at, folderFD, st, out)
			}
			return nil
		})
	}
}

// follow returns where the file of a listed name has moved to.
func (f resultFolder) follow(l *searchLayer, v *virtual, who fuse.Caller, shown, from string) (string, error) {
	r := f.result(l, v, who)
	defer l.results.unlock(r)
	if !l.current(r, who) {
		if err := f.search(l, v, who, r); err != nil {
			return "", err
		}
	}
	if path, found := r.path(shown); found && path != from {
		return path, nil
	}
	return "", syscall.ENOENT
}

func (f resultFolder) resolve(l *searchLayer, v *virtual, who fuse.Caller, shown string, probe bool) (path, gaps string, _ error) {
	r := f.result(l, v, who)
	defer l.results.unlock(r)
	return r.resolve(shown, func() error {
		if probe || l.current(r, who) {
			return nil
		}
		return f.search(l, v, who, r)
	})
}
