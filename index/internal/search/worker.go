package search

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"dowsefs/index/internal/outline"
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
	// file is the last that was decided, whose counts hold for the next with its content.
	file wholeFile
}

// inParallel does n pieces of work, a few in each turn, until ctx ends or one fails.
func (e *Evaluator) inParallel(ctx context.Context, n int, work func(w *worker, i int)) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	perTurn := min(1+n/(64*cap(e.Turns)), 32)
	var taken atomic.Int64
	run := func() {
		w := &worker{Evaluator: e, ctx: ctx, fail: fail, texts: e.Texts()}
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
			if w.ctx.Err() != nil || !visit(text[:size], last && size == len(text)) {
				return false
			}
			text = text[size:]
		}
		return true
	})
	w.check(doc, err)
}

// outline returns an empty one for a document that cannot be read.
func (w *worker) outline(doc uint32) *outline.Outline { return outline.Read(w.storedOutline(doc)) }

func (w *worker) storedOutline(doc uint32) []byte {
	stored, err := w.texts.Outline(doc)
	w.check(doc, err)
	return stored
}

// check notes the outcome of reading a document.
func (w *worker) check(doc uint32, err error) {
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
