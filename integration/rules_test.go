package integration

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestEachRuleSkipsItsOwnAndSaysSo(t *testing.T) {
	t.Parallel()
	skipped := map[string]string{
		".notes": "hidden", "$RECYCLE.BIN/x": "system", "node_modules/x": "dev", "app/dist/x": "package.json",
		"repo/x.o": "line 1 of repo/.gitignore", "x.bak": "--exclude *.bak",
	}
	tree := files{"app/package.json": "", "house/build/x": "mink", "repo/.git/": "", "repo/.gitignore": "*.o", "loose/.gitignore": "*", "loose/x": "mink"}
	for path := range skipped {
		tree[path] = "mink"
	}
	f := mounted(t, tree, "--exclude", "*.bak")
	wantList(t, f.search(f.mnt, "mink"), "house/build/x", "loose/x")
	for path, rule := range skipped {
		wantContent(t, f.in(path), "mink")
		wantMention(t, f.ok("why", f.in(path)), "not searchable", rule)
	}
	wantMention(t, f.ok("why", f.in("loose/x")), "searchable by name and content")
	if s := f.status(); s.Skipped != 9 {
		t.Errorf("status: %+v", s)
	}

	f.shell(`cd "$MNT"; rm app/package.json; touch house/Cargo.toml; : >repo/.gitignore; mv loose repo/`)
	wantList(t, f.search(f.mnt, "mink"), "app/dist/x", "repo/x.o")
	for _, step := range []struct {
		flags []string
		hits  int
	}{{[]string{"--rules", "none"}, 7}, {nil, 7}, {[]string{"--exclude", ""}, 8}, {[]string{"--rules", "hidden,system"}, 6}} {
		f.unmount()
		if f.mount(step.flags...); len(f.search(f.mnt, "mink")) != step.hits {
			t.Errorf("with %q: %q", step.flags, f.search(f.mnt, "mink"))
		}
	}
	wantRefusal(t, f.run("index", "--rules", "hiden", f.source), "hidden, dev")
}

func TestTheGitignoreRuleAgreesWithGit(t *testing.T) {
	t.Parallel()
	needPrograms(t, "git")
	patterns := strings.Fields(`*.o !*.o a !a b/ !b/ /a /c.o a/b !a/b **/c.o a/** * !*/ !c.o ?.txt [ab]/c.o`)
	random := rand.New(rand.NewPCG(1, 2))
	f := newFixture(t, nil)
	for repo := range 25 {
		tree := files{}
		for _, folder := range []string{"", "a/", "b/", "a/a/", "a/b/", "b/a/"} {
			folder = fmt.Sprint(repo, "/", folder)
			tree[folder+"c.o"], tree[folder+"d.txt"] = "", ""
			for range random.IntN(3) {
				tree[folder+".gitignore"] += patterns[random.IntN(len(patterns))] + "\n"
			}
		}
		tree.write(t, f.source)
	}
	want := strings.Fields(f.shell(`cd "$SOURCE"; for r in *; do git init -q "$r"
		git -C "$r" -c core.excludesFile= ls-files -o --exclude-standard | sed "s|^|$r/|"; done`))
	slices.Sort(want)
	f.ok("index", "--rules", "gitignore", f.source)
	wantList(t, f.search(f.source, "type=file"), want...)
}
