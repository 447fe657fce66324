package sandbox

import (
	"context"
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// The name and the argument by which a child knows itself.
const childName, preparedArgument = "dowsefs-parser", "--prepared"

// The first byte of each packet from a child.
const (
	readyPacket  = 'r' // and why it cannot work, if so
	outputPacket = 'o' // empty as a sign of progress
	replyPacket  = 'a'
	lastPacket   = 'z' // a reply from a child that is to get no more jobs
)

// child is a process that does jobs.
type child struct {
	*process
	prepared bool
	// retire ends it once it has been idle for long.
	retire *time.Timer
	packet [packetSize]byte
}

func (c *child) awaitReady(ctx context.Context) error {
	const patience = 5 * time.Minute
	_ = c.socket.SetReadDeadline(time.Now().Add(patience))
	defer context.AfterFunc(ctx, c.hangUp)()
	n, err := c.socket.Read(c.packet[:])
	switch {
	case err != nil:
		return errors.New("it ended before it was ready")
	case n > 1:
		return errors.New(string(c.packet[1:n]))
	}
	return nil
}

// receive passes on the output, and returns the reply and whether it is the last.
func (c *child) receive(ctx context.Context, job Job) (reply []byte, last bool, err error) {
	defer context.AfterFunc(ctx, c.hangUp)()
	clock := c.newClock()
	for {
		_ = c.socket.SetReadDeadline(time.Now().Add(min(time.Second, job.Silence)))
		n, err := c.socket.Read(c.packet[:])
		silent := errors.Is(err, os.ErrDeadlineExceeded)
		switch {
		case ctx.Err() != nil:
			return nil, true, ctx.Err()
		case !silent && err != nil:
			return nil, true, c.causeOfDeath()
		case !silent && c.packet[0] != outputPacket:
			return append([]byte(nil), c.packet[1:n]...), c.packet[0] == lastPacket, nil
		case !silent:
			if _, err := job.Output.Write(c.packet[1:n]); err != nil {
				return nil, true, err
			}
		}
		clock.advance(n > 0)
		if clock.silence > job.Silence || clock.total > job.Total {
			return nil, true, ErrHung
		}
	}
}

func (c *child) causeOfDeath() error {
	select {
	case <-c.exited:
		if c.wasKilled() {
			return ErrKilled
		}
	case <-time.After(5 * time.Second):
	}
	return ErrCrashed
}

// clock measures the time that a child has had for its work. That is processor time,
// so that a busy machine fails no file, and the time in which it stood still.
type clock struct {
	id             int32
	wall           time.Time
	used           time.Duration
	silence, total time.Duration
}

func (p *process) newClock() *clock {
	const processClock = 2 // as clock_getcpuclockid(3) makes it
	k := &clock{id: int32(^p.Pid<<3 | processClock), wall: time.Now()}
	k.used = k.read()
	return k
}

func (k *clock) read() time.Duration {
	var now unix.Timespec
	if unix.ClockGettime(k.id, &now) != nil {
		return k.used
	}
	return time.Duration(now.Nano())
}

func (k *clock) advance(progress bool) {
	used, passed := k.read(), time.Since(k.wall)
	step := used - k.used
	if !progress && step < passed/500 {
		// The cap leaves out the time in which this process stood still too.
		step = min(passed, 2*time.Second)
	}
	k.used, k.wall, k.total, k.silence = used, time.Now(), k.total+step, k.silence+step
	if progress {
		k.silence = 0
	}
}
