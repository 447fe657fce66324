package index

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"dowsefs/index/internal/schedule"
	"dowsefs/query"
	"dowsefs/walker"
)

func (b *bench) search(text string, patience time.Duration) query.Result {
	b.t.Helper()
	result, err := b.Search(b.t.Context(), query.Request{Text: text, Patience: patience})
	check(b.t, err)
	return result
}

// keepSaving replaces a file by renames, as an editor does, until the test calls stop.
func (b *bench) keepSaving(path, text string) (stop func()) {
	var isOver atomic.Bool
	var saving sync.WaitGroup
	saving.Go(func() {
		for i := 0; !isOver.Load(); i++ {
			b.write("scratch", fmt.Sprint(text, " ", i))
			b.Apply([]walker.Change{b.rename("scratch", path)})
		}
	})
	return func() {
		isOver.Store(true)
		saving.Wait()
	}
}

func TestAFolderThatIsMovedOutOfTheWayOfAScanIsScanned(t *testing.T) {
	b := newBench(t, map[string]string{"x/y/old": ""})
	b.write("x/y/new", "otter")
	// The scan of x has yet to start when y leaves it.
	b.Pause(true)
	b.schedule.Scan("x", b.schedule.Cause(schedule.Backlog))
	b.Apply([]walker.Change{b.rename("x/y", "y")})
	b.Pause(false)
	check(t, b.Wait(t.Context()))
	b.expect("otter", "y/new")
}

func TestAWriteOnAShareOutlastsARenameAboveIt(t *testing.T) {
	b := newBench(t, nil)
	check(t, os.MkdirAll(filepath.Join(b.top, "a/share"), 0o755))
	mountSmallDisk(t, filepath.Join(b.top, "a/share"))
	b.Apply([]walker.Change{{Path: "a"}})
	// Cleaning up finds the share under its first name.
	defer func() { _ = os.Rename(filepath.Join(b.top, "b"), filepath.Join(b.top, "a")) }()
	for i, from, to := 0, "a", "b"; i < 20; i, from, to = i+1, to, from {
		word := fmt.Sprint("word", i)
		b.write(from+"/share/"+fmt.Sprint(i), word)
		b.Apply([]walker.Change{{Path: from + "/share/" + fmt.Sprint(i), Written: true}, b.rename(from, to)})
		b.expect(word, to+"/share/"+fmt.Sprint(i))
	}
}

func TestASearchThatYieldsMissesNoFileThatIsSavedMeanwhile(t *testing.T) {
	files := map[string]string{"doc.txt": ""}
	for i := range 5000 {
		files[fmt.Sprintf("d%d/file%d", i%50, i)] = ""
	}
	b := newBenchInMemory(t, files)
	defer b.keepSaving("doc.txt", "draft")()
	// Names without a hint take long enough for the search to yield.
	text := strings.Repeat("name=z*z*z OR ", 20) + "name=d*c*.t?t"
	for range 100 {
		if result := b.search(text, 0); len(result.Hits) != 1 {
			t.Fatalf("%d hits, with the gaps %q", len(result.Hits), result.Gaps)
		}
	}
}

func TestASearchWaitsForTheFileThatReplacesTheOneItWaitsFor(t *testing.T) {
	filler := strings.Repeat("filler ", 20_000)
	for round := range 20 {
		b := newBench(t, map[string]string{"doc.txt": "first draft"})
		b.write("scratch", "otter "+filler)
		b.Apply([]walker.Change{b.rename("scratch", "doc.txt")})
		stop := b.keepSaving("doc.txt", "otter "+filler)
		result := b.search("otter", time.Second)
		stop()
		isFound := slices.ContainsFunc(result.Hits, func(hit query.Hit) bool { return hit.Path == "doc.txt" })
		if !isFound && len(result.Gaps) == 0 {
			t.Fatalf("round %d: neither a hit nor a gap", round)
		}
		b.close()
	}
}

func TestRemovingAFolderBringsTheOtherLinksOfItsFilesUpToDate(t *testing.T) {
	b := newBench(t, map[string]string{"folder/deep/file": "otter"})
	check(t, os.Link(filepath.Join(b.top, "folder/deep/file"), filepath.Join(b.top, "link")))
	b.Apply([]walker.Change{{Path: "link"}})
	check(t, b.Wait(t.Context()))
	b.write("folder/deep/file", "badger")
	check(t, os.RemoveAll(filepath.Join(b.top, "folder")))
	b.Apply([]walker.Change{{Path: "folder"}})
	b.expect("badger", "link")
}
