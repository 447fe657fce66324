package query

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestPlacesAreInTheTextAsItWasWritten(t *testing.T) {
	for _, c := range []struct {
		term, text string
		want       []string
	}{
		{"cafe", "Größe: Cafe\u0301, CAFÉ, cafes", []string{"Cafe\u0301", "CAFÉ"}},
		{"strasse", "ﬁne Straße", []string{"Straße"}},
		{"{annual report}", "the Annual\n  report, annually", []string{"Annual\n  report"}},
		{"header", "parseHTTPHeader(x)", []string{"Header"}},
		{"budg*", "Budgets, rebudget", []string{"Budgets"}},
		{"budget~", "budgte, myBudgit, gadget", []string{"budgte", "Budgit"}},
		{"C++", "C, c++", []string{"c++"}},
		{"防火", "请检查防火墙", []string{"防火"}},
		{"ประชุม", "การประชุมที่", []string{"ประชุม"}},
		{"كتب", "هو كَتَبَ لي", []string{"كَتَبَ"}},
		{"l'oeuvre", "de L’Œuvre", []string{"L’Œuvre"}},
		{"after", "\xff\xfeafter", []string{"after"}},
	} {
		var got []string
		for _, place := range contentOf(t, c.term).Places([]byte(c.text)) {
			got = append(got, c.text[place.Start:place.End])
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s in %q is at %q, want %q", c.term, c.text, got, c.want)
		}
	}
}

func TestATextHasPlacesExactlyIfItMatches(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := texts(60).Draw(t, "text")
		for range 20 {
			c := newContent(texts(3).Draw(t, "term"), rapid.Bool().Draw(t, "literal"))
			if c.prefix = rapid.Bool().Draw(t, "prefix"); len(c.pieces) == 0 {
				continue
			}
			if places, matches := c.Places([]byte(text)), matchesIn(c, text, whole); len(places) > 0 != (matches > 0) {
				t.Fatalf("%d matches, at %v", matches, places)
			}
		}
	})
}
