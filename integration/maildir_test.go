package integration

import "testing"

func TestDotFoldersAreIndexedWhileTheyAreThoseOfAMaildir(t *testing.T) {
	t.Parallel()
	tree := files{"mail/cur/a": "fox", "mail/.Sent/cur/b": "fox", "mail/.notmuch/c": "fox", "later/.Sent/cur/d": "fox"}
	throughAndBehind(t, tree, func(f *fixture, change func(string)) {
		f.expect("fox", "a", "b")
		wantMention(f.t, f.ok("why", f.in("mail/.Sent/cur/b")), "name and content")
		wantMention(f.t, f.ok("why", f.in("mail/.notmuch/c")), "hidden")
		change(`mkdir mail/.Work mail/.private`)
		change(`touch mail/.Work/dovecot-uidlist; echo fox >mail/.private/e`)
		change(`mkdir mail/.Work/cur later/cur; echo fox >mail/.Work/cur/f`)
		f.expect("fox", "a", "b", "d", "f")
		change(`mv mail/.Work mail/.Done; mv mail/.Sent .Sent; rmdir later/cur`)
		f.expect("fox", "a", "f")
	})
}
