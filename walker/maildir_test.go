package walker

import (
	"path"
	"slices"
	"testing"
)

func TestTheRuleHiddenLetsInOnlyTheFoldersOfAMaildir(t *testing.T) {
	wanted := []string{"alone/.Sent/cur/m", "alone/.Sent/maildirfolder", "mail/.Begun/dovecot.index", "mail/.Work.2025/cur/m", "mail/cur/m"}
	s, _ := sourceWith(t, slices.Concat(wanted, []string{
		"mail/.notmuch/xapian/db", "mail/.uidvalidity", "mail/.Work.2025/.secret", "mail/.Work.2025/cur/.m", "mail/cur/.deep/cur/m",
		".maildir/cur/m", "project/.cache/cur/x", "project/.begun/tmp/x", "file/cur", "file/.Sent/cur/m",
	})...)
	found, _ := scanAll(t, s.WithRules(Rules{Hidden: true}), func(string) {})
	want := []string{"file", "file/cur", "project"}
	for _, name := range wanted {
		for ; name != "."; name = path.Dir(name) {
			want = append(want, name)
		}
	}
	slices.Sort(want)
	if want = slices.Compact(want); !slices.Equal(found, want) {
		t.Errorf("found %q, want %q", found, want)
	}
}

func TestADeliveryCallsForNoScan(t *testing.T) {
	s, _ := sourceWith(t, "mail/cur/m", "mail/.Sent/cur/m", "mail/.Sent/dovecot.index", ".config/x")
	for _, changed := range []string{"mail/cur/m", "mail/.Sent/cur/m", "mail/.Sent/dovecot.index", ".config/x"} {
		if got := s.WithRules(Rules{Hidden: true}).Affected(changed); got != nil {
			t.Errorf("%s affects %q", changed, got)
		}
	}
}
