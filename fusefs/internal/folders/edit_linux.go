package folders

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"dowsefs/fusefs/internal/calls"
	"dowsefs/fusefs/internal/mirror"
	"dowsefs/fusefs/internal/sibling"
	"dowsefs/query"
	"dowsefs/walker"
)

// edit is one call that works in a folder of a result. It finds the real names that the call means,
// and has the mirror do it there as the caller. docs/search-folders.md has the rules.
//
// All of them serve one promise: what a hit holds is never lost, unless a regular file that was made
// in the result has taken its place. So a hit is never removed or replaced by another, and takes no
// name under which it could be removed or replaced later.
type edit struct {
	visit
	folder *virtual
	// below is the folder's path in the result.
	below string
	// hasTurn is set if it holds the result's editing, as all but lookups and listings do.
	hasTurn bool
}

func (f resultFolder) editBy(l *searchLayer, v *virtual, who fuse.Caller) edit {
	return edit{visit: f.visit(l, v, who), folder: v, below: f.below}
}

// edit runs a change in the result folder of a request.
func (l *searchLayer) edit(in *fuse.InHeader, change func(edit) error) fuse.Status {
	v := l.virtual(in.NodeId)
	e := v.shape.(resultFolder).editBy(l, v, in.Caller)
	e.editing.Lock()
	defer e.editing.Unlock()
	e.hasTurn = true
	return l.changedVirtual(change(e))
}

func (e edit) shown(name string) string { return walker.Join(e.below, name) }

func (e edit) process() calls.Process { return calls.ProcessOf(e.who) }

// used returns the paths of the files that the caller's process has open or has just closed, the
// likeliest to be saved first.
func (e edit) used() []string {
	caller := e.process()
	isCallers := func(use fileUse) bool { return use.process == caller && use.uid == e.who.Uid }
	return e.layer.pathsOf(e.layer.openFiles.where(isCallers), e.scope)
}

// hitsAmong returns those of some paths that are hits in this folder, in their order.
func (e edit) hitsAmong(paths ...string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !e.isHit(path) })
}

func (e edit) isHit(path string) bool { return e.hasFile(e.below, path) }

// kin finds the hit that a name is built on: that with the longest name, and then one that is in use.
func (e edit) kin(name string) (_ kin, found bool) {
	hits := e.documentsOf(e.below, name)
	if len(hits) == 0 {
		return kin{}, false
	}
	inUse := append(e.used(), e.layer.inUse(e.key.scope, e.who.Uid, time.Time{})...)
	rank := func(hit namedHit) uint { return uint(slices.Index(inUse, hit.path)) } // the highest if it is not there
	return kinOf(name, slices.MinFunc(hits, func(a, b namedHit) int {
		return cmp.Or(
			cmp.Compare(sibling.Overlap(name, b.name), sibling.Overlap(name, a.name)),
			cmp.Compare(rank(a), rank(b)),
			cmp.Compare(len(a.name), len(b.name)),
			strings.Compare(a.name, b.name),
		)
	}))
}

// isOldBackup reports whether a name is that of a backup which the next may replace. One that is a hit
// itself is not, nor one whose hit is missing: that may be the hit, renamed aside in another result.
func (e edit) isOldBackup(k kin) bool {
	if k.role != sibling.Backup || e.isHit(k.path) && e.exists(k.path) {
		return false
	}
	_, err := e.fileAt(k.hit)
	return err == nil
}

// isReachable reports whether a name that the result does not list stands for the real one.
func (e edit) isReachable(k kin) bool { return k.role == sibling.Lock || e.isOldBackup(k) }

// mayMake reports whether a file of this name would have a hit.
func (e edit) mayMake(name string) bool {
	_, isBuiltOn := e.kin(name)
	return isBuiltOn || slices.ContainsFunc(e.used(), e.isHit)
}

// lookUp answers for the names that programs try while they save. A search for each would make the
// save wait for the index, and the saving of all hits take time with their square. It settles nothing
// about other names.
func (e edit) lookUp(name string, out *fuse.EntryOut) (isSettled bool, _ error) {
	if made, isMade := e.madeFile(name); isMade {
		return true, e.offerReal(made.path, out)
	}
	b, isBound := e.bound(e.shown(name))
	isOfASave := b.aside.isFresh() || sibling.RoleOf(name) != sibling.Other || sibling.IsTemporary(name)
	if !isOfASave || isBound && e.exists(b.path) {
		return false, nil
	}
	k, _ := e.kin(name)
	if e.isReachable(k) && !e.source.IsPlanted(k.path) {
		return true, e.offerReal(k.path, out)
	}
	return b.aside.isFresh() || e.mayMake(name), unix.ENOENT
}

