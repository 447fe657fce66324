package fusefs

import (
	"container/list"
	"maps"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"

	"dowsefs/query"
	"dowsefs/walker"
)

const (
	// nameTime is how long a name stays with its path after its last use.
	nameTime = 5 * time.Minute
	// mostNames bounds the memory of all results; the longest unused go first.
	mostNames    = 2_000_000
	resultWeight = 50
)

type resultKey struct {
	scope     inodeKey
	text, tag string
	uid       uint32
}

// results remembers what each user was shown of each query.
type results struct {
	mu     sync.Mutex
	byKey  map[resultKey]*list.Element
	byUse  list.List // of *result, the longest unused first
	weight int
	expiry *time.Timer
}

// result is guarded by its own mutex, which is held through a search.
type result struct {
	mu sync.Mutex
	// names maps each path that was shown below the result folder to a hit.
	names map[string]binding
	// folders has the last listing, by the folder that it is shown in.
	folders    map[string][]listed
	gaps       string
	gapsListed time.Time
	generation uint64
	searched   time.Time
	// groups are those of the last search: a user's processes may differ in them.
	groups []uint32

	// These are guarded by the mutex of results.
	key    resultKey
	weight int
	used   time.Time
}

type binding struct {
	path string
	id   uint64
	used time.Time
}

type listed struct {
	name  string
	kind  query.Kind
	inode uint64
}

func (rs *results) lock(key resultKey) *result {
	rs.mu.Lock()
	if rs.byKey == nil {
		rs.byKey, rs.expiry = map[resultKey]*list.Element{}, time.AfterFunc(nameTime, rs.expire)
	}
	if rs.byKey[key] == nil {
		rs.byKey[key] = rs.byUse.PushBack(&result{key: key, names: map[string]binding{}})
	}
	rs.byUse.MoveToBack(rs.byKey[key])
	r := resultIn(rs.byKey[key])
	r.used = time.Now()
	rs.mu.Unlock()
	r.mu.Lock()
	return r
}

func resultIn(e *list.Element) *result {
	r, _ := e.Value.(*result)
	return r
}

func (rs *results) unlock(r *result) {
	weight := resultWeight + len(r.names)
	r.mu.Unlock()
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if e := rs.byKey[r.key]; e != nil && resultIn(e) == r {
		rs.weight, r.weight = rs.weight+weight-r.weight, weight
	}
	rs.trim()
}

func (rs *results) expire() {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	rs.trim()
}

func (rs *results) trim() {
	for rs.byUse.Len() > 0 {
		oldest := resultIn(rs.byUse.Front())
		if left := nameTime - time.Since(oldest.used); left > 0 && (rs.weight <= mostNames || rs.byUse.Len() == 1) {
			rs.expiry.Reset(left)
			return
		}
		rs.byUse.Remove(rs.byUse.Front())
		delete(rs.byKey, oldest.key)
		rs.weight -= oldest.weight
	}
}

// current reports whether the last answer would still be given.
func (r *result) current(generation uint64, groups []uint32) bool {
	return r.generation == generation && time.Since(r.searched) < reuseTime && slices.Equal(r.groups, groups)
}

func (r *result) path(shown string) (string, bool) {
	b, ok := r.names[shown]
	return b.path, ok && time.Since(b.used) < nameTime
}

// resolve returns the path that a name stands for, or the text of the gaps. A name
// that was listed needs no search, which is why ls -l runs only one.
func (r *result) resolve(shown string, search func() error) (path, gaps string, _ error) {
	path, found := r.path(shown)
	if shown == incompleteFile {
		found = r.gaps != "" && time.Since(r.gapsListed) < reuseTime
	}
	if !found {
		if err := search(); err != nil {
			return "", "", err
		}
		path, found = r.path(shown)
	}
	if !found && (shown != incompleteFile || r.gaps == "") {
		return "", "", syscall.ENOENT
	}
	return path, r.gaps, nil
}

func (r *result) listGaps() []fuse.DirEntry {
	if r.gaps == "" {
		return nil
	}
	r.gapsListed = time.Now()
	return []fuse.DirEntry{{Name: incompleteFile, Mode: syscall.S_IFREG}}
}

func (r *result) begin(gaps []string, generation uint64, groups []uint32) {
	now := time.Now()
	r.generation, r.groups, r.searched, r.gaps, r.folders = generation, groups, now, "", map[string][]listed{}
	if len(gaps) > 0 {
		r.gaps = "Hits may be missing here, or out of date.\n" + strings.Join(gaps, "\n") + "\n"
	}
	maps.DeleteFunc(r.names, func(_ string, b binding) bool { return now.Sub(b.used) >= nameTime })
}

func (r *result) showHits(hits []query.Hit, asTree bool) {
	if asTree {
		for _, hit := range hits {
			r.plant(hit)
		}
		return
	}
	for i, name := range nameHits(hits, r.mayTake) {
		r.show(name, hits[i])
	}
}

// mayTake keeps a name from opening another file than it did. The same file may
// take its name along when it moves.
func (r *result) mayTake(name string, hit query.Hit) bool {
	b, taken := r.names[name]
	return !taken || b.path == hit.Path || b.id == hit.ID
}

func (r *result) show(shown string, hit query.Hit) {
	folder, name := walker.Split(shown)
	r.names[shown] = binding{path: hit.Path, id: hit.ID, used: r.searched}
	r.folders[folder] = append(r.folders[folder], listed{name: name, kind: hit.Kind, inode: hit.Inode})
}

// plant shows a hit, and the folders above it, at its own path.
func (r *result) plant(hit query.Hit) {
	for hit.Path != "" {
		shown := hit.Path
		if below, ok := walker.Below(incompleteFile, shown); ok {
			shown = walker.Join(nameInRound(query.Hit{Path: incompleteFile}, 2), below)
		}
		if r.names[shown].used.Equal(r.searched) {
			return
		}
		r.show(shown, hit)
		folder, _ := walker.Split(hit.Path)
		hit = query.Hit{Path: folder, Kind: query.Folder}
	}
}
