package volumes

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"dowsefs/index/internal/life"
	"dowsefs/walker"
)

// ErrSilent is the error of a call to a volume that does not answer.
var ErrSilent = errors.New("it does not answer")

// crewSize bounds the calls under way on one volume, and so the threads that it can hold.
const crewSize = 64

// Patience is how long someone who has other things to do waits for a volume's next answer.
const Patience = time.Second

// crew makes the calls to one file system.
type crew struct {
	// id and device are the kernel's, of the mount.
	id     int
	device uint64
	// expires is set for a volume that an automounter frees once it is left alone.
	hasServer, expires bool

	pool    life.Pool
	calls   chan struct{}
	answers atomic.Uint64
	// turns bounds the files that are being worked on; see [File.AwaitTurn].
	turns chan struct{}
	// isIndexed is set once a folder of it has been listed.
	isIndexed atomic.Bool
	// isOwnDisk is set for a source on a local disk, whose callers make their calls themselves. No
	// probe would find that silent, and handing calls over would add a fifth to the time of a scan.
	isOwnDisk bool
	uptime    atomic.Pointer[uptime]
}

// uptime is a stretch of time in which a volume answers. It ends with [ErrSilent].
type uptime struct {
	context.Context
	end context.CancelCauseFunc
}

func newCrew(m walker.Mount) *crew {
	c := &crew{
		id: m.ID, device: m.Device, hasServer: m.HasServer, expires: m.Expiry != 0,
		isOwnDisk: m.Path == "" && !m.HasServer && !m.Automount,
		pool:      make(life.Pool), calls: make(chan struct{}, crewSize), turns: make(chan struct{}, life.Readers),
	}
	c.beginUptime()
	return c
}

func (c *crew) serves(m walker.Mount) bool { return c.id == m.ID && c.device == m.Device }

func (c *crew) beginUptime() {
	ctx, end := context.WithCancelCause(context.Background())
	c.uptime.Store(&uptime{ctx, end})
}

func (c *crew) isSilent() bool { return c.uptime.Load().Err() != nil }

// ask returns the answer of a call, which may outlast it: so the call must write to nothing that
// the caller uses after an error. An answer that comes too late goes to discard, if not nil.
func ask[T any](ctx context.Context, c *crew, call func() T, discard func(T)) (none T, _ error) {
	if c.isOwnDisk && ctx.Err() == nil {
		return call(), nil
	}
	uptime := c.uptime.Load()
	if uptime.Err() != nil {
		return none, ErrSilent
	}
	select {
	case c.calls <- struct{}{}:
	case <-uptime.Done():
		return none, ErrSilent
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
	answer := make(chan T, 1)
	c.pool.Go(func() {
		value := call()
		c.answers.Add(1)
		<-c.calls
		answer <- value
	})
	err := ErrSilent
	select {
	case value := <-answer:
		return value, nil
	case <-uptime.Done():
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	if discard != nil {
		go func() { discard(<-answer) }()
	}
	return none, err
}

// do is ask for a call that has no answer but its error.
func (v *Volumes) do(ctx context.Context, path string, call func() error) error {
	answer, err := ask(ctx, v.mountAt(path).crew, call, nil)
	if err != nil {
		return err
	}
	return answer
}

// WhileAnswering returns a context that ends, with [ErrSilent], once the volume of a path has
// owed an answer and given none for so long.
func (v *Volumes) WhileAnswering(ctx context.Context, path string, patience time.Duration) (context.Context, func()) {
	c := v.mountAt(path).crew
	ctx, cancel := context.WithCancelCause(ctx)
	var checkSince func(answers uint64)
	checkSince = func(answers uint64) {
		time.AfterFunc(patience, func() {
			if len(c.calls) > 0 && c.answers.Load() == answers {
				cancel(ErrSilent)
			}
			if ctx.Err() == nil {
				checkSince(c.answers.Load())
			}
		})
	}
	checkSince(c.answers.Load())
	return ctx, func() { cancel(nil) }
}
