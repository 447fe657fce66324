package integration

import "testing"

func TestEditingGitsRulesTakesEffectAtOnce(t *testing.T) {
	t.Parallel()
	tree := files{"repo/.git/info/": "", "repo/a.log": "fox", "repo/sub/b.log": "fox", "repo/out/c": "fox"}
	throughAndBehind(t, tree, func(f *fixture, change func(string)) {
		change(`printf '*.log\nout/\n' >repo/.gitignore`)
		f.expect("fox")
		wantMention(f.t, f.ok("why", f.in("repo/out/c")), "line 2 of repo/.gitignore")
		change(`echo '!b.log' >repo/sub/.gitignore`)
		f.expect("fox", "b.log")
		change(`sed -i /out/d repo/.gitignore`)
		f.expect("fox", "b.log", "c")
		change(`echo c >"$MNT/repo/.git/info/exclude"`) // .git is skipped, and so not watched
		f.expect("fox", "b.log")
		change(`rm -r repo/.git`)
		f.expect("fox", "a.log", "b.log", "c")
		change(`mkdir repo/.git`)
		f.expect("fox", "b.log", "c")
		change(`rm repo/.gitignore`)
		f.expect("fox", "a.log", "b.log", "c")
	})
}

func TestAFolderTakesOnTheRulesOfTheWorkTreeItMovesTo(t *testing.T) {
	t.Parallel()
	tree := files{"repo/.git/": "", "repo/.gitignore": "*.log\n", "d/.gitignore": "*.tmp\n", "d/deep/a.log": "fox", "d/deep/b.tmp": "fox", "d/c": "fox"}
	throughAndBehind(t, tree, func(f *fixture, change func(string)) {
		f.expect("fox", "a.log", "b.tmp", "c")
		change(`mv d repo/`)
		f.expect("fox", "c")
		change(`mv repo renamed; echo fox >renamed/d/e.tmp`)
		f.expect("fox", "c")
		change(`mv renamed/d .`)
		f.expect("fox", "a.log", "b.tmp", "c", "e.tmp")
		change(`rm -r renamed; mkdir renamed; echo fox >renamed/f.log`)
		f.expect("fox", "a.log", "b.tmp", "c", "e.tmp", "f.log")
	})
}
