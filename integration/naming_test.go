package integration

import (
	"os"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestCollidingNamesGetTheirFolderWhateverTheOrder(t *testing.T) {
	t.Parallel()
	f := mounted(t, files{"a/README.md": "fox", "docs/api/readme.md": "fox fox fox", "c/notes.md": "fox"})
	want := []string{"README (a).md", "readme (docs, api).md", "notes.md"}
	for _, query := range []string{"fox", "fox sort=size", "fox sort=-size", "fox view=links"} {
		f.expect(query, want...)
	}
	f.unmount()
	f.mount()
	wantContent(t, f.in(".search/fox/readme (docs, api).md"), "fox fox fox")
	f.expect("fox", want...)
}

func TestEveryHitGetsAStableNameOfItsOwnThatFits(t *testing.T) {
	t.Parallel()
	long, deep := strings.Repeat("é", 125)+".md", strings.Repeat("d", 200)
	tree := files{}
	for _, path := range []string{
		"a/" + long, "b/" + long, "1/" + deep + "/" + deep + "/x.md", "2/" + deep + "/" + deep + "/x.md",
		"c/Same.md", "c/same.md", "a/b/y.md", "a, b/y.md", "y (a, b).md", "y.md",
	} {
		tree[path] = "fox " + path
	}
	f := mounted(t, tree)
	listed := names(t, f.in(".search/fox"))
	folded, contents := map[string]bool{}, map[string]bool{}
	for _, name := range listed {
		if len(name) > 255 || !utf8.ValidString(name) || !strings.HasSuffix(name, ".md") {
			t.Errorf("bad name %q", name)
		}
		folded[strings.ToLower(name)], contents[textAt(t, f.in(".search/fox/"+name))] = true, true
	}
	if len(listed) != len(tree) || len(folded) != len(tree) || len(contents) != len(tree) {
		t.Errorf("%d files are listed as %q", len(tree), listed)
	}
	f.expect("fox sort=-name", listed...)
}

func TestAListedNameKeepsOpeningItsFileAfterTheMatchEnds(t *testing.T) {
	t.Parallel()
	f := mounted(t, files{"a/n.txt": "todo", "b/": ""})
	hit := f.in(".search/todo/n.txt")
	f.expect("todo", "n.txt")
	check(t, os.WriteFile(hit, []byte("done"), 0o644))
	f.expect("todo")
	wantContent(t, hit, "done")

	files{"b/n.txt": "todo too"}.write(t, f.mnt)
	f.expect("todo", "n (b).txt")
	check(t, os.WriteFile(hit, []byte("saved again"), 0o644))
	wantContent(t, f.behind("a/n.txt"), "saved again")
	wantContent(t, f.behind("b/n.txt"), "todo too")

	check(t, os.Remove(f.in("a/n.txt")))
	f.expect("todo", "n (b).txt")
	wantAbsent(t, hit)
}

func TestAHitIsNeverMistakenForTheNoticeOfGaps(t *testing.T) {
	t.Parallel()
	f := mounted(t, files{"@incomplete.txt": "fox"})
	listed := names(t, f.in(".search/fox"))
	if len(listed) != 1 || slices.Contains(listed, "@incomplete.txt") {
		t.Fatalf("listed %q", listed)
	}
	wantContent(t, f.in(".search/fox/"+listed[0]), "fox")
}

func TestAListedNameFollowsItsFileToAnotherFolder(t *testing.T) {
	t.Parallel()
	f := mounted(t, files{"a/n.txt": "fox"})
	f.expect("fox", "n.txt")
	check(t, os.Rename(f.in("a"), f.in("b")))
	wantContent(t, f.in(".search/fox/n.txt"), "fox")
	f.expect("fox", "n.txt")
}
