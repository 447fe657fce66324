package folders

import (
	"errors"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"

	"dowsefs/query"
)

// cannedIndex gives each search the same answer, and counts them.
type cannedIndex struct {
	idleIndex
	answer     query.Result
	generation uint64
	searches   int
}

func (ix *cannedIndex) Generation() uint64 { return ix.generation }

func (ix *cannedIndex) Search(query.Request) (query.Result, error) {
	ix.searches++
	return ix.answer, nil
}

// unmountedResult is a result folder without a mount.
type unmountedResult struct {
	*cannedIndex
	t      *testing.T
	layer  *searchLayer
	folder *virtual
}

func newUnmountedResult(t *testing.T, answer query.Result) unmountedResult {
	index := &cannedIndex{answer: answer}
	layer := layerWith(t, index)
	return unmountedResult{index, t, layer, &virtual{scope: layer.mirror.Node(fuse.FUSE_ROOT_ID)}}
}

func (u unmountedResult) list() (names []string) {
	u.t.Helper()
	entries, err := resultFolder{}.list(u.layer, u.folder, fuse.Caller{})
	if err != nil {
		u.t.Fatal(err)
	}
	for _, e := range entries {
		names = append(names, e.Name)
	}
	return names
}

// gapsText returns "" if there is no @incomplete.txt.
func (u unmountedResult) gapsText() string {
	u.t.Helper()
	var out fuse.EntryOut
	err := resultFolder{}.lookup(u.layer, u.folder, fuse.Caller{}, incompleteFile, &out)
	if errors.Is(err, syscall.ENOENT) {
		return ""
	}
	if err != nil {
		u.t.Fatal(err)
	}
	return u.layer.virtual(out.NodeId).shape.(textFile).text
}

func (u unmountedResult) wantSearches(want int) {
	u.t.Helper()
	if u.searches != want {
		u.t.Errorf("%d searches have run, want %d", u.searches, want)
	}
}

func TestGapsAreListedFirstAndGiveEveryReason(t *testing.T) {
	u := newUnmountedResult(t, query.Result{Hits: []query.Hit{{Path: "a"}}, Gaps: []string{"One.", "Two."}})
	wantNames(t, u.list(), incompleteFile, "a")
	if text := u.gapsText(); !strings.HasSuffix(text, "\nOne.\nTwo.\n") {
		t.Errorf("the gaps are %q", text)
	}
	u.answer.Gaps = nil
	wantNames(t, u.list(), "a")
	if text := u.gapsText(); text != "" {
		t.Errorf("the gaps are still %q", text)
	}
}

func TestGapsThatWereJustListedOutlastTheirCauseForAMoment(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		u := newUnmountedResult(t, query.Result{Gaps: []string{"A scan runs."}})
		u.list()
		u.answer.Gaps, u.generation = nil, 1
		if u.gapsText() == "" {
			t.Error("ls -l would fail on the entry that it has listed")
		}
		u.wantSearches(1)
		time.Sleep(reuseTime)
		if text := u.gapsText(); text != "" {
			t.Errorf("the gaps are still %q", text)
		}
	})
}

func TestANewGapIsFoundWithoutAListing(t *testing.T) {
	u := newUnmountedResult(t, query.Result{})
	u.list()
	u.answer.Gaps, u.generation = []string{"A share is offline."}, 1
	if u.gapsText() == "" {
		t.Error("the gap is silent")
	}
}

func TestOnlyANameThatWasNotListedAndIsNoProbeRunsASearch(t *testing.T) {
	u := newUnmountedResult(t, query.Result{Hits: []query.Hit{{Path: "d/listed"}}})
	u.list()
	u.answer.Hits, u.generation = []query.Hit{{Path: "d/new"}, {Path: "d/.hidden"}}, 1
	for _, step := range []struct {
		name, path string
		searches   int
	}{{"listed", "d/listed", 1}, {".hidden", "", 1}, {"new", "d/new", 2}, {".hidden", "d/.hidden", 2}} {
		path, _ := resultFolder{}.visit(u.layer, u.folder, fuse.Caller{}).resolve(step.name, step.name)
		if path != step.path {
			t.Errorf("%q stands for %q, want %q", step.name, path, step.path)
		}
		u.wantSearches(step.searches)
	}
}
