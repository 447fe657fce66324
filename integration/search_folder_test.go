package integration

import (
	"os"
	"strings"
	"testing"
)

func TestEveryFolderSearchesWhatLiesBelowIt(t *testing.T) {
	t.Parallel()
	f := mounted(t, files{"a": "fox", "install/b": "fox", "install/sub/c": "fox", "installer/d": "fox"})
	wantList(t, names(t, f.in("install/.search/fox")), "b", "c")
	wantList(t, names(t, f.in("install/sub/.search/fox")), "c")
	wantList(t, names(t, f.in("install")), "b", "sub")
	wantList(t, names(t, f.mnt), "a", "install", "installer")
	f.shell(`cd "$MNT"; mv install moved; mkdir new`)
	wantList(t, names(t, f.in("moved/.search/fox")), "b", "c")
	wantList(t, names(t, f.in("new/.search/fox")))
}

func TestARealEntryWinsOverTheSearchFolderButCannotBeMade(t *testing.T) {
	t.Parallel()
	f := mounted(t, files{"real/.search/mine": "kept", "file": "", "folder/": ""})
	wantList(t, names(t, f.in("real")), ".search")
	wantList(t, names(t, f.in("real/.search")), "mine")
	wantContent(t, f.in("real/.search/mine"), "kept")
	name := f.in(".search")
	for what, err := range map[string]error{
		"mkdir": os.Mkdir(name, 0o755), "create": os.WriteFile(name, nil, 0o644),
		"symlink": os.Symlink("file", name), "link": os.Link(f.in("file"), name),
		"rename a file": os.Rename(f.in("file"), name), "remove": os.Remove(name),
	} {
		if err == nil {
			t.Errorf("%s succeeded", what)
		}
	}
	f.shell(`cd "$MNT"; if mv -T folder .search; then exit 1; fi`)
	wantList(t, names(t, f.source), "file", "folder", "real")
}

func TestTheSearchFolderCanBeRenamedAndShown(t *testing.T) {
	t.Parallel()
	f := mounted(t, files{"d/a": "fox"}, "--search-dir", "Find it", "--show-search")
	wantList(t, names(t, f.mnt), "Find it", "d")
	wantList(t, names(t, f.in("d")), "a")
	wantList(t, names(t, f.in("d/Find it/fox")), "a")
	wantAbsent(t, f.in(".search"))
	check(t, os.Mkdir(f.in(".search"), 0o755))
	if n := strings.Count(f.shell(`find "$MNT" -name a`), "\n"); n != 1 {
		t.Errorf("find saw the file %d times", n)
	}
}

func TestHelpAndStatusAreFilesOfTheSizeTheyClaim(t *testing.T) {
	t.Parallel()
	f := mounted(t, files{"a": "fox", "b": "owl"})
	wantMention(t, textAt(t, f.in(".search/@help.txt")), " OR ", "ext=", "size=", "date=", "view=tree", "@error.txt")
	wantMention(t, textAt(t, f.in(".search/@status.txt")), "idle", "2 files")
	wantContent(t, f.in(".search/@error.txt"), "")
	wantContent(t, f.in(".search/@problems.txt"), "")
	for _, name := range []string{"@error.txt", "@help.txt", "@problems.txt", "@status.txt"} {
		if size, text := infoAt(t, f.in(".search/"+name)).Size(), textAt(t, f.in(".search/"+name)); size != int64(len(text)) {
			t.Errorf("%s claims %d bytes and has %d", name, size, len(text))
		}
	}
}
