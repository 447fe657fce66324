package integration

import (
	"os"
	"strings"
	"testing"
)

func (f *fixture) copies(top string) []string {
	f.t.Helper()
	return strings.Fields(f.shell(`cd ` + top + `; $DOWSEFS search 'is=copy sort=name' || [ $? = 1 ]`))
}

func TestDeletingTheCopiesLeavesTheOldestOfEachSet(t *testing.T) {
	t.Parallel()
	f := newFixture(t, files{"old/a": "one", "b": "one", "d/c": "one", "d/e": "one", "d/f": "two", "-rf": "two", "g": "", "h": "", "i": "three"})
	f.shell(`cd source; touch -d 2001-01-01 old/a d/f; touch -d 2002-01-01 d/e; ln old/a a-again; ln b b-again; ln i i-again`)
	f.mount()
	wantList(t, f.copies("mnt"), "./-rf", "b", "b-again", "d/c", "d/e")
	wantList(t, f.copies("mnt/d"), "c")
	f.expect("is=copy in=d", "c", "e")
	wantRefusal(t, f.run("search", "--all", "is=copy"), "give a PATH")

	f.shell(`cd mnt; cp i fresh; $DOWSEFS search -0 is=copy | xargs -0 rm`)
	wantList(t, strings.Fields(f.shell(`cd source; find . -type f | sort`)), "./a-again", "./d/f", "./g", "./h", "./i", "./i-again", "./old/a")
}

func TestWhatHasChangedUnnoticedIsNoCopyAndHasNone(t *testing.T) {
	t.Parallel()
	for change, want := range map[string][]string{
		`rm a`:            {"c"},
		`rm a b`:          nil,
		`rm a; ln -s c a`: {"c"},
		`rm b; ln a b`:    nil, // which moves the change time of a
		`printf new > b`:  {"c"},
		`cp -p a t; printf new > a; touch -r t a`:    {"c"},
		`mv ../source ../unplugged; mkdir ../source`: nil,
	} {
		t.Run(change, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, files{"a": "one", "b": "one", "c": "one"})
			f.shell(`cd source; touch -d 2001-01-01 a; touch -d 2002-01-01 b`)
			f.ok("index", f.source)
			wantList(t, f.copies("source"), "b", "c")
			f.shell("cd source; " + change)
			wantList(t, f.copies("source"), want...)
			wantMention(t, f.run("search", f.source, "is=copy").stderr, "count as no copies")
		})
	}
}

func TestOneFolderThatIsReachedTwiceHasNoCopies(t *testing.T) {
	t.Parallel()
	needRoot(t)
	needPrograms(t, "bindfs")
	f := newFixture(t, files{"a/only": "the only one", "bound/": "", "served/": "", "merged/": ""})
	f.shell(`mkdir empty; cd source; mount --bind a bound; bindfs a served; mount -t overlay -o lowerdir=a:../empty overlay merged`)
	f.mount()
	wantList(t, f.search(f.mnt, "text=only"), "a/only", "bound/only", "merged/only", "served/only")
	f.expect("is=copy")
}

func TestAFileThatAUserCannotOpenMakesTheirsNoCopy(t *testing.T) {
	t.Parallel()
	f := sharedMount(t, files{"secret": "one", "a": "one", "b": "one"}, `touch -d 2001-01-01 secret; touch -d 2002-01-01 a; chmod 600 secret`)
	f.expect("is=copy", "a", "b")
	account{f, userA}.sees(`ls mnt/.search/is=copy`, "b")
}

func TestACopyWhoseNameHasALineBreakIsOnlyPrintedWithNULs(t *testing.T) {
	t.Parallel()
	f := newFixture(t, files{"a": "one", "x\na": "one"})
	f.shell(`touch -d 2001-01-01 source/a`)
	f.ok("index", f.source)
	result := f.run("search", "source", "is=copy")
	wantText(t, result.stdout, "")
	wantMention(t, result.stderr, "-0 prints them")
	wantText(t, f.ok("search", "-0", "source", "is=copy"), "source/x\na\x00")
}

func TestAFileThatWasEditedAndRenamedWithItsTimeKeptIsNoCopyAndHasNone(t *testing.T) {
	t.Parallel()
	for _, edited := range []string{"a", "b"} {
		f := newFixture(t, files{"a": "one", "b": "one"})
		f.shell(`cd source; touch -d 2001-01-01 a`)
		f.ok("index", f.source)
		f.shell(`cd source; name=` + edited + `; touch -r $name ../time; printf new 1<>$name; touch -r ../time $name; mv $name renamed`)
		f.ok("index", f.source)
		wantList(t, f.copies("source"))
	}
}

func TestOnAShareAFileIsNoCopyOfOneThatOnlyTheClientRemembers(t *testing.T) {
	f, drive := shareInside(t, kindFor(t, "bindfs", serverKinds...), files{"a": "one", "b": "one"})
	f.shell(`touch -d 2001-01-01 source/drive/a`)
	f.mount("--no-watch")
	wantList(t, f.copies("mnt"), "drive/b")
	check(t, os.Remove(drive.backing+"/a"))
	wantList(t, f.copies("mnt"))
}
