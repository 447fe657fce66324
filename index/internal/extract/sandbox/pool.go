// Package sandbox runs parsers in child processes that have one open file and
// nothing else, and ends those that hang.
//
// A child is this very program under another name. It gets each job as one packet on
// a socket, with the file's descriptor attached, and answers with packets of output
// and a last one that holds its reply.
package sandbox

import (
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
	// Cache is a folder that a preparation may use. It is made when needed.
	Cache string

	mu   sync.Mutex
	idle []*child
}

// idleLife is how long a child waits for another job.
const idleLife = 30 * time.Second

// Run returns the child's reply. An error of the job's output is passed on as it is.
func (p *Pool) Run(ctx context.Context, job Job) ([]byte, error) {
	c := p.take(job.Prepared)
	// One that died while idle must not cost this file.
	if c != nil && c.send(job) != nil {
		c.end()
		return p.Run(ctx, job)
	}
	if c == nil {
		var err error
		if c, err = start(ctx, job.Prepared, p.Cache); err != nil {
			return nil, err
		}
		if err = c.send(job); err != nil {
			c.end()
			return nil, errors.Join(ErrStart, err)
		}
	}
	reply, spent, err := c.receive(ctx, job)
	if spent || err != nil {
		c.end()
	} else {
		p.put(c)
	}
	return reply, err
}

func (p *Pool) take(prepared bool) *child {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, c := range slices.Backward(p.idle) {
		if c.prepared || !prepared {
			p.idle = slices.Delete(p.idle, i, i+1)
			return c
		}
	}
	if len(p.idle) > 0 { // it makes way for a prepared one
		p.idle[0].end()
		p.idle = p.idle[1:]
	}
	return nil
}

func (p *Pool) put(c *child) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.idle = append(p.idle, c); c.retire != nil {
		c.retire.Reset(idleLife)
		return
	}
	c.retire = time.AfterFunc(idleLife, func() { p.endIdle(func(idle *child) bool { return idle == c }) })
}

func (p *Pool) endIdle(meant func(*child) bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = slices.DeleteFunc(p.idle, func(c *child) bool {
		if meant(c) {
			c.end()
		}
		return meant(c)
	})
}

// Close ends the children. No job may be under way.
func (p *Pool) Close() { p.endIdle(func(*child) bool { return true }) }
