package integration

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
)

var (
	neverSkipped = []string{"plain.txt", "essays/build/a", "essays/target/a", "essays/dist/a", "essays/node_modules", "app/package.json", "loose/a.log"}
	skippedBy    = map[string][]string{
		"hidden":    {".secret", "essays/.cache/a"},
		"system":    {"lost+found/a", "$RECYCLE.BIN/a", "essays/#recycle/a"},
		"dev":       {"app/node_modules/x/a", "app/dist/a", "app/build/a", "app/target/a", "essays/__pycache__/a"},
		"gitignore": {"repo/a.log", "repo/sub/b.log"},
	}
)

func treeForEveryRule() files {
	tree := files{"repo/.git/": "", "repo/.gitignore": "*.log\n", "loose/.gitignore": "*.log\n"}
	for _, path := range slices.Concat(append(slices.Collect(maps.Values(skippedBy)), neverSkipped)...) {
		tree[path] = "fox"
	}
	return tree
}

func TestEachRuleSkipsItsOwnAndSaysSo(t *testing.T) {
	t.Parallel()
	f := newFixture(t, treeForEveryRule())
	for _, rule := range []string{"hidden", "system", "none", "dev", "gitignore"} {
		f.mount("--rules", rule)
		want := slices.Clone(neverSkipped)
		for other, paths := range skippedBy {
			if other != rule {
				want = append(want, paths...)
			}
		}
		wantList(t, f.search(f.mnt, "fox"), slices.Sorted(slices.Values(want))...)
		for _, path := range skippedBy[rule] {
			wantMention(t, f.ok("why", f.in(path)), "not searchable", "the rule "+rule)
		}
		// .git counts under three rules, and two .gitignore files are hidden.
		if got, want := f.status().Skipped, len(skippedBy[rule])+map[string]int{"hidden": 3, "dev": 1, "gitignore": 1}[rule]; got != want {
			t.Errorf("--rules %s skips %d, want %d", rule, got, want)
		}
		f.ok("verify", f.mnt)
		f.unmount()
	}
}

func TestTheMountShowsWhatTheRulesSkip(t *testing.T) {
	t.Parallel()
	f := mounted(t, treeForEveryRule())
	f.holdsExactly(neverSkipped...)
	wantList(t, []string{f.fingerprint(f.mnt)}, f.fingerprint(f.source))
	skipped := f.status().Skipped
	f.shell(`cd mnt; echo fox >.new; echo fox >app/node_modules/new; echo fox >repo/new.log; mv plain.txt .plain; mv essays/.cache essays/cache`)
	f.holdsExactly(slices.Concat(neverSkipped[1:], []string{"essays/cache/a"})...)
	if got := f.status().Skipped; got != skipped+2 {
		t.Errorf("%d are skipped, want %d", got, skipped+2)
	}
}

// throughAndBehind gives a test a way to run a script in the mount or the source.
func throughAndBehind(t *testing.T, tree files, test func(f *fixture, change func(script string)), flags ...string) {
	t.Helper()
	for _, top := range []string{"mnt", "source"} {
		t.Run(top, func(t *testing.T) {
			t.Parallel()
			f := mounted(t, tree, flags...)
			test(f, func(script string) {
				t.Helper()
				f.shell("cd " + top + "\n" + script)
				f.ok("wait", f.mnt)
			})
			f.ok("verify", f.mnt)
		})
	}
}

func TestBuildFoldersAreSkippedOnlyWhileAManifestIsBesideThem(t *testing.T) {
	t.Parallel()
	throughAndBehind(t, files{"p/target/deep/a": "fox", "p/dist/b": "fox", "p/build": "fox", "q/": ""}, func(f *fixture, change func(string)) {
		f.expect("fox", "a", "b", "build")
		change(`touch p/Cargo.toml`)
		f.expect("fox", "build")
		wantMention(f.t, f.ok("why", f.in("p/target/deep/a")), "p/target", "Cargo.toml")
		change(`mv p/Cargo.toml q/`)
		f.expect("fox", "a", "b", "build")
		change(`mv p/dist q/`)
		f.expect("fox", "a", "build")
		change(`rm q/Cargo.toml`)
		f.expect("fox", "a", "b", "build")
	})
}

