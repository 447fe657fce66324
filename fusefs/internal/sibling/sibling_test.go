package sibling

import (
	"slices"
	"testing"
)

func TestANameBuiltOnAListedOneIsBuiltOnTheRealOne(t *testing.T) {
	for _, c := range []struct {
		name, listed, real, want string
		role                     Role
	}{
		{".~lock.a (b).odt#", "a (b).odt", "a.odt", ".~lock.a.odt#", Lock},
		{".~lock.lock#", "lock", "lock", ".~lock.lock#", Lock},
		{"~$ntract.docx", "contract.docx", "contract.docx", "~$ntract.docx", Lock},
		{"~$inutes.docx", "minutes.docx", "minutes.docx", "~$inutes.docx", Lock},
		{"~$tes (b).docx", "notes (b).docx", "notes.docx", "~$notes.docx", Lock},
		{"~$ersicht (b).docx", "Übersicht (b).docx", "Übersicht.docx", "~$ersicht.docx", Lock},
		{"~$accounts (b).xlsx", "accounts (b).xlsx", "accounts.xlsx", "~$accounts.xlsx", Lock},
		{".a.swo", "a", "a", ".a.swo", Lock},
		{".profile.swp", ".profile", ".profile", ".profile.swp", Lock},
		{".#a", "a", "a", ".#a", Lock},
		{"a (b)~", "a (b)", "a", "a~", Backup},
		{"a.tmp", "a", "a", "a.tmp", Other},
		{"Cargo.lock", "Cargo", "Cargo", "Cargo.lock", Other},
		{".a.tmp.swp", "a", "a", ".a.tmp.swp", Other},
		{"a.txt~", "a", "a", "a.txt~", Other},
	} {
		p, ok := Match(c.name, c.listed)
		if !ok || p.On(c.real) != c.want || p.Role(c.real) != c.role {
			t.Errorf("%q gives %q with the role %d (%v), want %q with %d", c.name, p.On(c.real), p.Role(c.real), ok, c.want, c.role)
		}
		if c.role != Other && RoleOf(c.want) != c.role {
			t.Errorf("%q has the role %d by itself", c.want, RoleOf(c.want))
		}
	}
}

func TestANameThatOnlyContainsAnotherIsNotBuiltOnIt(t *testing.T) {
	for name, document := range map[string]string{"sedXa1b2c": "a", "4913": "4", "my a.txt": "a.txt", "a": "a", "~$": "a", "~$x.doc": "box.doc"} {
		if _, ok := Match(name, document); ok {
			t.Errorf("%q is taken to be built on %q", name, document)
		}
	}
}

func TestNoDocumentThatANameIsBuiltOnIsLeftOut(t *testing.T) {
	for _, prefix := range prefixes {
		for _, rest := range []string{"a", "a.odt#", ".a-b_c.txt.swp", "é (b).txt~", "~~", "#.#"} {
			name := prefix + rest
			documents, areAll := Documents(name)
			for from := range len(name) {
				for to := from + 1; areAll && to <= len(name); to++ {
					_, isBuiltOn := Match(name, name[from:to])
					if isBuiltOn && !slices.Contains(documents, name[from:to]) {
						t.Errorf("%q is built on %q, which is not among %q", name, name[from:to], documents)
					}
				}
			}
		}
	}
}
