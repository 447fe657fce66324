package integration

import (
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

func TestUnmountStatusAndANewMountWorkWhileAShareHangs(t *testing.T) {
	t.Parallel()
	f := newFixture(t, files{"a": "fox"})
	share := newBoundShare(f, "nas", files{"b": "fox"})
	f.mount("--no-watch")
	share.hang()
	f.run("wait", "--rescan", "--timeout", "200ms", f.mnt) // its scan runs into the share
	for range 2 {
		if s := f.status(); s.MountPID == 0 || s.State == "failed" {
			t.Errorf("status: %+v", s)
		}
		f.unmount()
		f.ok("mount", "--no-watch", f.source, f.mnt)
		wantContent(t, f.in("a"), "fox")
	}
	share.resume()
	f.wantTrueIndex()
	f.expect("fox", "a", "b")
}

// A call that a share has taken and does not answer outlasts SIGKILL, and so do the locks of its process.
func TestAnIndexerThatCannotDieIsNamedAndHoldsUpNoMount(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("an indexer counts as hung after 20 seconds")
	}
	var reading atomic.Bool
	answer := make(chan struct{})
	f := mischievousSource(t, files{"a.txt": "fox", "d/": ""}, mischief{afterRead: func(string) {
		reading.Store(true)
		<-answer
	}})
	f.mayLog = true
	release := sync.OnceFunc(func() { close(answer) })
	t.Cleanup(release)
	f.ok("mount", "--no-watch", f.source, f.mnt)
	eventually(t, func() error {
		if !reading.Load() {
			return errors.New("the indexer has yet to read the file")
		}
		return nil
	})
	check(t, processWithID(t, f.status().IndexerPID).Kill())

	const advice = "stuck in a share that does not answer"
	f.awaitHealth(func(h health) bool { return h.State == "failed" && strings.Contains(h.Error, advice) })
	f.unmount()
	wantRefusal(t, f.run("status", f.source), advice)
	result := f.run("mount", "--no-watch", f.source, f.mnt)
	if result.code != 0 {
		t.Fatalf("mounting again: %+v", result)
	}
	wantMention(t, result.stderr, "the files are served", advice)
	wantList(t, names(t, f.mnt), "a.txt", "d")

	release()
	f.awaitHealth(func(h health) bool { return h.State == "idle" })
	f.wantTrueIndex()
	f.expect("fox", "a.txt")
}
