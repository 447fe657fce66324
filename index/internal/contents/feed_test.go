package contents

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"dowsefs/index/internal/schedule"
)

func TestABatchEndsOnceItHasWhatAWriteWaitsFor(t *testing.T) {
	b := newBench(t)
	for i := range 3 {
		b.admit(fmt.Sprint("backlog ", i))
	}
	awaited := b.admit(strings.Repeat("long ", freshWeight/4))
	b.Expedite(awaited, func() {})

	rows, _, err := b.fill(b.bleve.Load().NewBatch(t.Context()))
	b.must(err)
	if len(rows) != 1 || rows[0].Doc != awaited {
		t.Errorf("the batch has %d rows, want the awaited one alone", len(rows))
	}
}

func liveHeap() uint64 {
	var memory runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&memory)
	return memory.HeapAlloc
}

func TestAFeederWithoutRowsGivesUpItsBatchDuringABacklog(t *testing.T) {
	b := newBench(t)
	before := liveHeap()
	defer b.schedule.Claim(schedule.Startup)()
	for doc := range 300 {
		var text strings.Builder
		for word := range 3000 {
			fmt.Fprintf(&text, "w%dx%d ", doc, word)
		}
		b.admit(text.String())
	}
	b.feedAll()

	const spare = 25 << 20
	for deadline := time.Now().Add(time.Minute); liveHeap() > before+spare; time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("the heap has %d MB, from %d", liveHeap()>>20, before>>20)
		}
	}
}
