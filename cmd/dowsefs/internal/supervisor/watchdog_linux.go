package supervisor

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"dowsefs/cmd/dowsefs/internal/control"
)

// An indexer's silence is counted in ticks, not read from the clock: the time for which
// this process was stopped must not count. Tests shorten the tick.
var tick = time.Second

const (
	// After so many ticks, questions fail, and the indexer is killed.
	stalledTicks, hungTicks = 5, 20
	// Less work than this within hungTicks may be that of idle timers.
	leastCPU, leastBytes = 200 * time.Millisecond, 64 << 10
)

var errStalled = errors.New("the indexer does not answer")

func (c *child) isStalled() bool { return c.silence.Load() > stalledTicks }

// cancelOnFailure looks at the indexer now and then until ctx ends, and cancels it if the indexer
// has ended or has stopped answering.
func (c *child) cancelOnFailure(ctx context.Context, cancel context.CancelCauseFunc, outlastStall bool) {
	switch {
	case c.life.Err() != nil:
		cancel(control.ErrGone)
	case c.isStalled() && !outlastStall:
		cancel(errStalled)
	case ctx.Err() == nil:
		time.AfterFunc(tick/10, func() { c.cancelOnFailure(ctx, cancel, outlastStall) })
	}
}

// killIfHung lasts the indexer's life. One that is opening the index cannot answer yet,
// so its work counts as a sign of life.
func (c *child) killIfHung() {
	var lastCPU time.Duration
	var lastBytes int64
	for c.silence.Load() <= hungTicks {
		select {
		case <-c.life.Done():
			return
		case <-time.After(tick):
		}
		c.silence.Add(1)
		if isClosed(c.opened) {
			continue
		}
		cpu, bytes := workOf(c.command.Process.Pid)
		if cpu-lastCPU >= leastCPU || bytes-lastBytes >= leastBytes {
			lastCPU, lastBytes = cpu, bytes
			c.silence.Store(0)
		}
	}
	slog.Warn("killing the indexer", "reason", errStalled)
	_ = c.command.Process.Kill()
	_ = c.door.SetReadDeadline(time.Now()) // it has no last word, and may never close the door
}

// workOf returns the processor time of a process, and the bytes that it has read and written.
// What the kernel does not tell is zero.
func workOf(pid int) (cpu time.Duration, bytes int64) {
	var used unix.Timespec
	_ = unix.ClockGettime(^int32(pid)<<3|2, &used) // as clock_getcpuclockid(3) names it
	var read, written, calls, fromDisk int64       // only the last counts mapped files
	counters, _ := os.ReadFile(fmt.Sprintf("/proc/%d/io", pid))
	_, _ = fmt.Sscanf(string(counters), "rchar: %d\nwchar: %d\nsyscr: %d\nsyscw: %d\nread_bytes: %d",
		&read, &written, &calls, &calls, &fromDisk)
	return time.Duration(used.Nano()), read + written + fromDisk
}
