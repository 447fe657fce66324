package main

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"dowsefs/cmd/dowsefs/internal/home"
	"dowsefs/index"
	"dowsefs/query"
)

// answer is that of one index, with its hits under the paths that are to be shown.
type answer struct {
	name string
	query.Result
	err error
}

// searchAll asks every index of a cluster, or else every known one. One that fails is a
// gap, and the error at the end.
func searchAll(chosenIndex string, engine index.Engine, request query.Request) (all query.Result, failure error) {
	q, err := query.Parse(request.Text, time.Now())
	if err != nil {
		return all, err
	}
	if q.FindsCopies {
		return all, errors.New("is=copy keeps one file of each set below a folder; give a PATH in place of --all")
	}
	var answers []answer
	if engine.URL != "" {
		answers, err = askCluster(engine, request)
	} else {
		answers, err = askKnown(chosenIndex, request)
	}
	if err != nil {
		return all, err
	}
	var lists [][]query.Hit
	for _, a := range answers {
		if a.err != nil {
			a.Gaps = []string{a.err.Error()}
			if _, refused := errors.AsType[*query.Error](a.err); !refused || len(answers) == 1 {
				failure = exitError
			}
		}
		for _, gap := range a.Gaps {
			all.Gaps = append(all.Gaps, "In "+a.name+": "+gap)
		}
		lists, all.Suggestion = append(lists, a.Hits), cmp.Or(all.Suggestion, a.Suggestion)
	}
	all.Hits = merge(q, lists)
	return all, failure
}

func askKnown(chosenIndex string, request query.Request) ([]answer, error) {
	places, err := home.List(chosenIndex)
	if len(places) == 0 {
		return nil, cmp.Or(err, errors.New("there is no index yet; make one with dowsefs index or dowsefs mount"))
	}
	answers := make([]answer, len(places))
	for i, place := range places {
		a := &answers[i]
		a.name = cmp.Or(place.Source, place.Index)
		a.err = place.Err
		if a.err == nil {
			a.Result, a.err = target{Place: place.Place}.search(request, place.Source)
		}
	}
	return answers, nil
}

// merge takes the best of each list in turn, as the scores of two indexes do not compare.
func merge(q *query.Query, lists [][]query.Hit) (hits []query.Hit) {
	type identity struct{ path, part string }
	seen := map[identity]bool{} // one source may lie in another
	for rank := 0; len(lists) > 0; rank++ {
		lists = slices.DeleteFunc(lists, func(list []query.Hit) bool { return len(list) <= rank })
		for _, list := range lists {
			hit := list[rank]
			id := identity{path: hit.Path}
			if hit.Part != nil {
				id.part = hit.Part.Locator
			}
			if !seen[id] {
				hits, seen[id] = append(hits, hit), true
			}
		}
	}
	looseness := map[bool]int{true: 1}
	slices.SortStableFunc(hits, func(a, b query.Hit) int {
		if q.Reverse {
			a, b = b, a
		}
		switch q.Order {
		case query.ByDate:
			return b.Modified.Compare(a.Modified)
		case query.BySize:
			return cmp.Compare(b.Size, a.Size)
		case query.ByName:
			return strings.Compare(query.Fold(filepath.Base(a.FullPath())), query.Fold(filepath.Base(b.FullPath())))
		}
		return cmp.Compare(looseness[a.IsLoose], looseness[b.IsLoose])
	})
	if q.Limit > 0 {
		return hits[:min(q.Limit, len(hits))]
	}
	return hits
}
