package integration

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// awaitHits waits until the top of the mount lists just these hits, unprompted.
func (f *fixture) awaitHits(query string, want ...string) {
	f.t.Helper()
	eventually(f.t, func() error {
		if got := names(f.t, f.in(".search/"+query+" view=tree")); !slices.Equal(got, want) {
			return fmt.Errorf("%q lists %q, want %q", query, got, want)
		}
		return nil
	})
}

type coverage struct {
	State, Watch string
	WatchNote    string `json:"watch_note"`
	Offline      []string
}

func (f *fixture) coverage() (c coverage) {
	f.t.Helper()
	check(f.t, json.Unmarshal([]byte(f.ok("status", "--json", f.mnt)), &c))
	return c
}

func TestChangesBehindTheMountAreFoundUnprompted(t *testing.T) {
	t.Parallel()
	f := mounted(t, files{"same.txt": "aaaaa", "twin.txt": "x"})
	f.shell(`ln "$SOURCE/twin.txt" "$SOURCE/twin2.txt"; "$DOWSEFS" wait "$MNT"; cat "$MNT/same.txt"
		echo dated >old.txt; touch -d 2010-01-01 old.txt; mv old.txt "$SOURCE"
		touch -r "$SOURCE/same.txt" time; printf bbbbb >"$SOURCE/same.txt"; touch -r time "$SOURCE/same.txt"
		echo linked >"$SOURCE/twin.txt"
		mkdir in; echo carried >in/a; mv in "$SOURCE"; echo later >"$SOURCE/in/b"`)
	f.awaitHits("dated", "old.txt")
	f.awaitHits("bbbbb", "same.txt")
	wantContent(t, f.in("same.txt"), "bbbbb")
	f.awaitHits("linked", "twin.txt", "twin2.txt")
	f.awaitHits("carried", "in")
	f.awaitHits("later", "in")
	check(t, os.RemoveAll(f.behind("in")))
	f.awaitHits("carried OR later OR aaaaa")
	wantAbsent(t, f.in("in"))
}

func TestAWorkingFolderSurvivesARenameBehindTheMount(t *testing.T) {
	t.Parallel()
	f := mounted(t, files{"a/x": "kept"})
	wantMention(t, f.shell(`cd "$MNT/a"; mv "$SOURCE/a" "$SOURCE/b"; until cat x 2>/dev/null; do sleep 0.05; done`), "kept")
}

func TestMovesKeepIdsAndReadNothing(t *testing.T) {
	t.Parallel()
	const moves = `cd "$SOURCE"; mv a/x.txt b/; mv deep b/er`
	for _, stopped := range []bool{false, true} {
		f := mounted(t, files{"a/x.txt": "stoat", "b/": "", "deep/down/y.txt": "vole"})
		x, y, read := f.onlyRecord("stoat"), f.onlyRecord("vole"), f.status().FilesRead
		if stopped {
			f.unmount()
			f.shell(moves)
			f.mount()
			read = 0
		} else {
			f.shell(moves + `; "$DOWSEFS" wait "$MNT"`)
		}
		movedX, movedY := f.onlyRecord("stoat"), f.onlyRecord("vole")
		wantList(t, []string{movedX.Path, movedX.ID, movedY.Path, movedY.ID}, f.in("b/x.txt"), x.ID, f.in("b/er/down/y.txt"), y.ID)
		wantContent(t, f.in(".search/stoat/x.txt"), "stoat")
		if now := f.status().FilesRead; now != read {
			t.Errorf("stopped: %v; %d files were read", stopped, now-read)
		}
	}
}

func TestAReusedInodeNumberLeavesNoStaleWords(t *testing.T) {
	t.Parallel()
	f := mounted(t, files{"a.txt": "first"})
	f.unmount()
	f.shell(`cd "$SOURCE"; touch -r a.txt ../time; rm a.txt; printf other >b.txt; touch -r ../time b.txt`)
	f.mount()
	f.expect("first")
	f.expect("other", "b.txt")
}

func TestManyFilesDeletedWhileStoppedAreAllGone(t *testing.T) {
	heavy(t)
	t.Parallel()
	f := newFixture(t, files{"few/": "", "many/": ""})
	f.shell(`cd "$SOURCE"; (cd few; seq 2000 | xargs touch); (cd many; seq 20000 | xargs touch)`)
	f.mount()
	for _, step := range []struct {
		folder string
		left   int
	}{{"few", 20000}, {"many", 0}} {
		f.unmount()
		f.shell(`find "$SOURCE/` + step.folder + `" -type f -delete`)
		if f.mount(); f.status().Files != step.left {
			t.Errorf("after emptying %s: %+v", step.folder, f.status())
		}
	}
}

func TestAnOverflowedEventQueueIsNamedAndLosesNothing(t *testing.T) {
	heavy(t)
	t.Parallel()
	f := mounted(t, files{"a": "", "b": ""})
	limit, err := strconv.Atoi(strings.TrimSpace(textAt(t, "/proc/sys/fs/inotify/max_queued_events")))
	check(t, err)
	indexer := processWithID(t, f.status().IndexerPID)
	check(t, indexer.Signal(syscall.SIGSTOP))
	for i := range limit + 1000 {
		check(t, os.Chmod(f.behind("ab"[i%2:][:1]), 0o644)) // in turns, or the kernel merges them
	}
	files{"lost.txt": "marten"}.write(t, f.source)
	check(t, indexer.Signal(syscall.SIGCONT))
	f.ok("wait", f.mnt)
	f.expect("marten", "lost.txt")
	wantMention(t, f.coverage().WatchNote, "max_queued_events")
}

func TestFoldersPastTheWatchLimitArePolled(t *testing.T) {
	t.Parallel()
	needRoot(t)
	needFUSE(t)
	needPrograms(t, "unshare")
	f := newFixture(t, files{"a/": "", "b/": "", "c/": "", "d/": ""})
	// A user namespace has a limit of its own.
	output := f.shell(`unshare --map-root-user --mount --pid --fork --mount-proc --kill-child bash -ec '
		echo 2 >/proc/sys/user/max_inotify_watches
		"$DOWSEFS" mount --wait "$SOURCE" "$MNT"; "$DOWSEFS" status "$MNT"
		for d in a b c d; do echo weasel >"$SOURCE/$d/$d.txt"; done
		until [ "$("$DOWSEFS" search "$MNT" weasel | wc -l)" = 4 ]; do sleep 0.1; done
		"$DOWSEFS" unmount "$MNT"'`)
	wantMention(t, output, "3 folders are polled", "max_user_watches")
}

func TestWithoutTheWatcherAScanFindsChanges(t *testing.T) {
	t.Parallel()
	f := mounted(t, nil, "--no-watch", "--rescan", "200ms")
	files{"new.txt": "polecat"}.write(t, f.source)
	f.awaitHits("polecat", "new.txt")
	wantList(t, []string{f.coverage().Watch}, "off")
}
