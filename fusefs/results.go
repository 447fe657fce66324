package fusefs

import (
	"container/list"
	"runtime/debug"
	"sync"
	"time"
)

const (
	// resultsSize bounds the bytes of the results that are not in use.
	resultsSize = 32 << 20
	// inUseTime is how long after its last use a result counts as in use. Two that are larger
	// than the bound would otherwise push each other out, and be searched for each name.
	inUseTime = 2 * time.Second
)

type resultKey struct {
	scope     inodeKey
	text, tag string
	uid       uint32
}

// results remembers what each user was shown of each query. Its mutex guards all of it.
type results struct {
	mu    sync.Mutex
	byKey map[resultKey]*list.Element
	byUse list.List // of *keptResult, the longest unused first
	// size is that of all results, and sizeOf that of each user's.
	size   int
	sizeOf map[uint32]int
	expiry *time.Timer
}

type keptResult struct {
	result result
	key    resultKey
	size   int
	used   time.Time
}

func keptIn(e *list.Element) *keptResult {
	kept, _ := e.Value.(*keptResult)
	return kept
}

// use returns a result, which is empty if it was not remembered.
func (rs *results) use(key resultKey) *keptResult {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	e := rs.byKey[key]
	if e == nil {
		kept := &keptResult{key: key}
		rs.add(kept, kept.result.size())
		return kept
	}
	rs.byUse.MoveToBack(e)
	keptIn(e).used = time.Now()
	return keptIn(e)
}

// add needs mu.
func (rs *results) add(kept *keptResult, size int) {
	if rs.byKey == nil {
		rs.byKey, rs.sizeOf = map[resultKey]*list.Element{}, map[uint32]int{}
		rs.expiry = time.AfterFunc(nameTime, rs.expire)
	}
	rs.byKey[kept.key], kept.used = rs.byUse.PushBack(kept), time.Now()
	rs.resize(kept, size)
	rs.trim()
}

// update is for a result that has taken an answer. It may have been pushed out meanwhile.
func (rs *results) update(kept *keptResult) {
	size := kept.result.size()
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if e := rs.byKey[kept.key]; e != nil {
		rs.remove(e)
	}
	rs.add(kept, size)
}

// resize needs mu.
func (rs *results) resize(kept *keptResult, size int) {
	rs.size += size - kept.size
	rs.sizeOf[kept.key.uid] += size - kept.size
	kept.size = size
}

// remove needs mu.
func (rs *results) remove(e *list.Element) {
	kept := keptIn(e)
	rs.resize(kept, 0)
	if rs.sizeOf[kept.key.uid] == 0 {
		delete(rs.sizeOf, kept.key.uid)
	}
	delete(rs.byKey, kept.key)
	rs.byUse.Remove(e)
}

// trim takes only from users who have more than an equal part, so that one's searches cost
// another no names. It needs mu.
func (rs *results) trim() {
	for e := rs.byUse.Front(); e != nil && rs.size > resultsSize; {
		kept, next := keptIn(e), e.Next()
		if time.Since(kept.used) < inUseTime {
			rs.expiry.Reset(inUseTime)
			return
		}
		if rs.sizeOf[kept.key.uid] > resultsSize/len(rs.sizeOf) {
			rs.remove(e)
		}
		e = next
	}
}

// expire forgets the results whose names have all lapsed. After the last, it hands the memory
// back to the system, which the runtime of an idle process would put off.
func (rs *results) expire() {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	for rs.byUse.Len() > 0 {
		oldest := rs.byUse.Front()
		left := nameTime - time.Since(keptIn(oldest).used)
		if left > 0 {
			rs.expiry.Reset(left)
			rs.trim()
			return
		}
		rs.remove(oldest)
	}
	rs.byKey, rs.sizeOf = nil, nil // a map never shrinks
	go debug.FreeOSMemory()
}
