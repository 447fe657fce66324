package folders

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"

	"dowsefs/query"
	"dowsefs/walker"
)

const (
	// nameTime is how long a name stays with its path after it was last listed.
	nameTime = 5 * time.Minute
	// reuseTime is how long an answer serves lookups while the index stands still.
	// Rights and the clock can change it all the same.
	reuseTime = time.Second
)

// result is what one user was shown of one query.
type result struct {
	key resultKey
	// work is nil in a result that nobody can work in.
	work  workWatcher
	begun time.Time
	// editing keeps the changes to it in turn, as the kernel does for one folder. It comes before mu.
	editing sync.Mutex
	// used is guarded by the mutex of results.
	used time.Time
	// nameBytes estimates the memory of the names, and searches counts those under way.
	nameBytes, searches atomic.Int64

	// mu guards the rest, and is held neither through a search nor through a call to the source.
	mu sync.Mutex
	// names maps each path that was shown below the result folder to a hit.
	names map[string]binding
	// byPath is the reverse of names, but keeps those that are gone. It is nil until an edit asks.
	byPath map[string][]string
	// made has the files that were made in it, by their paths below the result folder.
	made       map[string]madeFile
	lastLookup lookup
	// latest is nil before the first answer, and after a change.
	latest     *listing
	gapsListed time.Time
	// running is the last search that was begun, until it ends.
	running *search
}

type binding struct {
	path string
	// part is set if the name stands for a part of the file.
	part   *query.Part
	id     uint64
	listed time.Time
	// position is its place in its folder in that listing.
	position int32
	kind     query.Kind
	// isGiven is set for a name that the user has given to the file.
	isGiven bool
	// aside is not nil if the file has left this name by a rename in the result.
	aside *aside
}

// listing is the answer of one search. It does not change once it is filled.
type listing struct {
	conditions
	// folders has the entries, by the folder that they are shown in.
	folders map[string][]listed
	// gaps is the text of @incomplete.txt, if there is one.
	gaps     string
	searched time.Time
}

type listed struct {
	name  string
	kind  query.Kind
	inode uint64
}

// conditions are what the answer to a query depends on.
type conditions struct {
	generation uint64
	// groups are the caller's: a user's processes may differ in them.
	groups []uint32
}

func (c conditions) equal(other conditions) bool {
	return c.generation == other.generation && slices.Equal(c.groups, other.groups)
}

// current returns the last listing if a search would still give it, or else nil.
func (r *result) current(now conditions) *listing {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.latest == nil || !r.latest.equal(now) || time.Since(r.latest.searched) >= reuseTime {
		return nil
	}
	return r.latest
}

// path returns what a name stands for, if it was listed lately or its file is in work.
func (r *result) path(shown string) (string, bool) {
	b, found := r.bound(shown)
	return b.path, found
}

func (r *result) bound(shown string) (_ binding, found bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	b, found := r.names[shown]
	if found && b.hasLapsed() {
		r.forgetLapsed()
		b, found = r.names[shown]
	}
	return b, found
}

func (b binding) hasLapsed() bool { return time.Since(b.listed) >= nameTime }

// forgetLapsed gives the names of files that are in work another term. It needs mu.
func (r *result) forgetLapsed() {
	inWork := sync.OnceValue(r.inWork)
	for shown, b := range r.names {
		switch {
		case !b.hasLapsed():
		case inWork()[b.path]:
			b.listed = time.Now()
			r.names[shown] = b
		default:
			delete(r.names, shown)
		}
	}
}

// position returns the place of a name among the entries of its folder, which are nil unless the
// last listing has the name.
func (r *result) position(shown string) (int, []listed) {
	r.mu.Lock()
	defer r.mu.Unlock()
	b := r.names[shown]
	if r.latest == nil || !b.listed.Equal(r.latest.searched) {
		return 0, nil
	}
	folder, _ := walker.Split(shown)
	return int(b.position), r.latest.folders[folder]
}

