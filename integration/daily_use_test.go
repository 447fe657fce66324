package integration

import (
	"strings"
	"testing"
)

func TestThePathIsTheCurrentFolderUnlessGiven(t *testing.T) {
	t.Parallel()
	f := mounted(t, files{"a": "fox", "d/b": "fox", "d/c": "fox"})
	wantMention(t, f.shell(`cd mnt/d; for command in wait pause resume status why verify du dupes set; do $DOWSEFS $command; done`),
		"idle", ".: searchable", "2 names compared", "6 B  ., in 2 files", "2 copies", "--mode content")
	wantText(t, f.shell(`cd mnt/d; $DOWSEFS search 'fox sort=name'`), "b\nc\n")
	wantRefusal(t, f.run("search"), "takes [PATH] QUERY...")
	wantText(t, f.shell(`cd mnt/d; $DOWSEFS search -name=b`), "c\n")
	wantRefusal(t, f.run("search", "-0", f.mnt), "the query is missing")
	wantRefusal(t, f.run("remove"), "takes SOURCE")
}

func TestLocksAndFolderNotesGiveNoTextAndNoProblem(t *testing.T) {
	t.Parallel()
	f := mounted(t, files{
		"~$report.docx": "\x03ann fox          \x03\x00a\x00n\x00n\x00", "~$plain.xlsx": "ann fox", ".~lock.x#": ",ann,fox,caf\xe9;",
		"Thumbs.db": "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1 fox", "DESKTOP.INI": "[.ShellClassInfo]\r\nfox=caf\xe9", "~$100 offer.docx": docxOf(t, "fox"),
	}, "--rules", "none")
	f.expect("text=fox", "~$100 offer.docx")
	wantText(t, f.ok("search", "--count", f.mnt, "name=report OR name=plain OR name=lock OR name=thumbs OR name=desktop"), "5\n")
	wantList(t, f.problems())
	wantMention(t, f.ok("why", f.in("Thumbs.db")), "locks and notes")
}

func TestADomainIsASearch(t *testing.T) {
	t.Parallel()
	f := mounted(t, files{"a": "write to ann@example.org", "b": "see example.org"})
	f.expect("@example.org", "a")
	f.expect("@example.org write", "a")
	for _, name := range []string{"@eaDir", "@incomplete.txt", "@help.txt.swp"} {
		wantAbsent(t, f.in(".search/"+name))
	}
}

func TestAnIndexThatIsNotMountedSaysHowOldItIs(t *testing.T) {
	t.Parallel()
	f := mounted(t, files{"a": "fox"})
	f.unmount()
	wantText(t, f.run("search", f.source, "fox").stderr, "")
	f.shell(`find state -type f -exec touch -d '121 hours ago' {} +`)
	for range 2 {
		wantMention(t, f.run("search", f.source, "fox").stderr, "is 5 days old")
	}
	f.ok("index", f.source)
	wantText(t, f.run("search", f.source, "fox").stderr, "")
}

func TestWhyAnswersForTheFileBehindASymlink(t *testing.T) {
	t.Parallel()
	f := mounted(t, files{"d/a": "fox", "d/.b": "fox"})
	f.shell(`ln -s mnt/d outside; cd mnt; ln -s d folder; ln -s d/.b link; ln -s nothing dangling; ln -s ../state away`)
	for path, want := range map[string]string{
		"outside/a": "name and content", "mnt/folder/a": "name and content", "source/folder/.b": "rule hidden", "mnt/link": "rule hidden",
		"mnt/.search/fox view=links/a": "name and content", "mnt/.search/fox/a": "name and content",
		"mnt/dangling": "only regular files", "mnt/away": "only regular files",
	} {
		wantMention(t, f.ok("why", path), want)
	}
}

func TestDupesLeavesOutSmallFilesAndDuGoesDeeper(t *testing.T) {
	t.Parallel()
	large := strings.Repeat("x", 1024)
	f := newFixture(t, files{"a/b/c/one": large, "a/two": large + large, "a/b/.skipped": "", "three": large, "s": "x", "t": "x"})
	f.ok("index", f.source)
	wantMention(t, f.ok("dupes", f.source), "in 2 sets")
	wantMention(t, f.ok("dupes", "--min-size", "1K", f.source), "1.0 KiB wasted in 1 set")
	wantRefusal(t, f.run("dupes", "--min-size", "1K OR x", f.source), "--min-size takes")

	paths := func(depth string) (paths []string) {
		for _, r := range f.records("du", "--depth", depth, "source") {
			paths = append(paths, r.Path)
		}
		return paths
	}
	wantList(t, paths("0"), "source")
	wantList(t, paths("2"), "source", "source/a", "source/a/two", "source/a/b", "source/three", "source/s", "source/t")
	wantMention(t, f.ok("du", "--json", "--depth", "2", "source"), `"source/a/b","kind":"folder","size":1024,"files":1,"children":1,"skipped":1`)
	wantRefusal(t, f.run("du", "--depth", "-1", f.source), "from 0 up")
}
