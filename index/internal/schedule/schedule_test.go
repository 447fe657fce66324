package schedule

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"dowsefs/index/internal/tree"
)

// bench is a schedule on the fake clock of a bubble. Its jobs last until the test finishes them.
type bench struct {
	*Schedule
	t *testing.T

	mu      sync.Mutex
	working []*work
}

type work struct {
	Job
	began time.Time
	end   chan struct{}
}

func onBench(t *testing.T, test func(*bench)) {
	synctest.Test(t, func(t *testing.T) {
		b := &bench{t: t, Schedule: New(Config{
			Now:       time.Now,
			AfterFunc: func(pause time.Duration, call func()) { time.AfterFunc(pause, call) },
			Go:        func(task func()) { go task() },
			VolumeOf:  topOf,
			Cores:     2,
		})}
		for _, kind := range []Kind{Scan, Read, Hash} {
			b.Attend(kind, b.work)
		}
		test(b)
	})
}

// topOf makes a volume of each folder at the top.
func topOf(path string) string {
	top, _, _ := strings.Cut(path, "/")
	return top
}

func (b *bench) work(job Job) {
	w := &work{Job: job, began: time.Now(), end: make(chan struct{})}
	b.mu.Lock()
	b.working = append(b.working, w)
	b.mu.Unlock()
	select {
	case <-w.end:
	case <-b.t.Context().Done():
	}
}

// jobs returns those under way once all has come to rest, in an order that a seed can repeat.
func (b *bench) jobs() []*work {
	synctest.Wait()
	b.mu.Lock()
	defer b.mu.Unlock()
	slices.SortStableFunc(b.working, func(x, y *work) int {
		return cmp.Or(cmp.Compare(x.Kind, y.Kind), cmp.Compare(x.Entry, y.Entry), cmp.Compare(x.Path, y.Path),
			cmp.Compare(x.Class, y.Class))
	})
	return slices.Clone(b.working)
}

func (b *bench) finish(w *work) {
	b.mu.Lock()
	b.working = slices.DeleteFunc(b.working, func(other *work) bool { return other == w })
	b.mu.Unlock()
	close(w.end)
	synctest.Wait()
}

// expect returns the jobs under way, which must be for these entries. A scan has entry 0.
func (b *bench) expect(want ...tree.ID) []*work {
	b.t.Helper()
	jobs := b.jobs()
	var got []tree.ID
	for _, job := range jobs {
		got = append(got, job.Entry)
	}
	if !slices.Equal(got, want) {
		b.t.Fatalf("the jobs under way are for %v, want %v", got, want)
	}
	return jobs
}

// wait begins a wait, and returns a function that tells whether that is over.
func (b *bench) wait(scope Scope) (isOver func() bool) {
	var over atomic.Bool
	mark := b.Mark(scope)
	go func() { over.Store(b.Wait(b.t.Context(), mark) == nil) }()
	synctest.Wait()
	return func() bool {
		synctest.Wait()
		return over.Load()
	}
}

func (b *bench) write(id tree.ID, path string) { b.Read(id, path, b.Cause(Urgent)) }

func writesIn(path string) Scope {
	return Scope{Kinds: []Kind{Look, Scan, Read}, Path: path, WritesOnly: true}
}

func TestWorkThatLackedRoomRunsOnceThereIsSome(t *testing.T) {
	onBench(t, func(b *bench) {
		b.LackRoom("full")
		b.write(1, "a/x")
		b.Read(2, "a/y", b.Cause(Backlog))
		b.expect()
		b.LackRoom("")
		scan := b.expect(0, 1, 2)[0]
		if scan.Kind != Scan || scan.Path != "" {
			b.t.Errorf("got %+v, want a scan of the whole source for the changes that were refused", scan.Details)
		}
	})
}

func TestASearchWaitsOnlyInItsScopeAndUntilFiveSecondsAfterTheWrite(t *testing.T) {
	onBench(t, func(b *bench) {
		b.write(1, "a/x/slow")
		b.Read(2, "a/y/old", b.Cause(Backlog))
		time.Sleep(2 * time.Second)
		if !b.wait(writesIn("a/y"))() {
			b.t.Error("a search waits for a write in another folder, or for the backlog")
		}
		isOver := b.wait(writesIn("a/x"))
		time.Sleep(3*time.Second - time.Nanosecond)
		if isOver() {
			b.t.Error("a search gave up early")
		}
		time.Sleep(time.Nanosecond)
		if !isOver() || !b.wait(writesIn("a/x"))() {
			b.t.Error("a search still waits 5 s after the write")
		}
		if !b.Pending(b.Mark(writesIn("a/x"))).Unread.Test(1) {
			b.t.Error("the file that was given up makes no gap")
		}
	})
}

