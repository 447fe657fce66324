package main

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"dowsefs/cmd/dowsefs/internal/control"
	"dowsefs/cmd/dowsefs/internal/home"
	"dowsefs/query"
)

// searchAll asks every known index. One that fails is a gap, and the error at the end.
func searchAll(chosenIndex string, q *query.Query, request query.Request) (all query.Result, failure error) {
	places, err := home.List(chosenIndex)
	if len(places) == 0 {
		return all, cmp.Or(err, errors.New("there is no index yet; make one with dowsefs index or dowsefs mount"))
	}
	request.Caller, request.Patience = me(), patience
	var lists [][]query.Hit
	for _, place := range places {
		var result query.Result
		err := consultKnown(place, func(backend control.Backend) (err error) {
			result, err = backend.Search(request)
			return err
		})
		if err != nil {
			result.Gaps = []string{err.Error()}
			if _, refused := errors.AsType[*query.Error](err); !refused || len(places) == 1 {
				failure = exitError
			}
		}
		for i := range result.Hits {
			result.Hits[i].Path = filepath.Join(place.Source, result.Hits[i].Path)
		}
		for _, gap := range result.Gaps {
			all.Gaps = append(all.Gaps, "In "+cmp.Or(place.Source, place.Index)+": "+gap)
		}
		lists = append(lists, result.Hits)
	}
	all.Hits = merge(q, lists)
	return all, failure
}

// merge takes the best of each list in turn, as the scores of two indexes do not compare.
func merge(q *query.Query, lists [][]query.Hit) (hits []query.Hit) {
	seen := map[string]bool{} // one source may lie in another
	for rank := 0; len(lists) > 0; rank++ {
		lists = slices.DeleteFunc(lists, func(list []query.Hit) bool { return len(list) <= rank })
		for _, list := range lists {
			if !seen[list[rank].Path] {
				hits, seen[list[rank].Path] = append(hits, list[rank]), true
			}
		}
	}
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
			return strings.Compare(query.Fold(filepath.Base(a.Path)), query.Fold(filepath.Base(b.Path)))
		}
		return 0
	})
	if q.Limit > 0 {
		return hits[:min(q.Limit, len(hits))]
	}
	return hits
}
