package control

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
)

// ErrGone is the error of a call whose other end has stopped.
var ErrGone = errors.New("the process that holds the index has stopped")

const (
	// mostIdle lets so many searches run at once without a new connection for each.
	mostIdle = 32
	// largeReply is the size from which a connection is not used again: both its ends
	// would keep a buffer of that size.
	largeReply = 256 << 10
)

// Client makes calls to another process. It is safe for concurrent use.
type Client struct {
	// Peer is the other process, if it was reached by [Dial].
	Peer int
	// Heard, if not nil, is given the generation that comes with each reply.
	Heard func(generation uint64)
	// Close hangs up. Calls that are under way end with [ErrGone].
	Close func()

	life    context.Context
	connect func() (net.Conn, error)
	idle    chan *stream
}

// NewClient returns a client that is closed when ctx ends.
func NewClient(ctx context.Context, connect func() (net.Conn, error)) *Client {
	life, end := context.WithCancel(ctx)
	return &Client{Close: end, life: life, connect: connect, idle: make(chan *stream, mostIdle)}
}

// Do makes the call. When ctx ends, so does the work at the other end, and Do returns the cause.
func (c Call[Request, Reply]) Do(ctx context.Context, client *Client, request Request) (Reply, error) {
	var none Reply
	s, err := client.take(ctx)
	if err != nil {
		return none, err
	}
	s.input.N = unlimited
	stopWatching := context.AfterFunc(ctx, s.close)
	head, reply, err := c.exchange(s, request)
	stopWatching()
	client.putBack(s, err == nil && head.Error == "" && ctx.Err() == nil)
	switch {
	case err != nil || head.Stopped:
		return none, cmp.Or(context.Cause(ctx), ErrGone)
	case client.Heard != nil:
		client.Heard(head.Generation)
	}
	if head.Error != "" {
		return none, errors.New(head.Error)
	}
	return reply, nil
}

// exchange leaves the body of an error unread.
func (c Call[Request, Reply]) exchange(s *stream, request Request) (head header, reply Reply, err error) {
	err = send(s, header{ServiceMethod: c.name}, request)
	if err == nil {
		err = s.decoder.Decode(&head)
	}
	if err == nil && head.Error == "" {
		err = s.decoder.Decode(&reply)
	}
	return head, reply, err
}

// take returns a connection that no other call is using.
func (c *Client) take(ctx context.Context) (*stream, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if c.life.Err() != nil {
		return nil, ErrGone
	}
	select {
	case s := <-c.idle:
		return s, nil
	default:
	}
	conn, err := c.connect()
	if err != nil {
		return nil, err
	}
	return newStream(c.life, conn), nil
}

// putBack keeps a connection for the next call, or closes it.
func (c *Client) putBack(s *stream, sound bool) {
	received := unlimited - s.input.N
	if sound && received < largeReply {
		select {
		case c.idle <- s:
			return
		default:
		}
	}
	s.close()
}

// AwaitHangUp reports whether the other process hung up before ctx ended.
func (c *Client) AwaitHangUp(ctx context.Context) bool {
	s, err := c.take(ctx)
	if err == nil {
		defer s.close()
		context.AfterFunc(ctx, s.close)
		_, _ = io.Copy(io.Discard, &s.input) // nothing comes unasked
	}
	return ctx.Err() == nil
}
