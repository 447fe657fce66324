package integration

import (
	"os"
	"strings"
	"testing"
)

// hashOfABC is the BLAKE3 hash of "abc".
const hashOfABC = "6437b3ac38465133ffb63b75273a8db548c558465d79db03fd359c6cd5bd9d85"

func TestDuplicatesAreEqualContentsInDifferentFiles(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("<b>long</b>", 100)
	f := mounted(t, files{
		"a.txt": "abc", "d/b.txt": "abc", "d/c.txt": "abc", "page.html": long, "d/page.txt": long,
		"empty1": "", "empty2": "", "alone": "xyz", "nothing/": "", "ruled/.hidden": "x",
	})
	f.shell(`cd $MNT; ln alone link; ln page.html same.html`)
	f.expect("is=duplicate", "a.txt", "b.txt", "c.txt", "page.html", "page.txt", "same.html")
	f.expect("hash="+hashOfABC, "a.txt", "b.txt", "c.txt")
	f.expect("hash:6437B -in=d", "a.txt")
	f.expect("hash=6437c")
	f.expect("is=empty", "empty1", "empty2", "nothing")
	wantList(t, f.duplicates(f.mnt), "d/page.txt page.html same.html", "a.txt d/b.txt d/c.txt")
	wantList(t, f.duplicates(f.in("d")), "b.txt c.txt")
	wantList(t, f.search(f.in("d"), "is=duplicate"), "b.txt", "c.txt", "page.txt")
	sets := f.records("dupes", f.mnt)
	if r := sets[1]; sets[0].Wasted != 1100 || r.Wasted != 6 || r.Copies != 3 || r.Hash != hashOfABC || r.ContentID != "ebcade81-1b4a-5e6a-8680-8b2012748d79" {
		t.Errorf("got %+v", sets)
	}
	wantMention(t, f.ok("dupes", f.mnt), "6 B wasted: 3 copies of 3 B", "same.html (another name", "in 2 sets")

	const group = "a.txt (3 B, 6437b3ac38465133)"
	wantList(t, names(t, f.in(".search/@duplicates/"+group)), "a.txt", "b.txt", "c.txt")
	if listed := strings.Split(f.shell(`ls -U $MNT/.search/@duplicates`), "\n"); len(listed) != 3 || listed[1] != group {
		t.Errorf("@duplicates lists %q", listed)
	}
	wantAbsent(t, f.in(".search/@duplicates/other"))
	f.shell(`cd $MNT; echo changed > d/page.txt; rm a.txt d/b.txt`)
	f.expect("@duplicates")
	if result := f.run("dupes", f.mnt); result != (outcome{code: 1}) {
		t.Errorf("without duplicates: %+v", result)
	}
}

func TestAFolderThatIsMountedTwiceHoldsNoDuplicates(t *testing.T) {
	t.Parallel()
	needRoot(t)
	f := newFixture(t, files{"a/only.txt": "the only copy", "b/": ""})
	f.shell(`mount --bind source/a source/b`)
	f.mount()
	wantList(t, f.search(f.mnt, "copy"), "a/only.txt", "b/only.txt")
	f.expect("is=duplicate")
}

func TestHashingLargeFilesHoldsUpNoText(t *testing.T) {
	t.Parallel()
	f := newFixture(t, files{})
	for _, name := range []string{"a.mkv", "b.mkv", "c.mkv", "d.mkv"} {
		files{name: ""}.write(t, f.source)
		check(t, os.Truncate(f.behind(name), 4<<40)) // hours of hashing
	}
	files{"note.txt": "okapi"}.write(t, f.source)
	needFUSE(t)
	f.ok("mount", f.source, f.mnt)
	eventually(t, func() error { return f.lists("okapi", "note.txt") })
	files{"new.txt": "an okapi"}.write(t, f.mnt)
	f.expect("okapi", "new.txt", "note.txt")
	wantMention(t, textAt(t, f.in(".search/is=duplicate/@incomplete.txt")), "not hashed yet")

	f.shell(`cd $MNT; truncate -s 20M a.mkv b.mkv; rm c.mkv d.mkv`)
	f.ok("wait", f.mnt)
	f.expect("is=duplicate", "a.mkv", "b.mkv")
	for range 5 {
		f.shell(`cd $MNT; head -c 17M /dev/urandom > x; cp x y`)
		f.expect("is=duplicate", "a.mkv", "b.mkv", "x", "y")
	}
}
