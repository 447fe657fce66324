package life

import "time"

// Pool runs each piece of work on a goroutine of its own, but takes one that is idle if it can. A
// new one has to grow its stack, which would be a tenth of the time of a scan.
type Pool chan func()

// Go never waits.
func (p Pool) Go(work func()) {
	select {
	case p <- work:
	default:
		go p.serve(work)
	}
}

func (p Pool) serve(work func()) {
	const longestIdle = 100 * time.Millisecond
	for idle := time.NewTimer(longestIdle); ; {
		work()
		idle.Reset(longestIdle)
		select {
		case work = <-p:
		case <-idle.C:
			return
		}
	}
}
