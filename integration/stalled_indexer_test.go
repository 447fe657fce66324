package integration

import (
	"fmt"
	"os"
	"syscall"
	"testing"
)

func TestAStoppedIndexerHoldsNoFileOperationEvenPastTheQueuesLength(t *testing.T) {
	t.Parallel()
	old, added := foxNotes("old", 5, 5), foxNotes("added", 20, 5)
	f := mounted(t, files{"doomed": "quick fox", "ball": ""}, "--no-watch")
	f.mayLog = true
	old.write(t, f.mnt)
	f.ok("wait", f.mnt)
	indexer := freeze(t, f.status().IndexerPID)
	f.wantWorkingMirror()
	f.awaitHealth(func(h health) bool { return h.State == "failed" && h.Error == "the indexer does not answer" })
	f.wantAdmittedGap("fox")

	// These are in the part of the queue that is folded away.
	added.write(t, f.mnt)
	check(t, os.Remove(f.in("doomed")))
	changes := 1<<15 + 100
	if testing.Short() {
		changes = 100
	}
	for i, name := 0, "ball"; i < changes; i++ {
		next := fmt.Sprint("ball", i)
		check(t, syscall.Rename(f.in(name), f.in(next)))
		name = next
	}
	_ = indexer.Signal(syscall.SIGCONT) // on a slow machine it has been replaced by now
	f.wantTrueIndex()
	f.wantFound(`"quick fox"`, old, added)
}

func TestAHungIndexerIsKilledAndReplaced(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("an indexer counts as hung after 20 seconds")
	}
	f := mounted(t, nil)
	f.mayLog = true
	hung := freeze(t, f.status().IndexerPID).Pid
	added := foxNotes("added", 3, 5)
	added.write(t, f.mnt)
	f.wantTrueIndex()
	check(t, stillRunning(hung))
	f.wantFound("fox", added)
	wantMention(t, textAt(t, f.status().Index+"/log"), "does not answer")
}
