package walker

import (
	"sync"
	"sync/atomic"
)

// helpers bounds the goroutines that join the listings of one file system. It is nil for one without
// a server, where they would gain nothing.
type helpers chan struct{}

const mostHelpers = 32

// each calls do for the numbers below n, together with the helpers that are free.
func (h helpers) each(n int, do func(i int)) {
	var next atomic.Int64
	work := func() {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			do(i)
		}
	}
	var group sync.WaitGroup
	for range min(n-1, cap(h)/2) {
		select {
		case h <- struct{}{}:
			group.Go(func() {
				work()
				<-h
			})
		default:
		}
	}
	work()
	group.Wait()
}
