package supervisor

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"dowsefs/walker"
)

func TestChangesOfOneFileMergeButNotAcrossARename(t *testing.T) {
	q := newQueue()
	for _, change := range []walker.Change{
		{Path: "a"}, {Path: "b"}, {Path: "a", Written: true}, {Path: "c", From: "a"}, {Path: "a"},
	} {
		q.add(change)
	}
	want := []walker.Change{{Path: "a", Written: true}, {Path: "b"}, {Path: "c", From: "a"}, {Path: "a"}}
	if !slices.Equal(q.changes, want) {
		t.Errorf("got %v, want %v", q.changes, want)
	}
}

func TestAFullQueueFoldsIntoAScan(t *testing.T) {
	q := newQueue()
	for i := range longestQueue {
		q.add(walker.Change{Path: fmt.Sprint(i)})
	}
	q.add(walker.Change{Path: "last"})
	if want := []walker.Change{{Subtree: true}, {Path: "last"}}; !slices.Equal(q.changes, want) {
		t.Errorf("got %d changes, want %v", len(q.changes), want)
	}
}

func TestAFlushWaitsOnlyForTheApplyOfEarlierChanges(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const applyTime = time.Second
		q := newQueue()
		go q.send(t.Context(), func([]walker.Change) {
			q.add(walker.Change{Path: "a file that keeps changing"})
			time.Sleep(applyTime)
		})
		wantFlush := func(deadline time.Time, flushed bool, after time.Duration) {
			t.Helper()
			synctest.Wait()
			began := time.Now()
			if got := q.flush(t.Context(), deadline); got != flushed || time.Since(began) != after {
				t.Errorf("got %v after %v, want %v after %v", got, time.Since(began), flushed, after)
			}
		}
		wantFlush(time.Now(), true, 0)
		q.add(walker.Change{Path: "a"})
		wantFlush(time.Time{}, true, applyTime)
		wantFlush(time.Now().Add(applyTime/2), false, applyTime/2)
		wantFlush(time.Time{}, true, applyTime/2+applyTime) // the batch under way, and the one behind it
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		if q.flush(ended, time.Time{}) {
			t.Error("a flush that was cancelled counts as done")
		}
		t.Cleanup(func() { time.Sleep(applyTime) })
	})
}
