package control

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/rpc"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"dowsefs/index"
	"dowsefs/query"
)

var guest = query.Caller{UID: 61001, Groups: []uint32{61001}}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got the error %v, want %v", err, want)
	}
}

func await[T any](t *testing.T, what string, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(time.Minute):
		t.Fatalf("still waiting for %s", what)
	}
	return value
}

func listening(t *testing.T, handlers ...Handler) (address string, hangUp func()) {
	listener, err := Listen()
	check(t, err)
	hangUp = listener.Serve(Server{Handlers: handlers}, true)
	t.Cleanup(hangUp)
	return listener.Address, hangUp
}

func dialed(t *testing.T, address string) *Client {
	client, err := Dial(address, os.Geteuid())
	check(t, err)
	t.Cleanup(client.Close)
	return client
}

// piped returns a client whose connections have no buffer, and their count.
func piped(t *testing.T, serve func(net.Conn)) (*Client, *atomic.Int64) {
	var connections atomic.Int64
	return NewClient(t.Context(), func() (net.Conn, error) {
		ours, theirs := net.Pipe()
		connections.Add(1)
		go serve(theirs)
		return ours, nil
	}), &connections
}

func servingAs(t *testing.T, peer *query.Caller, server Server) (*Client, *atomic.Int64) {
	return piped(t, func(conn net.Conn) { server.serve(newStream(t.Context(), conn), peer) })
}

func idle[Request, Reply any](call Call[Request, Reply]) Handler {
	return call.By(func(context.Context, Request) (reply Reply, _ error) { return reply, nil })
}

// endless returns a Wait that only its context ends.
func endless() (_ Handler, begun, ended chan struct{}) {
	begun, ended = make(chan struct{}, 100), make(chan struct{}, 100)
	return Wait.By(func(ctx context.Context, _ bool) (Nothing, error) {
		begun <- struct{}{}
		<-ctx.Done()
		ended <- struct{}{}
		return Nothing{}, ctx.Err()
	}), begun, ended
}

func startWait(ctx context.Context, client *Client) <-chan error {
	failed := make(chan error, 1)
	go func() {
		_, err := Wait.Do(ctx, client, false)
		failed <- err
	}()
	return failed
}

func TestTheNameOfASocketAloneAdmitsNobody(t *testing.T) {
	address, _ := listening(t, idle(Wait))
	name, _, _ := strings.Cut(address, "/")
	_, err := Wait.Do(t.Context(), dialed(t, address), false)
	check(t, err)
	_, err = Wait.Do(t.Context(), dialed(t, name), false)
	wantError(t, err, ErrGone)
}

func TestASocketServesOnlyTheCallsThatItWasGiven(t *testing.T) {
	address, _ := listening(t, idle(Wait))
	_, err := Apply.Do(t.Context(), dialed(t, address), nil)
	wantError(t, err, ErrGone)
}

// callerSeen returns the request that reaches the handler of a call.
func callerSeen[Request, Reply any](
	t *testing.T, peer *query.Caller, call Call[Request, Reply], request Request,
) (seen Request) {
	handler := call.By(func(_ context.Context, request Request) (reply Reply, _ error) {
		seen = request
		return reply, nil
	})
	client, _ := servingAs(t, peer, Server{Handlers: []Handler{handler}})
	_, err := call.Do(t.Context(), client, request)
	check(t, err)
	return seen
}

func TestThePeerReplacesTheCallerThatARequestNames(t *testing.T) {
	named := query.Request{Caller: query.Caller{UID: 7, Groups: []uint32{8}}}
	for peer, want := range map[*query.Caller]query.Caller{&guest: guest, nil: named.Caller} {
		for name, got := range map[string]query.Caller{
			"Search":   callerSeen(t, peer, Search, named).Caller,
			"Usage":    callerSeen(t, peer, Usage, named).Caller,
			"Problems": callerSeen(t, peer, Problems, named).Caller,
			"Why":      callerSeen(t, peer, Why, named).Caller,
			"Status":   callerSeen(t, peer, Status, named.Caller),
		} {
			if !reflect.DeepEqual(got, want) {
				t.Errorf("%s from %v ran as %v, want %v", name, peer, got, want)
			}
		}
	}
}

