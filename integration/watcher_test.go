package integration

import (
	"errors"
	"fmt"
	"io"
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

func TestAChangeBehindTheMountBecomesSearchableUnasked(t *testing.T) {
	t.Parallel()
	f := mounted(t, files{"a/one": "hen", "b/": ""})
	if n := f.noticing(); n.Watch != "events" || n.Note != "" {
		t.Errorf("status: %+v", n)
	}
	f.shell(`cd source; mkdir -p x/y/z; echo fox >x/y/z/new; ln a/one b/two`)
	f.comesToList("fox", "new")
	f.comesToList("hen", "one", "two")
	f.shell(`cd source; echo owl >b/two; rm -r x`)
	f.comesToList("owl", "one", "two")
	f.comesToList("hen OR fox")
}

func TestAStoreToAMappingBehindTheMountIsFound(t *testing.T) {
	t.Parallel()
	f := mounted(t, files{"a": "hen"})
	check(t, os.Link(f.behind("a"), f.behind("b")))
	file, err := os.OpenFile(f.behind("a"), os.O_RDWR, 0)
	check(t, err)
	mapping, err := unix.Mmap(int(file.Fd()), 0, 3, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	check(t, errors.Join(err, file.Close()))
	// Only the first store to a page moves the file's times.
	copy(mapping, "owl")
	f.ok("wait", "--rescan", f.mnt)
	f.expect("owl", "a", "b")
	copy(mapping, "fox")
	check(t, unix.Munmap(mapping))
	f.comesToList("fox", "a", "b")
	f.expect("owl")
}

func TestTheKernelsCachesFollowAChangeBehind(t *testing.T) {
	t.Parallel()
	onBothDataPaths(t, func(t *testing.T, flags ...string) {
		f := mounted(t, files{"data": "first", "gone": "", "grown": "1"}, flags...)
		held, err := os.Open(f.in("data"))
		check(t, err)
		defer held.Close()
		heldText := func() string {
			text, err := io.ReadAll(io.NewSectionReader(held, 0, 100))
			check(t, err)
			return string(text)
		}
		wantList(t, []string{heldText()}, "first")
		wantAbsent(t, f.in("new"))
		f.shell(`ls -l mnt; cd source; touch -r data ../stamp; printf later 1<>data; touch -r ../stamp data
			rm gone; touch new; printf 234 >>grown; chmod 600 grown`)
		eventually(t, func() error {
			_, goneErr := os.Lstat(f.in("gone"))
			_, newErr := os.Lstat(f.in("new"))
			if text, grown := heldText(), infoAt(t, f.in("grown")); text != "later" || goneErr == nil || newErr != nil || grown.Size() != 4 || grown.Mode() != 0o600 {
				return fmt.Errorf("data %q, gone: %w, new: %w, grown: %d bytes, %v", text, goneErr, newErr, grown.Size(), grown.Mode())
			}
			return nil
		})
	})
}

func TestAWorkingDirectorySurvivesItsRenameBehind(t *testing.T) {
	t.Parallel()
	for _, to := range []string{"new", "unvisited/new", "just-made/new"} {
		t.Run(to, func(t *testing.T) {
			t.Parallel()
			f := mounted(t, files{"old/sub/a": "fox", "unvisited/": ""})
			got := f.shell(`cd mnt/old/sub; to=$SOURCE/` + to + `; mkdir -p "${to%/*}"; mv "$SOURCE/old" "$to"; "$DOWSEFS" wait "$MNT"
				until echo fox >b; do ((SECONDS < 30)); sleep 0.01; done
				cat a; ls . .search/fox`)
			wantList(t, []string{got}, "fox.:\na\nb\n\n.search/fox:\na\nb\n")
			f.holdsExactly(to+"/sub/a", to+"/sub/b")
		})
	}
}

func TestWithoutTheWatcherOnlyScansSeeBehind(t *testing.T) {
	t.Parallel()
	f := mounted(t, files{"a": "fox"}, "--no-watch")
	f.shell(`echo fox >source/behind; echo fox >mnt/through`)
	f.ok("wait", f.mnt)
	f.expect("fox", "a", "through")
	wantList(t, []string{f.noticing().Watch}, "off")
	wantMention(t, f.ok("why", f.in("behind")), "not searchable yet", "wait --rescan")
	f.remount("--no-watch", "--rescan", "1s")
	f.shell(`echo fox >source/later`)
	f.comesToList("fox", "a", "behind", "later", "through")
}

// atOnceBehind runs a script in the source, all of whose events the indexer takes
// only after its end.
func (f *fixture) atOnceBehind(script string) {
	f.t.Helper()
	indexer := processWithID(f.t, f.status().IndexerPID)
	check(f.t, indexer.Signal(unix.SIGSTOP))
	defer func() { _ = indexer.Signal(unix.SIGCONT) }()
	f.shell("cd source\n" + script)
	check(f.t, indexer.Signal(unix.SIGCONT))
	f.ok("wait", f.mnt)
}

func TestEventsThatTheDiskHasOvertakenStillCount(t *testing.T) {
	t.Parallel()
	const forge = `touch -r d/a ../stamp; printf owl >d/a; touch -r ../stamp d/a; `
	for name, c := range map[string]struct {
		script string
		found  []string
	}{
		"a move into a folder that goes":    {`touch d/x; mv b d/; rm -r d`, []string{"link"}},
		"a link that moves and goes":        {`mv link l; echo owl >l; rm l`, []string{"a", "b"}},
		"a write in a folder that goes":     {`touch d/x; echo owl >d/linked; rm -r d`, []string{"b"}},
		"a write in a folder that is new":   {`mkdir n; ln b n/c; echo owl >n/c`, []string{"a", "link", "linked"}},
		"a hidden write before a rename":    {forge + `mv d/a e`, []string{"b", "link", "linked"}},
		"a hidden write in a moving folder": {`touch d/x; ` + forge + `mv d e`, []string{"b", "link", "linked"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, files{"d/a": "fox", "d/linked": "fox", "b": "fox"})
			check(t, os.Link(f.behind("d/linked"), f.behind("link")))
			f.mount()
			f.atOnceBehind(c.script)
			f.expect("fox", c.found...)
			f.ok("verify", "--content", f.mnt)
		})
	}
}
