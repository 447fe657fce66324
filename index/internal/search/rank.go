package search

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"dowsefs/query"
	"dowsefs/walker"
)

// Content is scored by BM25, with a file's size for its length. A name that matches on a whole
// word outweighs any number of mentions in the text.
const saturation, lengthShare = 1.2, 0.75

var nameWorth = [...]float64{query.FitInside: 0.5, query.FitWord: 2.5, query.FitWhole: 4}

// corpus is what scores need to know of the whole source. Its zero value gives every term one
// weight. That is for guests, whom the true ones would tell what hidden files hold, and for other
// hosts, as the weights of one source say nothing of another's.
type corpus struct{ files, meanSize float64 }

func newCorpus(files int, size int64) corpus {
	return corpus{files: float64(files), meanSize: max(1, float64(size)/max(1, float64(files)))}
}

// rarity is the weight of a term that this many files have.
func (c corpus) rarity(files int) float64 {
	if c == (corpus{}) {
		return 1
	}
	return math.Log(1 + (max(c.files-float64(files), 0)+0.5)/(float64(files)+0.5))
}

// bulk is the number of mentions at which a file of this size gets half marks.
func (c corpus) bulk(size int64) float64 {
	const usualSize = 16 << 10
	return saturation * (1 - lengthShare + lengthShare*float64(size)/cmp.Or(c.meanSize, usualSize))
}

func score(s *step, c *Candidate, of subject) (sum float64) {
	switch node := s.node.(type) {
	case query.Not:
		return 0
	case *query.Name:
		return s.weight * of.nameScore(s)
	case query.Lookup:
		if !holds(s, c.id, of.passes) {
			return 0
		}
		mentions := float64(of.mentions(node))
		return s.weight * mentions * (saturation + 1) / (mentions + c.bulk)
	}
	for _, operand := range s.operands {
		sum += score(operand, c, of)
	}
	return sum
}

type ranked struct {
	*Candidate
	name string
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
			by = cmp.Compare(b.score, a.score)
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
func (e *Evaluator) Finish(ctx context.Context, matches []Candidate, snippets bool) ([]query.Hit, error) {
	return e.finish(ctx, ordered(e.Query, matches), snippets, func(*Candidate) error { return nil })
}

func (e *Evaluator) finish(
	ctx context.Context, order []ranked, snippets bool, describe func(*Candidate) error,
) ([]query.Hit, error) {
	wanted := wantedTerms(e.Query.Root, true)
	hits := make([]query.Hit, len(order))
	err := e.inParallel(ctx, len(order), func(w *worker, i int) {
		c := order[i].Candidate
		if snippets && c.doc != 0 {
			c.Snippet = w.snippet(c, wanted)
		}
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
