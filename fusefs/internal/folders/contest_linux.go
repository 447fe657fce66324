package folders

import (
	"slices"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"

	"dowsefs/fusefs/internal/calls"
)

// On a shared mount the kernel checks a change against the owner and mode that it was last given
// for a folder, to whomever. A made-up folder belongs to whoever asks, so one user's stat could get
// another's save refused. While two are at it, the folder therefore shows as writable for all.

// askers has the threads that have lately asked for a folder's attributes, the last of each user.
type askers []asker

type asker struct {
	fuse.Caller
	at time.Time
}

// isContested notes a caller, and reports whether another user may be about to be checked.
func (l *searchLayer) isContested(v *virtual, who fuse.Caller) bool {
	const longestCheck = time.Second
	l.mu.Lock()
	defer l.mu.Unlock()
	isOver := func(a asker) bool {
		return a.Uid == who.Uid || time.Since(a.at) > longestCheck || calls.HasEnded(a.Caller)
	}
	others := slices.DeleteFunc(v.askers, isOver)
	v.askers = append(others, asker{who, time.Now()})
	return len(others) > 0
}