func TestExcludesFollowMovedFolders(t *testing.T) {
	t.Parallel()
	throughAndBehind(t, files{"a/raw/x": "fox", "b/raw/y": "fox", "z.bak": "fox", "keep.bak": "fox"}, func(f *fixture, change func(string)) {
		f.expect("fox", "keep.bak", "y")
		wantMention(f.t, f.ok("why", f.in("z.bak")), "--exclude *.bak")
		change(`mv a c; mv b a`)
		f.expect("fox", "keep.bak", "x")
	}, "--exclude", "/a/raw/", "--exclude", "*.bak", "--exclude", "!keep.bak")
}

func TestSettingsAreRememberedUntilNewOnesAreGiven(t *testing.T) {
	t.Parallel()
	f := newFixture(t, files{".a": "fox", "b.bak": "fox", "c,d.tmp": "fox"})
	f.ok("index", "--rules", "dev,system", "--exclude", "*.bak", f.source)
	f.mount()
	f.holdsExactly(".a", "c,d.tmp")
	f.remount("--exclude", "c,d.*")
	f.holdsExactly(".a", "b.bak")
	f.remount("--rules", "hidden")
	f.holdsExactly("b.bak")
	f.hasReadNothing()
	f.remount("--exclude", "")
	f.holdsExactly("b.bak", "c,d.tmp")
	f.unmount()
	wantMention(t, f.ok("status", "--json", f.source), `"skipped":1,`)
}

func TestBadRulesAreRefusedBeforeAnythingIsMade(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	for _, bad := range [][]string{
		{"--rules", "hiden"}, {"--rules", ""}, {"--rules", "none,dev"}, {"--rules", "dev,"},
		{"--exclude", "a\nb"}, {"--exclude", "\xff"}, {"--exclude", "[[:nonsense:]]"}, {"--exclude", "[abc"}, {"--exclude", "#drafts"},
	} {
		wantRefusal(t, f.run("index", bad[0], bad[1], f.source), bad[0])
		wantRefusal(t, f.run("mount", bad[0], bad[1], f.source, f.mnt), bad[0])
	}
	wantAbsent(t, filepath.Join(f.dir, "state"))
	wantAbsent(t, f.mnt)
}

func TestWhyTellsHowFarAnEntryIsSearchable(t *testing.T) {
	t.Parallel()
	f := mounted(t, files{"text": "fox", "folder/": "", "picture.png": "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR", "edited": "a", "gone": ""}, "--no-watch")
	f.shell(`ln -s .nowhere mnt/link; "$DOWSEFS" wait mnt; echo more >>source/edited; rm source/gone`)
	for path, want := range map[string]string{
		"text": "searchable by name and content", "picture.png": "image/png", "folder": "only regular files", "link": "only regular files",
		"edited": "has changed since", "gone": "gone now",
	} {
		wantMention(t, f.ok("why", f.in(path)), want)
	}
	wantRefusal(t, f.run("why", f.in("never")), "no such file")
	wantRefusal(t, f.run("why", f.in(".never")), "no such file")
	f.unmount()
	wantMention(t, f.ok("why", f.behind("edited")), "dowsefs index")
}

func TestWhyNamesTheBacklog(t *testing.T) {
	t.Parallel()
	f, release := heldUp(t)
	f.ok("mount", f.source, f.mnt)
	f.comesToList("slow", "@incomplete.txt", "slow.txt")
	wantMention(t, f.ok("why", f.in("slow.txt")), "backlog")
	release()
	f.ok("wait", f.mnt)
	wantMention(t, f.ok("why", f.in("slow.txt")), "name and content")
}

func TestWhyNamesAProblem(t *testing.T) {
	t.Parallel()
	f := newFixture(t, files{"locked": "fox"})
	if os.Geteuid() == 0 {
		f.shell(`chown -R 65534:65534 .`)
		f.as = &syscall.Credential{Uid: 65534, Gid: 65534}
	}
	check(t, os.Chmod(f.behind("locked"), 0))
	f.ok("index", f.source)
	wantMention(t, f.ok("why", f.behind("locked")), "problem", "read access")
}
