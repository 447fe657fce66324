package search

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"dowsefs/query"
	"dowsefs/walker"
)

type ranked struct {
	*Candidate
	name string
}

// looseness puts the exact hits of a loose search first.
func (c *Candidate) looseness() int {
	if c.IsLoose {
		return 1
	}
	return 0
}

// ordered sorts the matches, and applies the limit.
func ordered(q *query.Query, matches []Candidate) []ranked {
	order := sorted(q, matches)
	return order[:withinLimit(q, len(order))]
}

func withinLimit(q *query.Query, hits int) int { return min(cmp.Or(q.Limit, hits), hits) }

func sorted(q *query.Query, matches []Candidate) []ranked {
	order := make([]ranked, len(matches))
	for i := range matches {
		order[i].Candidate = &matches[i]
		if q.Order == query.ByName {
			_, name := walker.Split(matches[i].FullPath())
			order[i].name = query.Fold(name)
		}
	}
	slices.SortFunc(order, func(a, b ranked) int {
		var by int
		switch q.Order {
		case query.ByRank:
			by = cmp.Or(cmp.Compare(a.looseness(), b.looseness()), cmp.Compare(b.score, a.score))
		case query.ByDate:
			by = b.Modified.Compare(a.Modified)
		case query.BySize:
			by = cmp.Compare(b.Size, a.Size)
		case query.ByName:
			by = strings.Compare(a.name, b.name)
		}
		if by == 0 {
			return cmp.Or(strings.Compare(a.Path, b.Path), cmp.Compare(a.doc, b.doc), cmp.Compare(a.part, b.part))
		}
		return by
	})
	if q.Reverse {
		slices.Reverse(order)
	}
	return order
}

// Finish orders the matches, and makes hits of those within the limit.
func (e *Evaluator) Finish(ctx context.Context, matches []Candidate, request query.Request) ([]query.Hit, error) {
	return e.finish(ctx, ordered(e.Query, matches), request, func(*Candidate) error { return nil })
}

func (e *Evaluator) finish(
	ctx context.Context, order []ranked, request query.Request, describe func(*Candidate) error,
) ([]query.Hit, error) {
	if request.Lines {
		if err := e.addLines(ctx, order); err != nil {
			return nil, err
		}
	}
	if request.Snippets {
		if err := e.addSnippets(ctx, order); err != nil {
			return nil, err
		}
	}
	hits := make([]query.Hit, len(order))
	err := e.inParallel(ctx, len(order), func(w *worker, i int) {
		c := order[i].Candidate
		if err := describe(c); err != nil {
			w.fail(err)
		}
		hits[i] = c.Hit
	})
	if err != nil {
		return nil, err
	}
	return hits, nil
}
