package index

import (
	"os"
	"slices"
	"testing"

	"dowsefs/query"
)

func TestAHiddenScopeLooksLikeAMissingOne(t *testing.T) {
	b := newBench(t, map[string]string{"hidden/real": "x"})
	check(t, os.Chmod(b.top, 0o755))
	check(t, os.Chmod(b.top+"/hidden", 0o700))
	gaps := func(scope string) []string {
		result, err := b.Search(t.Context(), query.Request{Text: "name=a", Scope: scope, Caller: query.Caller{UID: 61002}})
		check(t, err)
		return result.Gaps
	}
	if present, missing := gaps("hidden/real"), gaps("hidden/missing"); !slices.Equal(present, missing) {
		t.Errorf("%q, %q", present, missing)
	}
}

func TestHiddenFilesDoNotMoveTheRank(t *testing.T) {
	best := func(secret string) string {
		b := newBench(t, map[string]string{"1": "okapi", "2": "zebra", "hidden/3": secret})
		check(t, os.Chmod(b.top, 0o755))
		check(t, os.Chmod(b.top+"/hidden", 0o700))
		result, err := b.Search(t.Context(), query.Request{Text: "okapi OR zebra limit=1", Caller: query.Caller{UID: 61002}})
		check(t, err)
		return result.Hits[0].Path
	}
	if a, b := best("okapi hidden"), best("zebra hidden"); a != b {
		t.Errorf("the best hit is %s or %s, by what a hidden file holds", a, b)
	}
}
