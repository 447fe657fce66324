package integration

import (
	"fmt"
	"os"
	"testing"
)

// byEachWayOfNoticing runs a test for the watcher, a rescan and the scan at a start.
// change runs a script in the source, and returns when the index has caught up.
func byEachWayOfNoticing(t *testing.T, tree files, test func(t *testing.T, f *fixture, change func(script string))) {
	t.Helper()
	for way, flags := range map[string][]string{"watched": nil, "rescanned": {"--no-watch"}, "stopped": nil} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, tree)
			f.ok("index", f.source)
			f.mount(flags...)
			test(t, f, func(script string) {
				t.Helper()
				if way == "stopped" {
					f.unmount()
				}
				f.shell("cd source\n" + script)
				switch way {
				case "watched":
					f.ok("wait", f.mnt)
				case "rescanned":
					f.ok("wait", "--rescan", f.mnt)
				default:
					f.mount()
				}
			})
			f.ok("verify", "--content", f.mnt)
		})
	}
}

func TestOldAndRestoredTimesHideNoChange(t *testing.T) {
	t.Parallel()
	byEachWayOfNoticing(t, files{"a": "first"}, func(_ *testing.T, f *fixture, change func(string)) {
		change(`echo ancient >../old; touch -d 2010-05-05 ../old; mv ../old .
			touch -r a ../stamp; printf later >a; touch -r ../stamp a`)
		f.expect("ancient date=2010", "old")
		f.expect("later", "a")
		f.expect("first")
	})
}

func TestAFileMadeInAFolderThatWasMovedInIsFound(t *testing.T) {
	t.Parallel()
	byEachWayOfNoticing(t, files{"a": ""}, func(_ *testing.T, f *fixture, change func(string)) {
		change(`mkdir -p ../new/deep; echo fox >../new/deep/came; mv ../new .; echo fox >new/deep/soon`)
		change(`echo fox >new/deep/late`)
		f.expect("fox", "came", "late", "soon")
		change(`mv new ..; echo fox >../new/deep/outside`)
		f.expect("fox")
		change(`mv ../new back`)
		change(`echo fox >back/deep/last`)
		f.expect("fox", "came", "last", "late", "outside", "soon")
	})
}

func TestMovesKeepIDsAndReadNothing(t *testing.T) {
	t.Parallel()
	tree := files{"a/x.txt": "fox x", "b/y.txt": "fox y", "c/deep/z.txt": "fox z", "m/one": "fox 1", "m/two": "fox 2", "p/p1": "fox p", "q/q1": "fox q"}
	byEachWayOfNoticing(t, tree, func(t *testing.T, f *fixture, change func(string)) {
		before := f.sightings("sort=name")
		change(`mv a/x.txt b/; mv b/y.txt a/renamed.txt; mkdir new; mv c new/d
			mv m/one m/t; mv m/two m/one; mv m/t m/two; mv p t; mv q p; mv t q`)
		after := f.sightings("sort=name")
		for from, to := range map[string]string{
			"a/x.txt": "b/x.txt", "b/y.txt": "a/renamed.txt", "c": "new/d", "c/deep": "new/d/deep", "c/deep/z.txt": "new/d/deep/z.txt",
			"p": "q", "q": "p", "p/p1": "q/p1", "q/q1": "p/q1",
		} {
			if after[to].ID != before[from].ID {
				t.Errorf("%s had the id %q, and %s has %q", from, before[from].ID, to, after[to].ID)
			}
		}
		f.holdsExactly("a/renamed.txt", "b/x.txt", "new/d/deep/z.txt", "m/one", "m/two", "p/q1", "q/p1")
		wantContent(t, f.in(".search/fox/x.txt"), "fox x")
		f.expect("text=1", "two")
		f.hasReadNothing()
	})
}

func TestAMoveExcusesNoWriteThroughAnotherLink(t *testing.T) {
	t.Parallel()
	byEachWayOfNoticing(t, files{"a": "first"}, func(_ *testing.T, f *fixture, change func(string)) {
		change(`ln a b`)
		change(`touch -r a ../stamp; printf later >a; touch -r ../stamp a; mv b c`)
		f.expect("later", "a", "c")
		change(`rm c; printf final >a; touch -r ../stamp a`)
		change(`ln a d`)
		f.expect("final", "a", "d")
	})
}

func TestAReusedInodeNumberLeavesNoStaleWords(t *testing.T) {
	t.Parallel()
	tree := files{}
	for i := range 20 {
		tree[fmt.Sprint("d/old", i)] = "first"
	}
	byEachWayOfNoticing(t, tree, func(t *testing.T, f *fixture, change func(string)) {
		// ext4 and XFS hand out a freed number at once. Size and time match too.
		change(`for i in {0..19}; do touch -r d/old$i ../stamp; rm d/old$i; printf later >d/new$i; touch -r ../stamp d/new$i; done`)
		f.expect("first")
		f.expect("name=old")
		wantList(t, f.search(f.in("d"), "later"), names(t, f.behind("d"))...)
	})
}

func TestMassDeletionsWhileStoppedAllLeaveTheIndex(t *testing.T) {
	t.Parallel()
	for _, count := range []int{2000, 20_000} {
		t.Run(fmt.Sprint(count), func(t *testing.T) {
			t.Parallel()
			if testing.Short() && count > 2000 {
				t.Skip("slow")
			}
			tree := files{"flat/kept": "fox"}
			for i := range count {
				tree[fmt.Sprint("flat/", i)] = "fox"
			}
			f := newFixture(t, tree)
			f.ok("index", f.source)
			for i := range count {
				check(t, os.Remove(f.behind(fmt.Sprint("flat/", i))))
			}
			f.mount()
			f.holdsExactly("flat/kept")
			f.expect("fox", "kept")
			f.hasReadNothing()
			f.ok("verify", f.mnt)
		})
	}
}
