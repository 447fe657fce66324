package calls

import (
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

// SignalPollTime is how often a caller who waits is checked for signals. The kernel's
// interrupt would not do: it names no signal, and comes only for the first.
const SignalPollTime = 50 * time.Millisecond

// Await waits for the channel that next gives, or gives EINTR if the caller is told to
// end. Until its request is answered, not even SIGKILL ends a program.
func Await(who fuse.Caller, next func() <-chan struct{}) error {
	for !ClosesWithin(SignalPollTime, next()) {
		if isLeaving(who) {
			return unix.EINTR
		}
	}
	return nil
}

// isLeaving reports whether a caller has a signal that asks it to end. Programs do not
// expect other signals to fail a stat or a listing.
func isLeaving(who fuse.Caller) bool {
	thread := statusOf(who.Pid)
	if thread == "" {
		return HasEnded(who)
	}
	bit := func(signal unix.Signal) uint64 { return 1 << (signal - 1) }
	pending := (thread.mask("SigPnd") | thread.mask("ShdPnd")) &^ thread.mask("SigBlk")
	// The kernel shows a fatal signal as SIGKILL, unless it dumps core.
	ending := bit(unix.SIGKILL) | bit(unix.SIGINT) | bit(unix.SIGTERM) | bit(unix.SIGQUIT)&^thread.mask("SigCgt")
	return pending&ending != 0
}

// ClosesWithin waits for a channel, but no longer than limit.
func ClosesWithin(limit time.Duration, done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
	}
	select {
	case <-done:
		return true
	case <-time.After(limit):
		return false
	}
}

// Start runs work in the background, and returns a channel that is closed after it.
func Start(work func()) <-chan struct{} {
	done := make(chan struct{})
	go func() {
		defer close(done)
		work()
	}()
	return done
}
