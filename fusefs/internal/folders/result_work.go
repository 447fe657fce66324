package folders

import (
	"maps"
	"slices"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"

	"dowsefs/fusefs/internal/calls"
	"dowsefs/fusefs/internal/mirror"
	"dowsefs/fusefs/internal/sibling"
	"dowsefs/query"
	"dowsefs/walker"
)

// This file has what a result remembers of the work in it. An [edit] decides what is done.

// madeFile is a file that a program has made in a result.
type madeFile struct {
	// node has a reference for as long as the file is remembered.
	node *mirror.Node
	// path is where the file is, and hit where the file is that it was made for. Both are below the scope.
	path, hit string
	maker     calls.Process
	// opened has the paths of the files that its maker had in use when it was made.
	opened []string
	// wasHit is set for a hit that was renamed aside, and whose place has been filled.
	wasHit bool
}

// aside is where a hit has gone from its name, and at whose hands.
type aside struct {
	shown string
	// backup is the file that had the name of its backup then, if any.
	file, backup mirror.InodeKey
	by           calls.Process
	at           time.Time
}

// isFresh reports whether a file that is made under the old name is taken for the hit's next state.
func (a *aside) isFresh() bool {
	const longestSave = 30 * time.Second
	return a != nil && time.Since(a.at) < longestSave
}

// workWatcher knows what programs do with the files of results.
type workWatcher interface {
	// inUse returns the paths below a scope of the files that a user has opened since some time, and
	// has open or has just closed.
	inUse(scope mirror.InodeKey, uid uint32, since time.Time) []string
	// forgetGone forgets the made files that no longer exist.
	forgetGone(*result)
}

// inWork returns the paths of the hits that are in use or have a made file, and of the folders above
// them, which a tree shows. It needs mu.
func (r *result) inWork() map[string]bool {
	var hits []string
	if r.work != nil {
		hits = r.work.inUse(r.key.scope, r.key.uid, r.begun)
	}
	for _, made := range r.made {
		hits = append(hits, made.hit)
	}
	paths := map[string]bool{}
	for _, path := range hits {
		for ; path != ""; path, _ = walker.Split(path) {
			paths[path] = true
		}
	}
	return paths
}

// shrink forgets all but the work that goes on, and reports whether there is any.
func (r *result) shrink() (hasWork bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	inWork, kept := r.inWork(), map[string]binding{}
	for shown, b := range r.names {
		if inWork[b.path] || b.aside.isFresh() {
			kept[shown] = b
		}
	}
	r.names, r.byPath, r.latest = kept, nil, nil
	r.measure()
	return len(kept)+len(r.made) > 0
}

func (r *result) hasWork() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	inWork := r.inWork()
	return slices.ContainsFunc(slices.Collect(maps.Values(r.names)), func(b binding) bool { return inWork[b.path] })
}

// withoutMade needs mu.
func (r *result) withoutMade(hits []query.Hit) []query.Hit {
	if len(r.made) == 0 {
		return hits
	}
	paths := make(map[string]bool, len(r.made))
	for _, made := range r.made {
		paths[made.path] = true
	}
	return slices.DeleteFunc(slices.Clone(hits), func(hit query.Hit) bool { return paths[hit.Path] })
}

func (r *result) madeAs(shown string) (_ madeFile, found bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	made, found := r.made[shown]
	return made, found
}

func (r *result) allMade() map[string]madeFile {
	r.mu.Lock()
	defer r.mu.Unlock()
	return maps.Clone(r.made)
}

// keepMade gives a name to a made file. It returns the node of the one that had the name, or nil.
func (r *result) keepMade(shown string, made madeFile) (displaced *mirror.Node) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.made == nil {
		r.made = map[string]madeFile{}
	}
	delete(r.names, shown)
	displaced = r.made[shown].node
	r.made[shown], r.latest = made, nil
	return displaced
}

// dropMade reports whether the name still stood for that file. It needs editing.
func (r *result) dropMade(shown string, made madeFile) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.made[shown].node != made.node || r.made[shown].path != made.path {
		return false
	}
	delete(r.made, shown)
	r.latest = nil
	return true
}

// bind gives a name to a hit, for a new term.
func (r *result) bind(shown string, b binding) {
	r.mu.Lock()
	defer r.mu.Unlock()
	b.listed = time.Now()
	r.names[shown], r.latest = b, nil
	if r.byPath != nil && !slices.Contains(r.byPath[b.path], shown) {
		r.byPath[b.path] = append(r.byPath[b.path], shown)
	}
}

// lookup is that of a hit that is a regular file.
type lookup struct {
	path string
	by   fuse.Caller
	at   time.Time
}

func (r *result) noteLookup(shown string, who fuse.Caller) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if b := r.names[shown]; b.kind == query.File {
		r.lastLookup = lookup{b.path, who, time.Now()}
	}
}

// lookedUpBy returns the path of the file that was looked up last, if a process has just done that, or "".
func (r *result) lookedUpBy(caller calls.Process) string {
	r.mu.Lock()
	last := r.lastLookup
	r.mu.Unlock()
	if time.Since(last.at) > justClosed || calls.ProcessOf(last.by) != caller {
		return ""
	}
	return last.path
}

// kin is a name that is built on that of a hit.
type kin struct {
	// hit is the path of that, and path the one that the name stands for beside it.
	hit, path string
	role      sibling.Role
}

func kinOf(name string, hit namedHit) (_ kin, isBuiltOn bool) {
	pattern, isBuiltOn := sibling.Match(name, hit.name)
	if !isBuiltOn {
		return kin{}, false
	}
	folder, realName := walker.Split(hit.path)
	return kin{hit: hit.path, path: walker.Join(folder, pattern.On(realName)), role: pattern.Role(realName)}, true
}
