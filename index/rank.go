package index

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"dowsefs/query"
	"dowsefs/walker"
)

// Content is scored by BM25, with a file's size for its length. A name that
// matches on a whole word outweighs any number of mentions in the text.
const saturation, lengthShare = 1.2, 0.75

var nameWorth = [...]float64{query.FitInside: 0.5, query.FitWord: 2.5, query.FitWhole: 4}

// corpus is what scores need to know of the whole source.
type corpus struct{ files, meanSize float64 }

// guestCorpus gives every term one weight. The true ones would let the order of
// hits tell a guest what the files hidden from them hold.
var guestCorpus = corpus{meanSize: 16 << 10}

func newCorpus(files int, size int64) corpus {
	return corpus{files: float64(files), meanSize: max(1, float64(size)/max(1, float64(files)))}
}

// rarity is the weight of a term that this many files have.
func (c corpus) rarity(files int) float64 {
	if c == guestCorpus {
		return 1
	}
	return math.Log(1 + (max(c.files-float64(files), 0)+0.5)/(float64(files)+0.5))
}

// bulk is the number of mentions at which a file of this size gets half marks.
func (c corpus) bulk(size int64) float64 {
	return saturation * (1 - lengthShare + lengthShare*float64(size)/c.meanSize)
}

func worthOf(mentions int, bulk float64) float64 {
	return float64(mentions) * (saturation + 1) / (float64(mentions) + bulk)
}

func (j *judge) score(s *step, c *candidate) float64 {
	switch n := s.node.(type) {
	case query.Not:
		return 0
	case *query.Content:
		if !j.holds(s, c) {
			return 0
		}
		return j.terms[n].weight * worthOf(max(int(j.terms[n].Counts.Of(c.doc)), min(j.counts[n], math.MaxUint8)), c.bulk)
	}
	score := s.scores[c.id]
	for _, operand := range s.operands {
		score += j.score(operand, c)
	}
	return score
}

type ranked struct {
	*candidate
	name string
}

// ordered sorts the hits, and applies the limit.
func ordered(q *query.Query, candidates []candidate) []ranked {
	order := make([]ranked, len(candidates))
	for i := range candidates {
		if order[i].candidate = &candidates[i]; q.Order == query.ByName {
			_, name := walker.Split(candidates[i].Path)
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
			return strings.Compare(a.Path, b.Path)
		}
		return by
	})
	if q.Reverse {
		slices.Reverse(order)
	}
	if q.Limit > 0 {
		return order[:min(q.Limit, len(order))]
	}
	return order
}

// finish orders the hits, and adds the details.
func (s *search) finish(ctx context.Context, candidates []candidate) ([]query.Hit, error) {
	order, reader := ordered(s.query, candidates), s.texts.Reader()
	defer reader.Close()
	snipper := s.snipper(ctx, reader)
	hits := make([]query.Hit, len(order))
	for i, c := range order {
		var err error
		if s.request.Snippets && c.doc != 0 {
			c.Snippet, err = snipper.snippet(c.doc)
		}
		if s.request.Details && c.doc != 0 && c.settled && err == nil {
			err = s.describe(c.candidate)
		}
		if hits[i] = c.Hit; err != nil {
			return nil, err
		}
	}
	return hits, nil
}

// describe adds what the record of the content has.
func (s *search) describe(c *candidate) error {
	content, err := s.catalog.Content(c.doc)
	if content.Doc == 0 {
		return err
	}
	if c.Hash = content.Hash[:]; content.Note.HasThumbnail && s.rights.Owner() {
		c.Thumbnail = s.thumbnailPath(content)
	}
	return err
}
