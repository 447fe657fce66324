package folders

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"dowsefs/query"
)

func namesOf(paths ...string) []string {
	var hits []query.Hit
	for _, path := range paths {
		hits = append(hits, query.Hit{Path: path})
	}
	return nameHits(hits, func(string, query.Hit) bool { return true })
}

func TestCollidingNamesGetTheirFolders(t *testing.T) {
	got := namesOf("docs/api/README.md", "b/readme.MD", "README.md", "c/notes.md", "a/.profile", "b/.profile", "a/@incomplete.txt")
	want := []string{"README (docs, api).md", "readme (b).MD", "README.md", "notes.md", ".profile (a)", ".profile (b)", "@incomplete (a).txt"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestNamesAreUniqueAndFitInAnyOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	parts := []string{"a", "A", "a, a", "a (a)", "a.md", "a (a).md", "é", "e\u0301", incompleteFile, strings.Repeat("я", 125) + ".md"}
	for range 500 {
		var paths []string
		for range 12 {
			path := parts[random.IntN(len(parts))]
			for range random.IntN(3) {
				path = parts[random.IntN(len(parts))] + "/" + path
			}
			paths = append(paths, path)
		}
		slices.Sort(paths)
		paths = slices.Compact(paths)
		names, seen := namesOf(paths...), map[string]bool{incompleteFile: true}
		for _, name := range names {
			if seen[caseKey(name)] || len(name) > longestName || !utf8.ValidString(name) || strings.Contains(name, "/") {
				t.Fatalf("%q is unfit among %q", name, names)
			}
			seen[caseKey(name)] = true
		}
		slices.Reverse(paths)
		if slices.Reverse(names); !slices.Equal(namesOf(paths...), names) {
			t.Fatalf("the names of %q depend on their order", paths)
		}
	}
}