// offerReal answers with the very entry at a path, also for a symlink or one that the caller may not read.
func (e edit) offerReal(path string, out *fuse.EntryOut) error {
	return hideRefusal(e.source.LookUp(path, out))
}

// exists is true also if the source fails to say.
func (e edit) exists(path string) bool {
	return !walker.Gone(e.source.LookAt(path, func(*mirror.Entry) error { return nil }))
}

// fileAt gives EROFS for all but a regular file.
func (e edit) fileAt(path string) (file mirror.InodeKey, err error) {
	err = e.source.LookAt(path, func(entry *mirror.Entry) error {
		if entry.Kind() != unix.S_IFREG {
			return unix.EROFS
		}
		file = entry.Key()
		return nil
	})
	return file, err
}

// listedHit returns the hit that a name stands for, if its file is there.
func (e edit) listedHit(name string) (_ binding, found bool) {
	b, isBound := e.bound(e.shown(name))
	return b, isBound && e.exists(b.path)
}

// vacancy returns the hit whose place a file of this name would fill: one that was just renamed aside,
// or one of some paths that has been removed.
func (e edit) vacancy(name string, own []string) (_ binding, found bool) {
	b, isBound := e.bound(e.shown(name))
	isAwaited := isBound && b.kind == query.File && (b.aside.isFresh() || slices.Contains(own, b.path))
	return b, isAwaited && !e.exists(b.path)
}

// madeFile returns the one that a name stands for. It forgets one that is no longer in its place.
func (e edit) madeFile(name string) (_ madeFile, found bool) {
	made, found := e.madeAs(e.shown(name))
	if !found {
		return madeFile{}, false
	}
	err := e.source.LookAt(made.path, func(entry *mirror.Entry) error {
		if !entry.Is(made.node) {
			return unix.ENOENT
		}
		return nil
	})
	switch {
	case !walker.Gone(err):
		return made, true
	case e.hasTurn:
		e.layer.forgetMade(e.result, e.shown(name), made)
	default:
		e.layer.forgetUnlessEdited(e.result, e.shown(name), made)
	}
	return madeFile{}, false
}

// listMade returns the made files in this folder, by their names. It waits for no share that hangs.
func (e edit) listMade() map[string]*mirror.Node {
	nodes := map[string]*mirror.Node{}
	for shown, made := range e.allMade() {
		folder, name := walker.Split(shown)
		isThere := folder == e.below
		if isThere && e.source.Answers(made.path) {
			_, isThere = e.madeFile(name)
		}
		if isThere {
			nodes[name] = made.node
		}
	}
	return nodes
}

// unlink removes a made file for its maker, and a hit's lock for anybody.
func (e edit) unlink(name string) error {
	made, isMade := e.madeFile(name)
	if isMade && !e.mayRemove(name, made) {
		return unix.EROFS
	}
	if isMade {
		return e.removeMade(name, made)
	}
	k, isKin := e.kin(name)
	listed, isListed := e.listedHit(name)
	if !isKin || isListed && listed.path != k.path || !e.isDisposable(k) {
		return unix.EROFS
	}
	return e.source.Remove(k.path)
}

func (e edit) mayRemove(name string, made madeFile) bool {
	if made.maker == e.process() {
		return true
	}
	k, isKin := e.kin(name)
	return isKin && k.path == made.path && e.isDisposable(k)
}

// isDisposable reports whether the caller may remove a hit's sibling, whoever has made it.
func (e edit) isDisposable(k kin) bool {
	return k.role == sibling.Lock || e.isOldBackup(k) && e.isSaving(k.hit)
}

// isSaving reports whether the caller is in the midst of writing a new state of a hit, in place or
// beside it. GIO removes the old backup then, where other programs rename the hit over it.
func (e edit) isSaving(hit string) bool {
	caller := e.process()
	writing := e.layer.openFiles.where(func(use fileUse) bool { return use.process == caller && use.isWriting() })
	if slices.Contains(e.layer.pathsOf(writing, e.scope), hit) {
		return true
	}
	for _, made := range e.allMade() {
		isDraft := made.maker == caller && made.hit == hit && roleOf(made.path) == sibling.Other
		if isDraft && e.layer.mirror.IsOpenForWriting(made.node) {
			return true
		}
	}
	return false
}

func (e edit) removeMade(name string, made madeFile) error {
	err := e.source.Remove(made.path)
	if err == nil {
		e.layer.forgetMade(e.result, e.shown(name), made)
	}
	return err
}