// listGaps returns the entry of @incomplete.txt, if a listing has one.
func (r *result) listGaps(of *listing) []fuse.DirEntry {
	if of.gaps == "" {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.gapsListed = time.Now()
	return []fuse.DirEntry{{Name: incompleteFile, Mode: syscall.S_IFREG}}
}

// gaps returns the last text of @incomplete.txt. If that was just listed, the stat that
// follows must not run a search, which might take it away.
func (r *result) gaps() (text string, justListed bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.latest == nil || r.latest.gaps == "" {
		return "", false
	}
	return r.latest.gaps, time.Since(r.gapsListed) < reuseTime
}

// size estimates the bytes that a result takes.
func (r *result) size() int {
	const overhead = 1000
	return overhead + int(r.nameBytes.Load())
}

// layout puts hits into a result's new listing. It is called under the result's mutex.
type layout func(r *result, hits []query.Hit)

// take makes an answer the latest listing.
func (r *result) take(answer query.Result, under conditions, arrange layout) *listing {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := time.Now()
	r.latest = &listing{conditions: under, folders: map[string][]listed{}, searched: now}
	if len(answer.Gaps) > 0 {
		r.latest.gaps = "Hits may be missing here, or out of date.\n" + strings.Join(answer.Gaps, "\n") + "\n"
	}
	if r.names == nil {
		r.names = make(map[string]binding, len(answer.Hits))
	}
	r.forgetLapsed()
	arrange(r, r.withoutMade(answer.Hits))
	r.byPath = nil
	r.measure()
	return r.latest
}

// measure needs mu.
func (r *result) measure() {
	const overhead = 220
	bytes := 2*overhead*len(r.made) + overhead/2*len(r.byPath)
	for shown, b := range r.names {
		bytes += overhead + len(shown) + len(b.path)
		if b.part != nil {
			bytes += overhead/2 + len(b.part.Path)
		}
	}
	r.nameBytes.Store(int64(bytes))
}

// showFlat is the layout with all hits in one folder.
func (r *result) showFlat(hits []query.Hit) {
	given := map[string]string{}
	for shown, b := range r.names {
		if b.isGiven {
			given[b.path] = shown
		}
	}
	for i, name := range nameHits(hits, r.mayTake) {
		r.show(cmp.Or(given[hits[i].Path], name), hits[i])
	}
}

// showTree is the layout with each hit at its own path.
func (r *result) showTree(hits []query.Hit) {
	for _, hit := range hits {
		r.showWithFolders(hit)
	}
}

// mayTake keeps a name from opening another file than it did. The same file may
// take its name along when it moves.
func (r *result) mayTake(name string, hit query.Hit) bool {
	b, taken := r.names[name]
	_, isMade := r.made[name]
	return !isMade && (!taken || (b.path == hit.Path || b.id == hit.ID && b.aside == nil) && isSamePart(b.part, hit.Part))
}

// isSamePart lets a member keep its name through a change. Many messages have one subject, so of a
// message, and of what is in one, only the bytes tell.
func isSamePart(a, b *query.Part) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Path == b.Path && (a.CRC == b.CRC || !a.InMessage)
}

func (r *result) show(shown string, hit query.Hit) {
	folder, name := walker.Split(shown)
	position := int32(len(r.latest.folders[folder]))
	b := r.names[shown]
	b.path, b.id, b.kind, b.listed, b.position = hit.Path, hit.ID, hit.Kind, r.latest.searched, position
	b.part = hit.Part
	r.names[shown] = b
	r.latest.folders[folder] = append(r.latest.folders[folder], listed{name: name, kind: hit.Kind, inode: hit.Inode})
}

func (r *result) showWithFolders(hit query.Hit) {
	for hit.Path != "" {
		shown := hit.Path
		if below, ok := walker.Below(incompleteFile, shown); ok {
			shown = walker.Join(nameInRound(query.Hit{Path: incompleteFile}, 2), below)
		}
		if r.names[shown].listed.Equal(r.latest.searched) {
			return // and so are the folders above it
		}
		r.show(shown, hit)
		folder, _ := walker.Split(hit.Path)
		hit = query.Hit{Path: folder, Kind: query.Folder}
	}
}
