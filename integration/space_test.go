package integration

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

// footprint counts blocks, since the catalog's open files are sparse.
func footprint(folder string) (kib int64, count int) {
	_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, _ error) error {
		var st syscall.Stat_t
		if syscall.Lstat(path, &st) == nil && !entry.IsDir() {
			kib, count = kib+st.Blocks/2, count+1
		}
		return nil
	})
	return kib, count
}

func TestTheSpaceOfDeletedContentComesBack(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("upkeep takes several of its rounds")
	}
	kept := foxNotes("kept", 10, 1000)
	f := newFixture(t, kept)
	foxNotes("deleted", 200, 1000).write(t, f.source)
	f.mount()
	index := f.status().Index
	before, _ := footprint(index)
	check(t, os.RemoveAll(f.in("deleted")))
	var after int64
	eventually(t, func() error {
		if after, _ = footprint(index); after > before/5 {
			return fmt.Errorf("of %d KiB, %d are left:\n%s", before, after, f.execute(f.command("du", "-a", index)).stdout)
		}
		return nil
	})
	t.Logf("%d KiB before, %d KiB after", before, after)
	f.wantTrueIndex()
	f.wantFound(`"quick fox"`, kept)
}

func TestAfterMonthsOfSmallEditsTheIndexHasSettled(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("it takes many runs to show a trend")
	}
	const rounds = 100 // several cycles of merging in each half
	tree := foxNotes("notes", 20, 300)
	f := newFixture(t, tree)
	f.ok("index", f.source)
	index := f.healthOf(f.source).Index
	var mostKiB [2]int64
	var mostFiles [2]int
	for round := range rounds {
		for i := range 5 {
			path := fmt.Sprintf("notes/%05d.txt", (5*round+i)%len(tree))
			files{path: fmt.Sprint(tree[path], " round", round)}.write(t, f.source)
		}
		f.ok("index", f.source)
		kib, count := footprint(index)
		half := 2 * round / rounds
		mostKiB[half], mostFiles[half] = max(mostKiB[half], kib), max(mostFiles[half], count)
	}
	t.Logf("at most %v KiB and %v files in the two halves", mostKiB, mostFiles)
	if mostKiB[1] > mostKiB[0]*5/4 || mostFiles[1] > mostFiles[0]+5 {
		t.Errorf("the index keeps growing:\n%s", f.execute(f.command("du", index)).stdout)
	}
	f.ok("verify", "--content", f.source)
}
