package integration

import (
	"os"
	"strings"
	"syscall"
	"testing"
)

var searchesFolderEntries = []string{"@forget", "@help.txt", "@search.html"}

func TestASambaClientSearchesWithNewFolder(t *testing.T) {
	t.Parallel()
	s := overSamba(t, reports, "", "--searches-folder", "Searches")
	does := func(commands string) {
		t.Helper()
		if output := s.client("cd Searches; " + commands); strings.Contains(output, "NT_STATUS") {
			t.Fatal(output)
		}
	}
	s.lists("", "Searches", "a.txt", "d", "e.txt")
	s.lists("Searches", searchesFolderEntries...)
	does(`mkdir "New folder"; rename "New folder" "{annual report} ext=txt"; mkdir "New folder"; rename "New folder" "annual sice=1M"`)
	s.lists("Searches/{annual report} ext=txt", "a.txt", "b.txt")
	s.holds("Searches/{annual report} ext=txt/b.txt", "annual report")

	s.lists("Searches/annual sice=1M", "@error.txt")
	wantMention(t, s.client(`get "Searches/annual sice=1M/@error.txt" -`), "character 8", "sice=1M", "the fields are", "Rename this folder")
	for _, name := range []string{"@help.txt", "@search.html", "@results/annual.html", "@results/annual.csv"} {
		s.holds("Searches/"+name, textAt(t, s.f.in("Searches/"+name)))
	}

	does(`rename "annual sice=1M" "@forget/annual sice=1M"`)
	s.lists("Searches", append(searchesFolderEntries, "{annual report} ext=txt")...)
	s.lists("Searches/@forget")
	s.client(`deltree Searches`)
	s.f.wantFiles("a.txt", "d/b.txt", "d/c.md", "e.txt")
}

func TestEachUsersSearchesLastAndTheFolderIsOnlyAtTheTop(t *testing.T) {
	t.Parallel()
	f := sharedMount(t, reports, "", "--searches-folder", "Searches")
	a, b := account{f, userA}, account{f, userB}
	a.shell(`mkdir mnt/Searches/{ext=md,'   ',.txt,'owner=no-such-user'}`)
	b.shell(`mkdir mnt/Searches/ext=txt; test ! -e mnt/Searches/ext=md`)
	f.unmount()
	f.mount("--allow-other", "--searches-folder", "Searches")
	a.sees(`cd mnt/Searches; find . -mindepth 2; ls ../.search/@saved`,
		"./ext=md/c.md", "./   /@error.txt", "./.txt/a.txt", "./.txt/b.txt", "./.txt/e.txt", "./owner=no-such-user/@error.txt")
	b.sees(`rmdir mnt/Searches/ext=txt; ls mnt/Searches`, searchesFolderEntries...)

	wantAbsent(t, f.in("d/Searches"))
	check(t, os.Mkdir(f.in("d/Searches"), 0o755))
	wantErrno(t, "a real folder in its place", syscall.Rename(f.in("d/Searches"), f.in("Searches")), syscall.EROFS)
	wantErrno(t, "forgetting a real folder", syscall.Rename(f.in("d"), f.in("Searches/@forget/d")), syscall.EROFS)
	wantErrno(t, "renaming the help", syscall.Rename(f.in("Searches/@help.txt"), f.in("Searches/help")), syscall.EROFS)
	wantErrno(t, "a long name", os.Mkdir(f.in("Searches/"+strings.Repeat("a", 256)), 0o755), syscall.ENAMETOOLONG)
}

func TestARealEntryWinsOverTheSearchesFolder(t *testing.T) {
	t.Parallel()
	needFUSE(t)
	f := newFixture(t, files{"Searches/mine": "kept"})
	wantRefusal(t, f.run("mount", "--searches-folder", "a/b", f.source, f.mnt), "--searches-folder")
	wantRefusal(t, f.run("mount", "--searches-folder", ".search", f.source, f.mnt), "another name")
	wantMention(t, f.run("mount", "--searches-folder", "Searches", "--show-search", f.source, f.mnt).stderr, "hides the searches folder")
	wantList(t, names(t, f.mnt), ".search", "Searches")
	wantList(t, names(t, f.in("Searches")), "mine")
	check(t, os.Rename(f.in("Searches"), f.in("Old")))
	wantList(t, names(t, f.mnt), ".search", "Old", "Searches")
}
