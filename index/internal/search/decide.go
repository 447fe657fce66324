package search

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"dowsefs/index/internal/textstore"
	"dowsefs/query"
)

// worker reads stored text for a search, on one goroutine.
type worker struct {
	*Evaluator
	ctx    context.Context
	fail   context.CancelCauseFunc
	texts  Texts
	finder query.Finder
	// counts has those of the terms that were looked for in doc.
	doc    uint32
	counts map[*query.Content]int
}

// inParallel does n pieces of work, a few in each turn, until ctx ends or one fails.
func (e *Evaluator) inParallel(ctx context.Context, n int, work func(w *worker, i int)) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	perTurn := min(1+n/(4*cap(e.Turns)), 32)
	var taken atomic.Int64
	run := func() {
		w := &worker{Evaluator: e, ctx: ctx, fail: fail, texts: e.Texts(), counts: map[*query.Content]int{}}
		defer w.texts.Close()
		for int(taken.Load()) < n && e.takeTurn(ctx) {
			from := int(taken.Add(int64(perTurn))) - perTurn
			for i := from; i < min(from+perTurn, n); i++ {
				work(w, i)
			}
			e.endTurn()
		}
	}
	var group sync.WaitGroup
	for range min(cap(e.Turns), n) - 1 {
		group.Go(run)
	}
	run()
	group.Wait()
	return context.Cause(ctx)
}

func (e *Evaluator) takeTurn(ctx context.Context) bool {
	if ctx.Err() != nil {
		return false
	}
	select {
	case e.Turns <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

func (e *Evaluator) endTurn() { <-e.Turns }

// read passes a text to visit in strides, until that returns false. It may begin more than once.
func (w *worker) read(doc uint32, stride int, begin func(), visit func(text []byte, last bool) bool) {
	if w.ctx.Err() != nil {
		return
	}
	err := w.texts.Read(doc, func(int64) { begin() }, func(text []byte, last bool) bool {
		for len(text) > 0 {
			size := min(len(text), stride)
			if !visit(text[:size], last && size == len(text)) {
				return false
			}
			text = text[size:]
		}
		return w.ctx.Err() == nil
	})
	if errors.Is(err, textstore.ErrLost) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.lost = append(w.lost, doc)
	} else if err != nil {
		w.fail(err)
	}
}

// Lost returns the documents whose stored text was needed, but not found.
func (e *Evaluator) Lost() []uint32 { return e.lost }

// Decide keeps the candidates that match, and scores them.
func (e *Evaluator) Decide(ctx context.Context, candidates []Candidate) ([]Candidate, error) {
	// Document numbers follow the order of the stored texts.
	slices.SortFunc(candidates, func(a, b Candidate) int { return cmp.Compare(a.doc, b.doc) })
	err := e.inParallel(ctx, len(candidates), func(w *worker, i int) {
		c := &candidates[i]
		if c.doc != w.doc {
			w.doc = c.doc
			clear(w.counts)
		}
		c.matches = w.holds(c.plan, c)
		if c.matches && e.Query.Order == query.ByRank {
			c.score = w.score(c.plan, c)
		}
	})
	return slices.DeleteFunc(candidates, func(c Candidate) bool { return !c.matches }), err
}

func (w *worker) holds(s *step, c *Candidate) bool {
	if isSure := s.sure.Test(uint(c.id)); isSure || !s.possible.Test(uint(c.id)) {
		return isSure
	}
	switch node := s.node.(type) {
	case *query.Content:
		return w.count(node) > 0
	case query.And:
		return !slices.ContainsFunc(s.operands, func(o *step) bool { return !w.holds(o, c) })
	case query.Or:
		return slices.ContainsFunc(s.operands, func(o *step) bool { return w.holds(o, c) })
	}
	return !w.holds(s.operands[0], c)
}

// count reads the current document. For one in the text index the first match is enough, as its
// score comes from there.
func (w *worker) count(term *query.Content) int {
	const stride = 8 << 10
	n, isKnown := w.counts[term]
	if isKnown {
		return n
	}
	countsAll := w.isFresh(w.doc)
	w.read(w.doc, stride, func() { w.finder.Start(term) }, func(text []byte, last bool) bool {
		n += w.finder.Feed(text, last)
		return countsAll || n == 0
	})
	w.counts[term] = n
	return n
}
