package remote

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"dowsefs/index/internal/fulltext/cluster"
	"dowsefs/index/internal/schedule"
	"dowsefs/index/internal/search"
	"dowsefs/index/internal/tree"
	"dowsefs/query"
)

func newPage() *page {
	return &page{
		Hosted: &Hosted{}, repeated: map[string]bool{"aa11": true},
		tree: tree.New(), entries: map[tree.ID]*cluster.Entry{},
	}
}

func TestAPageOfAnotherHostIsSearchedLikeALocalTree(t *testing.T) {
	p := newPage()
	ids, err := p.fill([]*cluster.Entry{
		{Path: []byte("tax/2020/form.txt"), Kind: query.File, Size: 10, Hash: "aa11", Owners: []string{"7", "ann"}},
		{Path: []byte("tax"), Kind: query.Folder, Size: 10},
		{Path: []byte("taxi.txt"), Kind: query.File, Empty: true, Tags: []string{"red", "blue"}},
	})
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]string{
		"name=tax":     "tax taxi.txt",
		"name=2020":    "", // that folder is on another page
		"in=tax":       "tax/2020/form.txt",
		"size>5":       "tax tax/2020/form.txt",
		"owner=ann":    "tax/2020/form.txt",
		"is=duplicate": "tax/2020/form.txt",
		"is=empty":     "taxi.txt",
		"tag=blue":     "taxi.txt",
	} {
		q, err := query.Parse(text, time.Now())
		if err != nil {
			t.Fatal(err)
		}
		e := &search.Evaluator{Query: q}
		var paths []string
		for _, c := range e.Narrow(t.Context(), &p.tree.Reader, p, ids) {
			paths = append(paths, c.Path)
		}
		slices.Sort(paths)
		if got := strings.Join(paths, " "); got != want {
			t.Errorf("%s finds %q, want %q", text, got, want)
		}
	}
}

func TestADamagedEntryFailsItsPage(t *testing.T) {
	entries := []*cluster.Entry{{Path: []byte("file"), Kind: query.Special + 1}}
	for _, path := range []string{"", "/file", "a//b", "a/", strings.Repeat("x", 5000)} {
		entries = append(entries, &cluster.Entry{Path: []byte(path), Kind: query.File})
	}
	for _, e := range entries {
		if _, err := newPage().fill([]*cluster.Entry{e}); err == nil {
			t.Errorf("%.20q of kind %d is accepted", e.Path, e.Kind)
		}
	}
}

func TestAFloodOfChangesBecomesOneComparisonOfAll(t *testing.T) {
	p := &Publisher{Schedule: schedule.New(schedule.Config{Now: time.Now})}
	for i := range 60_000 {
		p.Touch(strconv.Itoa(i), false)
	}
	if len(p.next.touched) != 1 || !p.next.touched[""] || !p.Schedule.Progress().Storing {
		t.Errorf("%d paths wait, with %+v", len(p.next.touched), p.Schedule.Progress())
	}
}
