package query

import (
	"errors"
	"testing"
	"time"
)

func parsed(t *testing.T, text string) *Query {
	t.Helper()
	q, err := Parse(text, now)
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return q
}

func wantTrees(t *testing.T, trees map[string]string) {
	t.Helper()
	for text, want := range trees {
		got := spell(parsed(t, text).Root)
		if got != want {
			t.Errorf("%q is read as %s, want %s", text, got, want)
		}
	}
}

func TestEachFieldAsksForItsOwnProperty(t *testing.T) {
	wantTrees(t, map[string]string{
		"from=ann TO=bob":          "(from=ann & to=bob)",
		"subject={big roof}":       "subject=big·roof",
		"title=budg* -author=ann~": "(title=budg… & -author=ann~)",
		"written=2024":             "written=2024-01-01..2025-01-01",
		"written=2023-06..2024-01": "written=2023-06-01..2024-02-01",
	})
}

func TestTheColonFormIsTheFieldOrThePhrase(t *testing.T) {
	wantTrees(t, map[string]string{
		"from:ann":         "(from=ann | from·ann)",
		"To:bob roof":      "((to=bob | to·bob) & roof)",
		"-title:plan":      "-(title=plan | title·plan)",
		"author:ann OR a":  "((author=ann | author·ann) | a)",
		"written:2024":     "(written=2024-01-01..2025-01-01 | written·2024)",
		"subject:{a roof}": "(subject=a·roof | (subject·a & roof}) | text:subject·a·roof | name:subject)",
	})
}

func TestTheColonFormWithoutAReadableValueStaysText(t *testing.T) {
	wantTrees(t, map[string]string{
		"to::string":    "to·string",
		"Subject: Roof": "(subject: & roof)",
		"from:":         "from:",
		"written:soon":  "written·soon",
		"title:a?c":     "like:title:a?c",
	})
}

func TestAFieldWithoutAReadableValueIsRefused(t *testing.T) {
	for _, text := range []string{"from=", "subject= roof", "title=a?c", "written=soon", "to=(a OR b)"} {
		_, err := Parse(text, now)
		var refusal *Error
		if !errors.As(err, &refusal) {
			t.Errorf("%q gives %v", text, err)
		}
	}
}

func TestFieldsAndPartsNeedContentButTheColonFormDoesNot(t *testing.T) {
	for text, want := range map[string]bool{
		"from=ann": true, "written=2024": true, "view=parts": true,
		"from:ann": false, "written:2024": false, "written:soon": false, "is=problem": false,
	} {
		refusal := parsed(t, text).NeedsContent
		if (refusal != nil) != want {
			t.Errorf("of %q, an index of names says %v", text, refusal)
		}
	}
}

func TestAWrittenDateMayMoveWithTheClock(t *testing.T) {
	for text, want := range map[string]bool{"written=today": true, "written:today": true, "written=2024": false} {
		got := parsed(t, text).Timely
		if got != want {
			t.Errorf("%q is timely: %v", text, got)
		}
	}
}

func TestProblemsAndPartsCanBeAskedFor(t *testing.T) {
	q := parsed(t, "is=Problem view=parts")
	if spell(q.Root) != spell(Or{Problem}) || q.View != ViewParts {
		t.Errorf("got %+v", q)
	}
}

func TestASenderIsFoundByNameAddressOrDomain(t *testing.T) {
	const ann = "Ann Lee <ann@example.org>"
	for _, c := range []struct {
		term, value string
		want        int
	}{
		{"ann", ann, 2},
		{"{ann lee}", ann, 1},
		{"{lee bob}", ann, 0},
		{"ANN@example.org", ann, 1},
		{"ann@example.org", "mary.ann@example.org", 0},
		{"ann@example.org", "ann@example.org.uk", 0},
		{"example.org", ann, 1},
		{"example.org", "ann@mail.example.org", 1},
		{"example.org", "ann@bad-example.org", 0},
		{"@example.org", ann, 1},
		{"@example.org", "ann@mail.example.org", 0},
	} {
		for _, name := range []string{"from=", "to="} {
			field := parsed(t, name+c.term).Root.(*Field)
			got := field.Count([]byte(c.value), new(Finder))
			if got != c.want {
				t.Errorf("%s%s is %d times in %q, want %d", name, c.term, got, c.value, c.want)
			}
		}
	}
}

func TestTheTermsOfDatesSortAsTheDatesDo(t *testing.T) {
	var before string
	for _, year := range []int{2, 1969, 1970, 2038, 2039, 9999} {
		term := WrittenTerm(time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC))
		if term <= before {
			t.Errorf("%d has the term %s, after %s", year, term, before)
		}
		before = term
	}
}
