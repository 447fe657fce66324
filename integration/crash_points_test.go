package integration

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/dgraph-io/badger/v4" //nolint:depguard // shows the keys as a kill left them; our own code mends them as it opens
)

var buildCrashing = sync.OnceValues(func() (string, error) {
	path := binary + "-crashpoints"
	build := exec.Command("go", "build", "-tags", "crashpoints", "-o", path, "../cmd/dowsefs")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building with crash points: %w\n%s", err, output)
	}
	return path, nil
})

// crashAt mounts, and returns a function that makes a change in the source, lets
// the indexer die at the point, and leaves the index as that death left it.
func (f *fixture) crashAt(point string) (crash func(change func()) (index string)) {
	f.t.Helper()
	needFUSE(f.t)
	program, err := buildCrashing()
	check(f.t, err)
	fired := filepath.Join(f.dir, "fired")
	check(f.t, os.WriteFile(fired, nil, 0o600))
	mount := f.command(program, "mount", "--wait", f.source, f.mnt)
	mount.Env = append(mount.Env, "DOWSEFS_CRASH="+point+":1:"+fired)
	result := f.execute(mount)
	if f.adoptDaemons(); result.code != 0 {
		f.t.Fatalf("mount: %+v", result)
	}
	return func(change func()) string {
		s := f.status()
		freeze(f.t, s.MountPID) // or it would start the next indexer
		check(f.t, os.Remove(fired))
		change()
		eventually(f.t, func() error { return stillRunning(s.IndexerPID) })
		killProcesses(f.t, s.MountPID)
		if _, err := os.Stat(fired); err != nil {
			f.t.Fatalf("the indexer ended, but not at %s", point)
		}
		return s.Index
	}
}

// catalogKeys counts keys by prefix, in a copy: opening a catalog changes it.
func (f *fixture) catalogKeys(index string) func(prefix string) int {
	f.shell(`cp -r '` + index + `/catalog' copy`)
	db, err := badger.Open(badger.DefaultOptions(f.dir + "/copy").WithMemTableSize(8 << 20).WithValueLogFileSize(16 << 20).WithLogger(nil))
	check(f.t, err)
	f.t.Cleanup(func() { _ = db.Close() })
	return func(prefix string) (count int) {
		check(f.t, db.View(func(txn *badger.Txn) error {
			it := txn.NewIterator(badger.IteratorOptions{Prefix: []byte(prefix)})
			defer it.Close()
			for it.Rewind(); it.Valid(); it.Next() {
				count++
			}
			return nil
		}))
		return count
	}
}

func TestAKillBetweenTheStoresLosesNoWork(t *testing.T) {
	t.Parallel()
	for point, want := range map[string]struct {
		committed, reads int
		// segments is the least and the most that the text index has on disk.
		segments [2]int
	}{
		"before-commit":      {0, 1, [2]int{0, 0}},
		"before-feed":        {1, 0, [2]int{0, 0}},
		"before-durable":     {1, 0, [2]int{0, 1}},
		"before-acknowledge": {1, 0, [2]int{1, 1}},
	} {
		t.Run(point, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, files{"old.bin": "\x00\x01\x02"})
			added := files{"new.txt": "quick fox"}
			added.write(t, f.dir)
			index := f.crashAt(point)(func() { check(t, os.Rename(f.dir+"/new.txt", f.behind("new.txt"))) })
			keys := f.catalogKeys(index)
			if entries, rows := keys("pnew.txt"), keys("o"); entries != want.committed || rows != want.committed {
				t.Errorf("at the kill the catalog had %d new entries and %d outbox rows, want %d", entries, rows, want.committed)
			}
			if segments, _ := filepath.Glob(index + "/words/*.zap"); len(segments) < want.segments[0] || len(segments) > want.segments[1] {
				t.Errorf("at the kill the text index had %q", segments)
			}
			f.mount()
			f.wantTrueIndex()
			f.wantFound(`"quick fox"`, added)
			if h := f.healthOf(f.mnt); h.FilesRead != want.reads || h.Notice != "" {
				t.Errorf("want %d files read and no rebuild: %+v", want.reads, h)
			}
		})
	}
}

func (f *fixture) idsBelow(folder string) map[string]string {
	ids := map[string]string{}
	for line := range strings.Lines(f.ok("search", "--json", folder, "fox")) {
		var record struct{ Path, ID string }
		check(f.t, json.Unmarshal([]byte(line), &record))
		ids[strings.TrimPrefix(record.Path, folder)] = record.ID
	}
	return ids
}

func TestAFolderMoveCutShortByAKillIsFinishedAndKeepsItsIDs(t *testing.T) {
	t.Parallel()
	const count = 2000 // more than one transaction moves
	f := newFixture(t, foxNotes("from", count, 1))
	crash := f.crashAt("mid-move")
	before := f.idsBelow(f.in("from"))
	keys := f.catalogKeys(crash(func() { check(t, os.Rename(f.behind("from"), f.behind("to"))) }))
	if left, moved := keys("pfrom/"), keys("pto/"); left == 0 || moved == 0 || left+moved != count {
		t.Errorf("at the kill %d keys had moved and %d were left", moved, left)
	}
	f.mount()
	f.wantTrueIndex()
	if after := f.idsBelow(f.in("to")); len(after) != count || !maps.Equal(before, after) {
		t.Errorf("the %d ids after the move are not the %d before it", len(after), len(before))
	}
	if read := f.status().FilesRead; read != 0 {
		t.Errorf("%d files were read again", read)
	}
}
