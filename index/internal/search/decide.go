package search

import (
	"cmp"
	"context"
	"math"
	"slices"

	"dowsefs/index/internal/outline"
	"dowsefs/index/internal/tree"
	"dowsefs/query"
)

// subject is what a query is decided for: a file, or one of its parts.
type subject interface {
	// passes decides a test that the tree and the text index have left open.
	passes(query.Node) bool
	// mentions returns how often a term that it has occurs.
	mentions(query.Lookup) int
	// nameScore returns the worth of its name in the step of a name.
	nameScore(*step) float64
}

// Decide keeps the candidates that match, and scores them. It puts the parts that match in the place
// of a file that is split.
func (e *Evaluator) Decide(ctx context.Context, candidates []Candidate) ([]Candidate, error) {
	candidates = e.bySections(candidates)
	// Document numbers follow the order of the stored texts.
	slices.SortFunc(candidates, func(a, b Candidate) int { return cmp.Compare(a.doc, b.doc) })
	var parts []Candidate
	err := e.inParallel(ctx, len(candidates), func(w *worker, i int) {
		c := &candidates[i]
		if !c.isSplit {
			w.decide(c, w.wholeFile(c))
			return
		}
		found := w.decideParts(c)
		e.mu.Lock()
		defer e.mu.Unlock()
		parts = e.keepBest(append(parts, found...))
	})
	files := slices.DeleteFunc(candidates, func(c Candidate) bool { return !c.matches })
	if len(parts) == 0 {
		return files, err
	}
	return append(parts, files...), err
}

// keepBest drops the parts that can no longer be among the wanted hits, and only counts them. A
// mailbox may have millions.
func (e *Evaluator) keepBest(parts []Candidate) []Candidate {
	const slack = 4096
	wanted := cmp.Or(e.wanted, e.Query.Limit)
	if wanted == 0 || len(parts)/2 < wanted || len(parts) < slack {
		return parts
	}
	best := make([]Candidate, 0, len(parts))
	for i, part := range sorted(e.Query, parts) {
		if i < wanted {
			best = append(best, *part.Candidate)
		} else {
			e.passedOver.add(part.Candidate)
		}
	}
	return best
}

func (w *worker) decide(c *Candidate, s subject) {
	c.matches = holds(c.plan, c.id, s.passes)
	if c.matches && w.Query.Order == query.ByRank {
		c.score = scoring{w.Evaluator, c, s}.of(c.plan)
		c.IsLoose = c.plan.exact != nil && !holds(c.plan.exact, c.id, s.passes)
	}
}

func holds(s *step, id tree.ID, passes func(query.Node) bool) bool {
	if isSure := s.sure.Test(uint(id)); isSure || !s.possible.Test(uint(id)) {
		return isSure
	}
	switch s.node.(type) {
	case query.And:
		return !slices.ContainsFunc(s.operands, func(o *step) bool { return !holds(o, id, passes) })
	case query.Or:
		return slices.ContainsFunc(s.operands, func(o *step) bool { return holds(o, id, passes) })
	case query.Not:
		return !holds(s.operands[0], id, passes)
	}
	return passes(s.node)
}

// wholeFile is a file with all that is in it.
type wholeFile struct {
	*worker
	id  tree.ID
	doc uint32
	// counts has those of the terms that were looked for.
	counts map[query.Lookup]int
}

func (w *worker) wholeFile(c *Candidate) *wholeFile {
	f := &w.file
	if f.doc != c.doc {
		clear(f.counts)
	}
	if f.counts == nil {
		f.counts = map[query.Lookup]int{}
	}
	f.worker, f.id, f.doc = w, c.id, c.doc
	return f
}

func (f *wholeFile) passes(node query.Node) bool {
	term := node.(query.Lookup) // the tree decides all else
	n, isKnown := f.counts[term]
	if isKnown {
		return n > 0
	}
	for _, section := range f.texts.Sections(f.doc) {
		// The score of what is in the text index comes from there, so its first match is enough.
		if countsAll := f.isFresh(section); (n == 0 || countsAll) && f.mayHave(f.Terms[term], section) {
			n += f.count(term, section, countsAll)
		}
	}
	f.counts[term] = n
	return n > 0
}

func (f *wholeFile) mentions(term query.Lookup) int {
	return max(int(f.Terms[term].Counts.Of(f.doc)), min(f.counts[term], math.MaxUint8))
}

func (f *wholeFile) nameScore(s *step) float64 { return s.scores[f.id] }

// count reads a section, unless the text index knows.
func (f *wholeFile) count(term query.Lookup, section uint32, countsAll bool) (n int) {
	const stride = 16 << 10
	// The count of the last section covers the others.
	if found := f.Terms[term]; found.Exact && !found.Anywhere && !countsAll && section != f.doc {
		return int(found.Counts.Of(section))
	}
	words, isText := term.(*query.Content)
	if !isText {
		for _, part := range f.outline(section).Parts {
			n += f.countInFields(term, part)
		}
		return n
	}
	f.read(section, stride, func() { f.finder.Start(words) }, func(text []byte, last bool) bool {
		n += f.finder.Feed(text, last)
		return countsAll || n == 0
	})
	return n
}

func (w *worker) countInFields(term query.Lookup, part *outline.Part) (n int) {
	switch term := term.(type) {
	case *query.Field:
		for value := range part.Values(term.Property) {
			n += term.Count(value, &w.finder)
		}
	case query.Written:
		for date := range part.Dates() {
			if query.Date(term).Contains(date) {
				n++
			}
		}
	}
	return n
}
