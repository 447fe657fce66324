package integration

import (
	"os"
	"strings"
	"syscall"
	"testing"
)

func TestAnUnpluggedSourceIsSearchedAndItsHitsAreMarked(t *testing.T) {
	t.Parallel()
	f := newFixture(t, files{"d/a.txt": "okapi", "d/b.txt": "okapi"})
	f.ok("index", f.source)
	check(t, os.Rename(f.source, f.source+".away"))
	for range 2 { // first the folder is gone, and then it is an empty mountpoint
		for _, args := range [][]string{{"search", f.behind("d"), "okapi"}, {"du", f.behind("d")}, {"dupes", f.source}, {"search", "--all", "okapi"}} {
			result := f.run(append(args, "--json")...)
			wantMention(t, result.stdout, f.behind("d/b.txt"), `"offline":`)
			if wantMention(t, result.stderr, "offline"); result.code != 0 {
				t.Errorf("%q: %+v", args, result)
			}
		}
		if list := f.records("list"); list[0].State != "offline" || list[0].Files != 2 {
			t.Errorf("got %+v", list)
		}
		check(t, os.MkdirAll(f.source, 0o755))
	}
	check(t, syscall.Rename(f.source+".away", f.source))
	if hits := f.ok("search", "--json", f.source, "okapi"); strings.Contains(hits, "offline") {
		t.Errorf("back again, the hits are %s", hits)
	}
	wantList(t, f.search(f.source, "okapi"), "d/a.txt", "d/b.txt")
	wantRefusal(t, f.run("search", f.behind("typo"), "okapi"), "no such file")
}

func TestEveryKnownIndexIsListedAndSearched(t *testing.T) {
	t.Parallel()
	f := newFixture(t, files{"a.txt": "okapi", "draft.txt": "okapi"})
	wantRefusal(t, f.run("search", "--all", "okapi"), "no index yet")
	files{"usb/b.txt": "a longer okapi"}.write(t, f.dir)
	f.mount()
	f.ok("index", "--index", "elsewhere", "usb")
	list := f.records("list")
	if len(list) != 2 || list[0].Mountpoint != f.mnt || list[1].Source != f.dir+"/usb" || list[1].Index != f.dir+"/elsewhere" || list[1].State != "idle" || list[1].Size == 0 {
		t.Fatalf("got %+v", list)
	}
	wantMention(t, f.ok("list"), "SOURCE", f.source, f.dir+"/usb")
	wantList(t, strings.Fields(f.ok("search", "--all", "-draft", "okapi", "sort=size")), f.dir+"/usb/b.txt", f.behind("a.txt"))
	wantList(t, strings.Fields(f.ok("search", "okapi", "sort=name", "limit=1", "--all")), f.behind("a.txt"))

	files{"elsewhere/format": "dowsefs index format 99\n"}.write(t, f.dir)
	if result := f.run("search", "--all", "okapi"); result.code != 2 || !strings.Contains(result.stdout, "a.txt") || !strings.Contains(result.stderr, "format 99") {
		t.Errorf("with an index that does not open: %+v", result)
	}
	wantMention(t, f.ok("list"), "failed")
}
