package folders

import (
	"maps"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"dowsefs/fusefs/internal/mirror"
)

const (
	// resultsSize bounds the bytes of the results that are not in use.
	resultsSize = 32 << 20
	// sweepTime is how often that is enforced, and how long a result counts as in use. Two that are
	// larger than the bound would otherwise push each other out, and be searched for each name.
	sweepTime = time.Second
)

type resultKey struct {
	scope     mirror.InodeKey
	text, tag string
	uid       uint32
	isLoose   bool
}

// results remembers what each user was shown of each query.
type results struct {
	// work may be nil.
	work workWatcher

	mu sync.Mutex
	// byKey is nil while there are none. Otherwise a sweep is due.
	byKey map[resultKey]*result
}

// use returns a result, which is empty if it was not remembered.
func (rs *results) use(key resultKey) *result {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if rs.byKey == nil {
		rs.byKey = map[resultKey]*result{}
		time.AfterFunc(sweepTime, rs.sweep)
	}
	r := rs.byKey[key]
	if r == nil {
		r = &result{key: key, work: rs.work, begun: time.Now()}
		rs.byKey[key] = r
	}
	r.used = time.Now()
	return r
}

// has reports whether a result is remembered.
func (rs *results) has(key resultKey) bool {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	return rs.byKey[key] != nil
}

func (rs *results) isEmpty() bool {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	return rs.byKey == nil
}

// forget leaves of a result only the work that goes on in it. It needs mu.
func (rs *results) forget(r *result) {
	if hasWork := r.shrink(); !hasWork {
		delete(rs.byKey, r.key)
	}
}

// sweep forgets the results whose names have lapsed. After the last, it hands the memory back
// to the system, which the runtime of an idle process would put off.
func (rs *results) sweep() {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	size, sizeOfUser := 0, map[uint32]int{}
	for key, r := range rs.byKey {
		if r.searches.Load() > 0 {
			r.used = time.Now()
		}
		if time.Since(r.used) >= nameTime+sweepTime {
			rs.forget(r)
			r.used = time.Now()
			if len(r.allMade()) > 0 {
				go rs.work.forgetGone(r)
			}
			continue
		}
		size += r.size()
		sizeOfUser[key.uid] += r.size()
	}
	if size > resultsSize {
		rs.trim(size, sizeOfUser)
	}
	if len(rs.byKey) > 0 {
		time.AfterFunc(sweepTime, rs.sweep)
		return
	}
	rs.byKey = nil
	go debug.FreeOSMemory()
}

// trim forgets the longest unused, but only of users who have more than an equal part, so that
// one's searches cost another no names. It needs mu.
func (rs *results) trim(size int, sizeOfUser map[uint32]int) {
	byUse := slices.SortedFunc(maps.Values(rs.byKey), func(a, b *result) int { return a.used.Compare(b.used) })
	for _, r := range byUse {
		if size <= resultsSize || time.Since(r.used) < sweepTime {
			return
		}
		if sizeOfUser[r.key.uid] > resultsSize/len(sizeOfUser) {
			size -= r.size()
			sizeOfUser[r.key.uid] -= r.size()
			rs.forget(r)
		}
	}
}
