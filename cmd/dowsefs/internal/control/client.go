package control

import (
	"errors"
	"io"
	"net/rpc"
	"strings"
	"time"

	"dowsefs/index"
	"dowsefs/query"
	"dowsefs/walker"
)

// ErrGone is the error of a call whose other end has stopped.
var ErrGone = errors.New("the process that holds the index has stopped")

// Client is a [Backend] in another process. It is safe for concurrent use.
type Client struct {
	rpc *rpc.Client
	// Peer is the other process, if it was reached by [Dial].
	Peer int
	// alive, if not nil, is asked now and then during a call. Its error ends it.
	alive func() error
}

// NewClient calls over conn. A call gives up when alive returns an error.
func NewClient(conn io.ReadWriteCloser, alive func() error) *Client {
	return &Client{rpc: rpc.NewClient(conn), alive: alive}
}

// Close hangs up.
func (c *Client) Close() error { return c.rpc.Close() }

// call sends from a goroutine of its own, as even that blocks on a stopped peer.
func call[Request, Reply any](c *Client, method string, request Request, patient bool) (Reply, error) {
	var reply, none Reply
	done := make(chan error, 1)
	go func() { done <- c.rpc.Call(method, request, &reply) }()
	var checks <-chan time.Time
	if c.alive != nil && !patient {
		checks = time.Tick(100 * time.Millisecond)
	}
	for {
		select {
		case err := <-done:
			if _, answered := errors.AsType[rpc.ServerError](err); err != nil && (!answered || strings.HasPrefix(err.Error(), index.ErrStopped.Error())) {
				return none, ErrGone
			}
			return reply, err
		case <-checks:
			if err := c.alive(); err != nil {
				return none, err
			}
		}
	}
}

// Search implements [Backend].
func (c *Client) Search(request query.Request) (query.Result, error) {
	reply, err := call[query.Request, SearchReply](c, "Index.Search", request, false)
	if reply.Refusal != nil {
		return query.Result{}, reply.Refusal
	}
	return reply.Result, err
}

// Status implements [Backend].
func (c *Client) Status(caller query.Caller) (Status, error) {
	return call[query.Caller, Status](c, "Index.Status", caller, false)
}

// Problems implements [Backend].
func (c *Client) Problems(caller query.Caller, scope string) ([]index.Problem, error) {
	return call[query.Request, []index.Problem](c, "Index.Problems", query.Request{Caller: caller, Scope: scope}, false)
}

// Wait implements [Backend].
func (c *Client) Wait(rescan bool) error {
	_, err := call[bool, Nothing](c, "Index.Wait", rescan, true)
	return err
}

// Why implements [Backend].
func (c *Client) Why(caller query.Caller, path string) (string, error) {
	return call[query.Request, string](c, "Index.Why", query.Request{Caller: caller, Scope: path}, false)
}

// Verify implements [Backend].
func (c *Client) Verify(request index.Verification) (index.Report, error) {
	return call[index.Verification, index.Report](c, "Index.Verify", request, true)
}

// Pause implements [Backend].
func (c *Client) Pause(paused bool) error {
	_, err := call[bool, Nothing](c, "Index.Pause", paused, false)
	return err
}

// Forget implements [Backend].
func (c *Client) Forget(path string) error {
	_, err := call[string, Nothing](c, "Index.Forget", path, false)
	return err
}

// Usage implements [Backend].
func (c *Client) Usage(request query.Request) (index.Usage, error) {
	return call[query.Request, index.Usage](c, "Index.Usage", request, false)
}

// Promote implements [Backend].
func (c *Client) Promote(request Promotion) error {
	_, err := call[Promotion, Nothing](c, "Index.Promote", request, true)
	return err
}

// Persist has an ephemeral indexer move into the folder that it has been sent.
func (c *Client) Persist() error {
	_, err := call[Nothing, Nothing](c, "Feed.Persist", Nothing{}, true)
	return err
}

// Behind waits for paths that an indexer has seen change in the source.
func (c *Client) Behind() ([]string, error) {
	return call[Nothing, []string](c, "Feed.Behind", Nothing{}, true)
}

// Apply hands changes to an indexer.
func (c *Client) Apply(changes []walker.Change) error {
	_, err := call[[]walker.Change, Nothing](c, "Feed.Apply", changes, true)
	return err
}

// Generation returns an indexer's generation, once it is not seen or after
// [Heartbeat]. With a seen of 0 it returns at once.
func (c *Client) Generation(seen uint64) (uint64, error) {
	return call[uint64, uint64](c, "Feed.Generation", seen, seen != 0)
}