func TestTheKernelNamesThePeerOfASocket(t *testing.T) {
	address, _ := listening(t, Why.By(func(_ context.Context, request query.Request) (string, error) {
		return fmt.Sprint(request.Caller.UID, slices.Contains(request.Caller.Groups, uint32(os.Getegid()))), nil
	}))
	got, err := Why.Do(t.Context(), dialed(t, address), query.Request{Caller: guest})
	if want := fmt.Sprint(os.Geteuid(), true); err != nil || got != want {
		t.Errorf("got %q and %v, want %q", got, err, want)
	}
}

func errorOf[Reply any](_ Reply, err error) error { return err }

func TestGuestsStartNoWork(t *testing.T) {
	server := Server{Handlers: []Handler{idle(Wait), idle(Verify), idle(Pause), idle(Forget), idle(Promote)}}
	for _, peer := range []query.Caller{guest, {UID: 0}, {UID: uint32(os.Geteuid())}} {
		client, _ := servingAs(t, &peer, server)
		check(t, errorOf(Wait.Do(t.Context(), client, false)))
		for name, err := range map[string]error{
			"a rescan": errorOf(Wait.Do(t.Context(), client, true)),
			"Verify":   errorOf(Verify.Do(t.Context(), client, index.Verification{})),
			"Pause":    errorOf(Pause.Do(t.Context(), client, true)),
			"Forget":   errorOf(Forget.Do(t.Context(), client, "share")),
			"Promote":  errorOf(Promote.Do(t.Context(), client, Promotion{})),
		} {
			want := error(nil)
			if peer.UID == guest.UID {
				want = errOwnerOnly
			}
			if fmt.Sprint(err) != fmt.Sprint(want) {
				t.Errorf("%s by user %d: %v, want %v", name, peer.UID, err, want)
			}
		}
	}
}

func TestCancellingACallEndsItsWorkAndNoOther(t *testing.T) {
	handler, begun, ended := endless()
	address, _ := listening(t, handler)
	client := dialed(t, address)
	ctx, cancel := context.WithCancelCause(t.Context())
	cancelled, other := startWait(ctx, client), startWait(t.Context(), client)
	await(t, "a call", begun)
	await(t, "the other call", begun)
	reason := errors.New("no longer wanted")
	cancel(reason)
	wantError(t, await(t, "the cancelled call", cancelled), reason)
	await(t, "the end of its work", ended)
	if len(other) > 0 || len(ended) > 0 {
		t.Fatal("the other call ended too")
	}
	client.Close()
	wantError(t, await(t, "the other call", other), ErrGone)
	await(t, "the end of its work", ended)
}

func TestAListenerThatHangsUpEndsCallsAndIsNoticed(t *testing.T) {
	handler, begun, ended := endless()
	address, hangUp := listening(t, handler)
	failed := startWait(t.Context(), dialed(t, address))
	await(t, "the call", begun)
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if dialed(t, address).AwaitHangUp(ctx) {
		t.Error("a listener that serves counts as hung up")
	}
	watcher := dialed(t, address)
	hangUp()
	if !watcher.AwaitHangUp(t.Context()) {
		t.Error("the hang-up went unnoticed")
	}
	wantError(t, await(t, "the call", failed), ErrGone)
	await(t, "the end of its work", ended)
	wantError(t, errorOf(Wait.Do(t.Context(), watcher, false)), ErrGone)
}

// clogged is a connection on which a large write never ends.
type clogged struct {
	net.Conn
	stuck chan struct{}
	until context.Context
}

func (c clogged) Write(p []byte) (int, error) {
	if len(p) > largeReply {
		close(c.stuck)
		<-c.until.Done()
	}
	return c.Conn.Write(p)
}

