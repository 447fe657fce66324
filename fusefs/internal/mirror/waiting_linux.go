package mirror

import (
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

// signalPollTime is how often a caller who waits is checked for signals. The kernel's
// interrupt would not do: it names no signal, and comes only for the first.
const signalPollTime = 50 * time.Millisecond

// await waits for the channel that next gives, or gives EINTR if the caller is told to
// end. Until its request is answered, not even SIGKILL ends a program.
func await(who fuse.Caller, next func() <-chan struct{}) error {
	for !closesWithin(signalPollTime, next()) {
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
		return hasEnded(who)
	}
	bit := func(signal unix.Signal) uint64 { return 1 << (signal - 1) }
	pending := (thread.mask("SigPnd") | thread.mask("ShdPnd")) &^ thread.mask("SigBlk")
	// The kernel shows a fatal signal as SIGKILL, unless it dumps core.
	ending := bit(unix.SIGKILL) | bit(unix.SIGINT) | bit(unix.SIGTERM) | bit(unix.SIGQUIT)&^thread.mask("SigCgt")
	return pending&ending != 0
}

func closesWithin(limit time.Duration, done <-chan struct{}) bool {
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

// start runs work in the background, and returns a channel that is closed after it.
func start(work func()) <-chan struct{} {
	done := make(chan struct{})
	go func() {
		defer close(done)
		work()
	}()
	return done
}
