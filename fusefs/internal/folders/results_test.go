package folders

import (
	"fmt"
	"runtime"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"dowsefs/fusefs/internal/mirror"
	"dowsefs/query"
)

// remember has a user list a query with so many hits.
func remember(rs *results, uid uint32, text string, count int) {
	hits := make([]query.Hit, count)
	for i := range hits {
		hits[i] = query.Hit{Path: fmt.Sprintf("some/folder/file-%d.txt", i), ID: uint64(i)}
	}
	listFlat(rs.use(resultKey{text: text, uid: uid}), hits...)
}

func isRemembered(rs *results, uid uint32, text string) bool {
	_, found := rs.use(resultKey{text: text, uid: uid}).path("file-0.txt")
	return found
}

func liveBytes() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestResultsStayWithinTheirBoundAndAreFreedWhenIdle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var rs results
		before := liveBytes()
		for i := range 6000 {
			remember(&rs, 0, fmt.Sprint("query ", i), 1+i%120)
			time.Sleep(10 * time.Millisecond)
		}
		time.Sleep(2 * sweepTime)
		if grown := liveBytes() - before; grown > resultsSize {
			t.Errorf("the results take %d bytes", grown)
		}
		if isRemembered(&rs, 0, "query 0") || !isRemembered(&rs, 0, "query 5000") {
			t.Error("it is not the longest unused that were forgotten")
		}
		time.Sleep(nameTime + 3*sweepTime)
		if left := liveBytes() - before; left > 100<<10 {
			t.Errorf("%d bytes are left", left)
		}
		runtime.KeepAlive(&rs)
	})
}

func TestOneUsersSearchesCostAnotherNoNames(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var rs results
		const modest, greedy = 1, 2
		remember(&rs, modest, "first", 10)
		for i := range 20 {
			remember(&rs, greedy, fmt.Sprint(i), 10_000)
			time.Sleep(time.Second)
		}
		if !isRemembered(&rs, modest, "first") || isRemembered(&rs, greedy, "0") {
			t.Error("the wrong user's names were forgotten")
		}
	})
}

func TestResultsPastTheBoundAreKeptOnlyWhileInUse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var rs results
		remember(&rs, 0, "left", 100_000)
		remember(&rs, 0, "right", 100_000)
		for range 10 {
			time.Sleep(sweepTime / 3)
			if !isRemembered(&rs, 0, "left") || !isRemembered(&rs, 0, "right") {
				t.Fatal("a result in use was forgotten")
			}
		}
		time.Sleep(sweepTime / 3)
		rs.use(resultKey{text: "right"})
		time.Sleep(3 * sweepTime)
		if isRemembered(&rs, 0, "left") || !isRemembered(&rs, 0, "right") {
			t.Error("only the last result fits, and should be left")
		}
	})
}

// openPaths is a [workWatcher] for which some files are open.
type openPaths struct{ paths atomic.Pointer[[]string] }

func (o *openPaths) inUse(mirror.InodeKey, uint32, time.Time) []string { return *o.paths.Load() }
func (o *openPaths) forgetGone(*result)                                {}

func TestNamesLastWhileTheirHitIsOpenOrHasAMadeFile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		open := &openPaths{}
		open.paths.Store(&[]string{"some/folder/file-0.txt"})
		rs := results{work: open}
		remember(&rs, 0, "query", 3)
		r, lock := rs.use(resultKey{text: "query"}), madeFile{node: &mirror.Node{}, hit: "some/folder/file-1.txt"}
		r.keepMade("lock", lock)
		remember(&rs, 0, "past the bound", 200_000)
		time.Sleep(24 * time.Hour)
		if rs.use(r.key) != r {
			t.Fatal("the result was forgotten")
		}
		wantNames(t, listFlat(r, query.Hit{Path: "other/file-0.txt", ID: 9}), "file-0 (other).txt")
		wantPath(t, r, "file-0.txt", "some/folder/file-0.txt")
		wantPath(t, r, "file-1.txt", "some/folder/file-1.txt")
		wantPath(t, r, "file-2.txt", "")

		open.paths.Store(new([]string))
		r.dropMade("lock", lock)
		time.Sleep(2 * nameTime)
		if !rs.isEmpty() {
			t.Error("a result outlasts the work in it")
		}
	})
}
