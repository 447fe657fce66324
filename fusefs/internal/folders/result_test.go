package folders

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"dowsefs/query"
)

// listFlat gives a result an answer, and returns the names that it lists.
func listFlat(r *result, hits ...query.Hit) []string {
	return namesIn(r.take(query.Result{Hits: hits}, conditions{}, (*result).showFlat), "")
}

func namesIn(l *listing, folder string) (names []string) {
	for _, e := range l.folders[folder] {
		names = append(names, e.name)
	}
	return names
}

func wantNames(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got the names %q, want %q", got, want)
	}
}

// wantPath takes "" for a name that stands for nothing.
func wantPath(t *testing.T, r *result, name, want string) {
	t.Helper()
	got, found := r.path(name)
	if found != (want != "") || found && got != want {
		t.Errorf("%q stands for %q (%v), want %q", name, got, found, want)
	}
}

func TestAListedNameKeepsItsPathUntilItLapses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var r result
		first, second := query.Hit{Path: "a/notes.txt", ID: 1}, query.Hit{Path: "b/notes.txt", ID: 2}
		wantNames(t, listFlat(&r, first), "notes.txt")

		time.Sleep(nameTime - time.Second)
		wantNames(t, listFlat(&r, second), "notes (b).txt")
		wantPath(t, &r, "notes.txt", first.Path)

		time.Sleep(time.Second)
		wantPath(t, &r, "notes.txt", "")
		wantNames(t, listFlat(&r, second), "notes.txt")
		wantPath(t, &r, "notes.txt", second.Path)
		wantPath(t, &r, "notes (b).txt", second.Path)
	})
}

func TestAFileTakesItsNameAlongWhenItMoves(t *testing.T) {
	var r result
	listFlat(&r, query.Hit{Path: "a/notes.txt", ID: 1})
	wantNames(t, listFlat(&r, query.Hit{Path: "b/notes.txt", ID: 1}), "notes.txt")
	wantPath(t, &r, "notes.txt", "b/notes.txt")
}

func TestAFileThatIsReplacedKeepsTheName(t *testing.T) {
	var r result
	listFlat(&r, query.Hit{Path: "a/notes.txt", ID: 1})
	wantNames(t, listFlat(&r, query.Hit{Path: "a/notes.txt", ID: 2}), "notes.txt")
}

func TestATreeShowsEachFolderOnceAndNoHitAsTheGaps(t *testing.T) {
	var r result
	hits := []query.Hit{
		{Path: "a/b/one"}, {Path: "a/two"}, {Path: "a", Kind: query.Folder}, {Path: incompleteFile + "/x"},
	}
	tree := r.take(query.Result{Hits: hits}, conditions{}, (*result).showTree)
	top := namesIn(tree, "")
	if len(top) != 2 || top[0] != "a" || top[1] == incompleteFile {
		t.Fatalf("the top lists %q", top)
	}
	wantNames(t, namesIn(tree, "a"), "b", "two")
	wantNames(t, namesIn(tree, "a/b"), "one")
	wantPath(t, &r, top[1]+"/x", incompleteFile+"/x")
}

func TestAListingIsReusedOnlyBrieflyAndUnderTheSameConditions(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var r result
		under := conditions{generation: 7, groups: []uint32{100}}
		taken := r.take(query.Result{}, under, (*result).showFlat)
		if r.current(under) != taken {
			t.Error("a new listing is not reused")
		}
		for _, other := range []conditions{{8, under.groups}, {7, []uint32{100, 200}}} {
			if r.current(other) != nil {
				t.Errorf("it is reused under %v", other)
			}
		}
		time.Sleep(reuseTime)
		if r.current(under) != nil {
			t.Error("an old listing is reused")
		}
	})
}

func TestAHitIsFoundByItsPathThroughEveryChangeOfNames(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var r result
		want := func(path string, isHit bool) {
			t.Helper()
			if r.hasFile("", path) != isHit {
				t.Errorf("%q is a hit: %v", path, !isHit)
			}
		}
		listFlat(&r, query.Hit{Path: "a/notes", ID: 1, Kind: query.File}, query.Hit{Path: "d", ID: 2, Kind: query.Folder})
		want("a/notes", true)
		want("d", false)
		listFlat(&r, query.Hit{Path: "b/notes", ID: 1, Kind: query.File})
		want("a/notes", false)
		want("b/notes", true)
		r.bind("given", binding{path: "b/given", kind: query.File})
		want("b/given", true)
		r.keepMade("given", madeFile{})
		want("b/given", false)
		time.Sleep(nameTime)
		want("b/notes", false)
	})
}
