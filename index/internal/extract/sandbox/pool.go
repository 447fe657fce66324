// Package sandbox runs parsers in child processes that have one open file and
// nothing else, and ends those that hang.
//
// A child is this very program under another name. It gets each job as one packet on
// a socket, with the file's descriptor attached, and answers with packets of output
// and a last one that holds its reply. Children are started by one more process, the
// spawner, so that a share that hangs holds up only the jobs for its own files.
package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"
)

// The ways in which a file costs a child its life.
var (
	ErrHung    = errors.New("the parser took too long")
	ErrCrashed = errors.New("the parser crashed")
)

// ErrKilled is the error for a child that something else has ended, as the kernel does
// when the machine is short of memory. It is an [ErrCrashed] that may not happen again.
var ErrKilled = fmt.Errorf("%w, as it was killed", ErrCrashed)

// ErrStart is the error when no child can be had, which is no fault of the file.
var ErrStart = errors.New("no parser could be started")

// Job is one file for a child to work on.
type Job struct {
	File    *os.File
	Request []byte
	// Prepared asks for a child that ran its slow preparation before it was locked in.
	Prepared bool
	// Silence and Total limit the working time since the child's last sign of
	// progress, and in all.
	Silence, Total time.Duration
	Output         io.Writer
}

// Pool keeps children between jobs. It has as many as there are jobs at once, and
// is safe for concurrent use.
type Pool struct {
	cache   string
	spawner spawner
	// closed is done once Close has been called.
	closed     context.Context
	markClosed context.CancelFunc

	// mu guards idle, and is never held while a process is waited for.
	mu   sync.Mutex
	idle []*child
}

// NewPool starts the spawner, so it is to be called before any file of a share is opened. The
// cache is a folder that a preparation may use, and is made when needed.
func NewPool(cache string) *Pool {
	p := &Pool{cache: cache}
	p.closed, p.markClosed = context.WithCancel(context.Background())
	p.spawner.closed = p.closed
	_ = p.spawner.restart() // the first job tries again, and reports the error
	return p
}

// Close ends the processes. Calls that are under way, and later ones, return [context.Canceled].
func (p *Pool) Close() {
	p.markClosed()
	for c := p.take(anyChild); c != nil; c = p.take(anyChild) {
		c.end()
	}
	p.spawner.end()
}

// untilClosed runs work in a context that also ends with the pool. Once that has ended, it is the
// reason for any failure, so that none is blamed on the file.
func (p *Pool) untilClosed(ctx context.Context, work func(context.Context) error) error {
	open, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(p.closed, cancel)()
	err := work(open)
	if err != nil {
		return cmp.Or(ctx.Err(), p.closed.Err(), err)
	}
	return nil
}

// Run returns the child's reply. An error of the job's output is passed on as it is. When ctx ends,
// it returns within a second, even if the child cannot be killed yet.
func (p *Pool) Run(ctx context.Context, job Job) (reply []byte, err error) {
	err = p.untilClosed(ctx, func(ctx context.Context) error {
		c, err := p.assign(ctx, job)
		if err != nil {
			return fmt.Errorf("%w: %w", ErrStart, err)
		}
		var spent bool
		reply, spent, err = c.receive(ctx, job)
		if spent {
			c.end()
		} else {
			p.put(c)
		}
		return err
	})
	return reply, err
}

// assign sends a job to an idle child, or else to a new one.
func (p *Pool) assign(ctx context.Context, job Job) (*child, error) {
	fits := func(c *child) bool { return c.prepared || !job.Prepared }
	for c := p.take(fits); c != nil; c = p.take(fits) {
		err := c.send(job.Request, job.File)
		if err == nil {
			return c, nil
		}
		c.end() // one that died while idle must not cost this file
	}
	p.endIdle(func(c *child) bool { return !fits(c) }) // it makes way for a prepared one
	c, err := p.start(ctx, job.Prepared)
	if err != nil {
		return nil, err
	}
	err = c.awaitReady(ctx)
	if err == nil {
		err = c.send(job.Request, job.File)
	}
	if err != nil {
		c.end()
		return nil, err
	}
	return c, nil
}

func (p *Pool) start(ctx context.Context, prepared bool) (*child, error) {
	var args []string
	var cache *os.File
	if prepared {
		args = []string{preparedArgument}
		_ = os.Mkdir(p.cache, 0o700)
		cache, _ = os.Open(p.cache) // without it the child only starts slower
	}
	started, err := p.spawner.spawn(ctx, cache, args...)
	if err != nil {
		return nil, err
	}
	return &child{process: started, prepared: prepared}, nil
}

func anyChild(*child) bool { return true }

// take returns the wanted child that has been idle for the shortest time, or nil.
func (p *Pool) take(wanted func(*child) bool) *child {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, c := range slices.Backward(p.idle) {
		if wanted(c) {
			c.retire.Stop()
			p.idle = slices.Delete(p.idle, i, i+1)
			return c
		}
	}
	return nil
}

// endIdle ends one of the wanted children, if any is idle.
func (p *Pool) endIdle(wanted func(*child) bool) {
	if c := p.take(wanted); c != nil {
		c.end()
	}
}

// idleLife is how long a child waits for another job.
const idleLife = 30 * time.Second

func (p *Pool) put(c *child) {
	retire := func() { p.endIdle(func(idle *child) bool { return idle == c }) }
	p.mu.Lock()
	p.idle = append(p.idle, c)
	c.retire = time.AfterFunc(idleLife, retire)
	p.mu.Unlock()
	if p.closed.Err() != nil {
		retire()
	}
}