func repeating() Handler {
	return Why.By(func(_ context.Context, request query.Request) (string, error) {
		return strings.Repeat("x", int(request.Caller.UID)), nil
	})
}

func askForBytes(t *testing.T, client *Client, size int) error {
	reply, err := Why.Do(t.Context(), client, query.Request{Caller: query.Caller{UID: uint32(size)}})
	if err == nil && len(reply) != size {
		return fmt.Errorf("got %d bytes, want %d", len(reply), size)
	}
	return err
}

func TestAHugeReplyAndManyCallsHoldUpNoOtherCall(t *testing.T) {
	handler, begun, _ := endless()
	server, stuck := Server{Handlers: []Handler{handler, repeating()}}, make(chan struct{})
	client, _ := piped(t, func(conn net.Conn) { server.ServeMount(t.Context(), clogged{conn, stuck, t.Context()}) })
	go func() { _ = askForBytes(t, client, 4*largeReply) }()
	await(t, "the huge reply", stuck)
	for range cap(begun) {
		startWait(t.Context(), client)
		await(t, "one of many calls", begun)
	}
	check(t, askForBytes(t, client, 10))
}

func TestAConnectionIsUsedAgainUnlessItCarriedALargeReply(t *testing.T) {
	client, connections := servingAs(t, nil, Server{Handlers: []Handler{repeating()}})
	for range 5 {
		check(t, askForBytes(t, client, largeReply/2))
	}
	check(t, askForBytes(t, client, largeReply))
	check(t, askForBytes(t, client, 1))
	if got := connections.Load(); got != 2 {
		t.Errorf("it took %d connections, want 2", got)
	}
}

func TestAReplyBringsTheGenerationAndOnlyAStoppedIndexIsGone(t *testing.T) {
	var generation, heard uint64
	forget := Forget.By(func(_ context.Context, path string) (Nothing, error) {
		generation++
		if path == "" {
			return Nothing{}, fmt.Errorf("%w: no room", index.ErrStopped)
		}
		return Nothing{}, errors.New(path)
	})
	client, _ := servingAs(t, nil, Server{Handlers: []Handler{forget}, Generation: func() uint64 { return generation }})
	client.Heard = func(generation uint64) { heard = generation }
	path := index.ErrStopped.Error()
	_, err := Forget.Do(t.Context(), client, path)
	if fmt.Sprint(err) != path || heard != 1 {
		t.Errorf("got the error %v and the generation %d", err, heard)
	}
	wantError(t, errorOf(Forget.Do(t.Context(), client, "")), ErrGone)
}

// FirstRelease answers as the mounts of the first release do.
type FirstRelease struct{}

type FirstSearchReply struct {
	Result  query.Result
	Refusal *query.Error
}

func (FirstRelease) Search(request query.Request, reply *FirstSearchReply) error {
	switch request.Text {
	case "refused":
		reply.Refusal = &query.Error{Reason: "by design"}
	case "failing":
		return errors.New("by accident")
	default:
		reply.Result.Hits = []query.Hit{{Path: request.Text}}
	}
	return nil
}

func TestAMountOfTheFirstReleaseIsUnderstood(t *testing.T) {
	server := rpc.NewServer()
	check(t, server.RegisterName("Index", FirstRelease{}))
	client, _ := piped(t, func(conn net.Conn) { server.ServeConn(conn) })
	search := func(text string) (query.Result, error) {
		return ResultOf(Search.Do(t.Context(), client, query.Request{Text: text}))
	}
	if _, err := search("failing"); fmt.Sprint(err) != "by accident" {
		t.Errorf("a failure arrives as %v", err)
	}
	_, err := search("refused")
	if refusal, ok := errors.AsType[*query.Error](err); !ok || refusal.Reason != "by design" {
		t.Errorf("a refusal arrives as %v", err)
	}
	if result, err := search("fox"); err != nil || len(result.Hits) != 1 || result.Hits[0].Path != "fox" {
		t.Errorf("got %+v and %v", result, err)
	}
}
