package index

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"dowsefs/index/internal/model"
	"dowsefs/query"
	"dowsefs/walker"
)

// eventually waits for a condition, which reports what is still wrong.
func eventually(t testing.TB, condition func() error) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		err := condition()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
}

// heavyQuery has phrases that only all of the stored text can rule out. On [newHeavyBench], twenty
// such searches take minutes.
var heavyQuery = strings.Repeat("{red fox red fox fox} OR ", 40) + "nothing"

func newHeavyBench(t *testing.T) *bench {
	t.Helper()
	files := map[string]string{"light": "a grey heron stands"}
	for i := range 16 {
		files[fmt.Sprint("heavy", i)] = fmt.Sprint(i, " fox fox ", strings.Repeat("red fox ", 256<<10))
	}
	b := newBench(t, files)
	check(t, os.Chmod(b.top, 0o755))
	return b
}

// isRunning reports whether some goroutine is in a function.
func isRunning(function string) bool {
	stacks := make([]byte, 4<<20)
	return strings.Contains(string(stacks[:runtime.Stack(stacks, true)]), function)
}

func isReadingText() bool { return isRunning("search.(*worker).read") }

// startHeavySearches returns once they are at work. The channel gets the error of each.
func (b *bench) startHeavySearches(ctx context.Context, count int, caller query.Caller) <-chan error {
	b.t.Helper()
	ix, ended, before := b.Index, make(chan error, count), b.searches.Load()
	var group sync.WaitGroup
	b.t.Cleanup(group.Wait)
	for range count {
		group.Go(func() {
			_, err := ix.Search(ctx, query.Request{Text: heavyQuery, Caller: caller})
			ended <- err
		})
	}
	eventually(b.t, func() error {
		if len(ended) > 0 {
			b.t.Fatalf("a heavy search is over already, with the error %v", <-ended)
		}
		if b.searches.Load() < before+int64(count) || !isReadingText() {
			return errors.New("the searches have not begun")
		}
		return nil
	})
	return ended
}

func wantEnd(t *testing.T, ended <-chan error, want error) {
	t.Helper()
	for range cap(ended) {
		select {
		case err := <-ended:
			if !errors.Is(err, want) {
				t.Errorf("a search ended with %v, want %v", err, want)
			}
		case <-time.After(time.Minute):
			t.Fatal("a search goes on")
		}
	}
}

func TestCancellingEndsTheWorkOfASearch(t *testing.T) {
	b := newHeavyBench(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	ended := b.startHeavySearches(ctx, 20, query.Caller{})
	cancel()
	wantEnd(t, ended, context.Canceled)
	if isReadingText() {
		t.Error("the work has outlasted its searches")
	}
	b.expect("{grey heron stands}", "light")
}

func TestCloseEndsRunningSearches(t *testing.T) {
	b := newHeavyBench(t)
	ended := b.startHeavySearches(t.Context(), 20, query.Caller{})
	b.close()
	if isReadingText() {
		t.Error("a search still reads the closed index")
	}
	wantEnd(t, ended, ErrStopped)
}

func TestCloseWaitsForARunningSearch(t *testing.T) {
	b := newBench(t, map[string]string{"a": "heron"})
	ix, searched, closed := b.Index, make(chan error, 1), make(chan error, 1)
	b.Index = nil
	// An update keeps the search from ending.
	check(t, ix.model.Update(func(tx *model.Tx) {
		tx.SetStarting(true)
		go func() {
			_, err := ix.Search(t.Context(), query.Request{Text: "heron"})
			searched <- err
		}()
		eventually(t, func() error {
			if !isRunning("search.(*Searcher).Search") {
				return errors.New("the search has not begun")
			}
			return nil
		})
		ix.life.Stop() // or the last of the work would wait for the update too
		go func() { closed <- ix.Close() }()
		time.Sleep(500 * time.Millisecond)
		if len(closed) > 0 {
			t.Error("the index was closed under a search")
		}
	}))
	wantEnd(t, searched, ErrStopped)
	check(t, <-closed)
}

func TestOneUsersHeavySearchesHoldUpNeitherAnothersNorWrites(t *testing.T) {
	b := newHeavyBench(t)
	ended := b.startHeavySearches(t.Context(), 50, query.Caller{UID: 61002})
	b.expect("{grey heron stands}", "light")
	b.write("new", "a white stork stands")
	b.Apply([]walker.Change{{Path: "new", Written: true}})
	b.expect("{white stork stands}", "new")
	if len(ended) > 0 {
		t.Errorf("%d heavy searches were over first", len(ended))
	}
}
