package folders

import (
	"context"

	"dowsefs/fusefs/internal/calls"
	"dowsefs/query"
)

// contextSearcher is an [Index] whose searches can be called off.
type contextSearcher interface {
	SearchContext(context.Context, query.Request) (query.Result, error)
}

func searchIn(ctx context.Context, index Index, request query.Request) (query.Result, error) {
	if searcher, ok := index.(contextSearcher); ok {
		return searcher.SearchContext(ctx, request)
	}
	return index.Search(request)
}

// search is one run of a result's query, for all who wait for it.
type search struct {
	conditions
	// waiters is guarded by the result's mutex.
	waiters int
	cancel  context.CancelFunc
	// done is closed when the rest is set.
	done    <-chan struct{}
	listing *listing
	err     error
}

// join returns a search that reflects all changes up to the conditions: the running one if
// it does, or else a new one that calls run. The caller must leave it again.
func (r *result) join(under conditions, run func(context.Context) (*listing, error)) *search {
	r.mu.Lock()
	defer r.mu.Unlock()
	earlier := r.running
	if earlier != nil && earlier.waiters > 0 && earlier.equal(under) {
		earlier.waiters++
		return earlier
	}
	ctx, cancel := context.WithCancel(context.Background())
	s := &search{conditions: under, waiters: 1, cancel: cancel}
	r.searches.Add(1)
	s.done = calls.Start(func() {
		defer r.searches.Add(-1)
		if earlier != nil {
			<-earlier.done // or an older answer could replace a newer one
		}
		s.err = ctx.Err()
		if s.err == nil {
			s.listing, s.err = run(ctx)
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.running == s {
			r.running = nil
		}
	})
	r.running = s
	return s
}

// leave calls a search off if nobody else waits for it.
func (r *result) leave(s *search) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s.waiters--
	if s.waiters == 0 {
		s.cancel()
	}
}