func TestASearchWaitsForAWriteThatAMoveBringsIntoItsScope(t *testing.T) {
	onBench(t, func(b *bench) {
		b.write(1, "a/x/file")
		move := make(chan struct{})
		b.Look("a", b.Cause(Urgent), func() {
			<-move
			b.Moved("a/x", "a/y")
		})
		isOver := b.wait(writesIn("a/y"))
		close(move)
		if isOver() {
			b.t.Error("the search did not wait for the file")
		}
		b.finish(b.expect(1)[0])
		if !isOver() {
			b.t.Error("the search outlasts the reading")
		}
	})
}

func TestSlowFilesStepAsideForOtherWrites(t *testing.T) {
	onBench(t, func(b *bench) {
		b.write(1, "a/slow")
		b.write(2, "a/slower")
		b.write(3, "a/quick")
		b.expect(1, 2)
		time.Sleep(slowAfter)
		b.expect(1, 2, 3)
	})
}

func TestAGrowingFileRestsUnlessSomebodyWaits(t *testing.T) {
	const tenSecondsOfRest = 20 << 20
	onBench(t, func(b *bench) {
		grow := func() {
			job := b.expect(1)[0]
			job.Rest(tenSecondsOfRest)
			b.finish(job)
			b.write(1, "a/log")
		}
		b.write(1, "a/log")
		grow()
		time.Sleep(9 * time.Second)
		b.expect()
		time.Sleep(time.Second)
		grow()
		b.expect()
		b.wait(writesIn("a"))
		b.expect(1)
	})
}

func TestSearchesDoNotCutShortTheRestOfAFileThatChangesBehindTheMount(t *testing.T) {
	onBench(t, func(b *bench) {
		b.write(1, "a/log")
		job := b.expect(1)[0]
		job.Rest(20 << 20)
		b.finish(job)
		b.Read(1, "a/log", b.Watched())
		if !b.wait(writesIn(""))() {
			b.t.Error("a search waits for it")
		}
		b.expect()
		lagging := b.Pending(b.Mark(writesIn(""))).Lagging
		if !slices.Equal(lagging, []tree.ID{1}) {
			b.t.Errorf("the files that lag are %v", lagging)
		}
	})
}

func TestOnlyTheFirstFilesOfAFolderThatIsMovedInAreUrgent(t *testing.T) {
	const more = 10
	onBench(t, func(b *bench) {
		b.LackRoom("held for the count")
		cause := b.Cause(Urgent).Incidental()
		for id := range tree.ID(urgentFiles + more) {
			b.Read(1+id, "a/in/file", cause)
		}
		counts := b.counts[Read]
		if counts[Urgent] != urgentFiles || counts[Backlog] != more {
			b.t.Errorf("the classes have %v readings", counts)
		}
	})
}

func TestAWriteEndsTheHashingOfItsFileEvenInAPause(t *testing.T) {
	onBench(t, func(b *bench) {
		b.write(1, "a/video")
		reading := b.expect(1)[0]
		reading.HashLater("a/video", false, 0)
		b.finish(reading)
		hashing := b.expect(1)[0]
		b.Pause(true)
		ctx, cancel := context.WithTimeout(b.t.Context(), time.Minute)
		defer cancel()
		time.AfterFunc(time.Second, func() { b.write(1, "a/video") })
		if err := hashing.Proceed(ctx); !errors.Is(err, ErrSuperseded) {
			b.t.Errorf("the hashing got %v", err)
		}
	})
}

func TestSmallWritesDoNotWaitForLargeOnes(t *testing.T) {
	onBench(t, func(b *bench) {
		for id := range tree.ID(20) {
			b.Read(1+id, "a/large", b.Cause(Urgent).Sized(1<<30))
		}
		b.write(21, "a/small")
		b.expect(1, 2, 21)
	})
}

func TestNoTaskFollowsTheOneThatRanAtTheStop(t *testing.T) {
	onBench(t, func(b *bench) {
		stopped, repairs := make(chan struct{}), 0
		b.Stopped = stopped
		b.Attend(Repair, func(job Job) {
			if repairs++; repairs == 1 {
				close(stopped)
				b.Repair(job.Docs)
			}
		})
		b.Repair([]uint32{1})
		synctest.Wait()
		if repairs != 1 {
			t.Errorf("%d repairs ran, want 1", repairs)
		}
	})
}

func TestThereIsNoTimeLeftUntilItCanBeEstimated(t *testing.T) {
	for progress, want := range map[Progress]time.Duration{
		{Done: 1, Pending: 5000, Age: time.Second}:                0,
		{Done: 10, Pending: 20, Age: time.Minute, Scanning: true}: 0,
		{Done: 10, Pending: 20, Age: 10 * time.Second}:            20 * time.Second,
	} {
		if _, left := progress.Pace(); left != want {
			t.Errorf("%+v gives %v, want %v", progress, left, want)
		}
	}
}
