package integration

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestOnlyTheLastSaveByRenameHits(t *testing.T) {
	t.Parallel()
	f := mounted(t, nil)
	for _, text := range []string{"one", "two", "three"} {
		files{"n.txt.tmp": text}.write(t, f.mnt)
		check(t, os.Rename(f.in("n.txt.tmp"), f.in("n.txt")))
	}
	f.expect("one OR two OR name=tmp")
	f.expect("three", "n.txt")
}

func TestARenamedFileIsFoundByItsNewNameAndTypeAlone(t *testing.T) {
	t.Parallel()
	f := mounted(t, files{"alpha.txt": "heron"})
	check(t, os.Rename(f.in("alpha.txt"), f.in("beta.txt")))
	f.expect("alpha")
	f.expect("beta heron ext=txt", "beta.txt")
	check(t, os.Rename(f.in("beta.txt"), f.in("beta.csv")))
	f.expect("ext=txt")
	f.expect("ext=csv heron type=spreadsheet", "beta.csv")
}

func TestAFileRecreatedInThreeFoldersHitsOnce(t *testing.T) {
	t.Parallel()
	f := mounted(t, files{"a/": "", "b/": "", "c/": ""})
	f.shell(`cd "$MNT"; echo stoat >a/s; rm a/s; echo stoat >b/s; rm b/s; echo stoat >c/s`)
	f.expect("stoat", "s")
	wantList(t, f.search(f.mnt, "stoat"), "c/s")
}

func TestToolsThatWalkTheMountSeeEachFileOnce(t *testing.T) {
	t.Parallel()
	needPrograms(t, "rsync")
	f := mounted(t, files{"a.txt": "fox", "d/b.txt": "fox", "d/e/c.txt": "fox"})
	f.expect("fox", "a.txt", "b.txt", "c.txt")
	f.shell(`walk() { cd "$1"; find . | sort; du -ab . | sort; }
		diff <(walk "$SOURCE") <(walk "$MNT")
		rsync -a "$MNT/" copy; diff -r "$SOURCE" copy`)
	if n := f.status().Searches; n != 1 {
		t.Errorf("%d searches ran, want 1", n)
	}
}

func TestProbesRunNoSearch(t *testing.T) {
	t.Parallel()
	f := mounted(t, files{"autorun.inf": "fox"})
	for _, probe := range []string{".Trash-1000", "desktop.ini", ".hidden", ".DS_Store", "Thumbs.db", "autorun.inf"} {
		wantAbsent(t, f.in(".search/"+probe))
		wantAbsent(t, f.in(".search/fox/"+probe))
	}
	wantAbsent(t, f.in(".search/@reserved"))
	infoAt(t, f.in(".search/fox"))
	if n := f.status().Searches; n != 0 {
		t.Errorf("%d searches ran", n)
	}
	wantList(t, names(t, f.in(".search")),
		"@duplicates", "@error.txt", "@help.txt", "@problems.txt", "@results", "@saved", "@search.html", "@status.txt", "@tags")
	f.expect("fox", "autorun.inf")
	wantContent(t, f.in(".search/fox/autorun.inf"), "fox")
}

func TestALongListingRunsOneSearch(t *testing.T) {
	heavy(t)
	t.Parallel()
	tree := files{}
	for i := range 22_000 {
		if i%22 == 0 {
			tree[fmt.Sprintf("d%d/hit%d", i%20, i)] = "tapir"
		} else {
			tree[fmt.Sprintf("d%d/other%d", i%20, i)] = ""
		}
	}
	f := mounted(t, tree)
	if hits := strings.Count(f.shell(`ls -l "$MNT/.search/tapir"`), " hit"); hits != 1000 {
		t.Errorf("%d hits, want 1000", hits)
	}
	if n := f.status().Searches; n != 1 {
		t.Errorf("%d searches ran, want 1", n)
	}
}

func TestAStatAloneShowsThatAResultChanged(t *testing.T) {
	t.Parallel()
	f := mounted(t, nil)
	folder := f.in(".search/fox")
	for _, change := range []func() error{
		func() error { return os.WriteFile(f.in("a"), []byte("fox"), 0o644) },
		func() error { return os.Rename(f.in("a"), f.in("b")) },
		func() error { return os.Link(f.in("b"), f.in("c")) },
		func() error { return os.Remove(f.in("c")) },
		func() error { return os.Truncate(f.in("b"), 0) },
		func() error { files{"d": "fox"}.write(t, f.source); f.ok("wait", "--rescan", f.mnt); return nil },
	} {
		listed, before := names(t, folder), infoAt(t, folder)
		check(t, change())
		if after := infoAt(t, folder); !after.ModTime().After(before.ModTime()) || !os.SameFile(before, after) {
			t.Errorf("from %q to %q: mtime %v, then %v; same inode: %v", listed, names(t, folder), before.ModTime(), after.ModTime(), os.SameFile(before, after))
		}
	}
}

func TestQueriesFindWhatPeopleMean(t *testing.T) {
	t.Parallel()
	const budget = "Q3_budget_final.txt"
	f := mounted(t, files{
		"a": "fox", "b": "fox owl", budget: "max_retry_count", "cjk": "请检查防火墙设置",
		"re\u0301sume\u0301": "na\u00efve", "\uff37\uff29\uff24\uff25": "narrow \uff46\uff55\uff4c\uff4c", "kana": "\uff76\uff9e\uff72\uff84\uff9e",
		"x/y/deep.pdf": "", "x/z/y/other": "", "100%": "", "50%41": "", `b\s`: "",
	})
	for query, want := range map[string]string{
		"fox !owl": "a", "fox NOT owl": "a", "fox -owl": "a",
		"budget": budget, "retry": budget, "max_retry_count": budget,
		"防火墙": "cjk", "墙": "cjk", "防墙": "",
		"r\u00e9sum\u00e9": "re\u0301sume\u0301", "nai\u0308ve": "re\u0301sume\u0301", "ガイド": "kana",
		"wide full \uff4e\uff41\uff52\uff52\uff4f\uff57": "\uff37\uff29\uff24\uff25",
		"in=x%2Fy": "deep.pdf", "%2A.pdf": "deep.pdf", "ext%3Apdf": "deep.pdf", "dee%3f.pdf": "deep.pdf",
		"%22fox owl%22": "b", "owl%7Cretry": budget + " b", "fox size%3E3": "b", "fox size%3C4": "a", "name=b%5Cs": `b\s`,
		"name=100%": "100%", "name=100%25": "100%", "name=50%41": "50%41",
	} {
		if got := strings.Join(names(t, f.in(".search/"+query)), " "); got != want {
			t.Errorf("%q lists %q, want %q", query, got, want)
		}
	}
}

func TestAwkwardNamesAreFoundAndOpen(t *testing.T) {
	t.Parallel()
	awkward := []string{"-rf", "50%2F.txt", "caf\xe9.txt", "two\nlines"}
	f := mounted(t, nil)
	for _, name := range awkward {
		files{name: "lynx " + name}.write(t, f.mnt)
	}
	f.expect("lynx", awkward...)
	f.expect("name=caf", "caf\xe9.txt")
	wantList(t, f.search(f.mnt, "lynx"), awkward...)
	for _, name := range awkward {
		wantContent(t, f.in(".search/lynx/"+name), "lynx "+name)
	}
}
