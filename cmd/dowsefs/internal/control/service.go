package control

import (
	"context"
	"errors"
	"io"
	"net/rpc"
	"os"
	"time"

	"dowsefs/index"
	"dowsefs/query"
	"dowsefs/walker"
)

// service is a Backend as net/rpc wants it.
type service struct {
	backend Backend
	// peer replaces the caller that a request names. It is nil towards the mount,
	// which speaks for its own callers.
	peer *query.Caller
}

// SearchReply carries a refusal as data, since net/rpc flattens errors to text.
type SearchReply struct {
	Result  query.Result
	Refusal *query.Error
}

// Nothing is the argument or the reply of a call that has none.
type Nothing struct{}

func (s *service) caller(named query.Caller) query.Caller {
	if s.peer != nil {
		return *s.peer
	}
	return named
}

// mayControl lets only the owner and root start work.
func (s *service) mayControl() error {
	if s.peer != nil && s.peer.UID != 0 && int(s.peer.UID) != os.Geteuid() {
		return errors.New("only the user who mounted it, or root, may do that")
	}
	return nil
}

func (s *service) Search(request query.Request, reply *SearchReply) (err error) {
	request.Caller = s.caller(request.Caller)
	if reply.Result, err = s.backend.Search(request); errors.As(err, &reply.Refusal) {
		return nil
	}
	return err
}

func (s *service) Status(caller query.Caller, reply *Status) (err error) {
	*reply, err = s.backend.Status(s.caller(caller))
	return err
}

func (s *service) Problems(request query.Request, reply *[]index.Problem) (err error) {
	*reply, err = s.backend.Problems(s.caller(request.Caller), request.Scope)
	return err
}

func (s *service) Wait(rescan bool, _ *Nothing) error {
	if err := s.mayControl(); rescan && err != nil {
		return err
	}
	return s.backend.Wait(rescan)
}

func (s *service) Why(request query.Request, reply *string) (err error) {
	*reply, err = s.backend.Why(s.caller(request.Caller), request.Scope)
	return err
}

func (s *service) Verify(request index.Verification, reply *index.Report) (err error) {
	if err = s.mayControl(); err == nil {
		*reply, err = s.backend.Verify(request)
	}
	return err
}

func (s *service) Pause(paused bool, _ *Nothing) error {
	if err := s.mayControl(); err != nil {
		return err
	}
	return s.backend.Pause(paused)
}

func (s *service) Forget(path string, _ *Nothing) error {
	if err := s.mayControl(); err != nil {
		return err
	}
	return s.backend.Forget(path)
}

func (s *service) Usage(request query.Request, reply *index.Usage) (err error) {
	request.Caller = s.caller(request.Caller)
	*reply, err = s.backend.Usage(request)
	return err
}

func (s *service) Promote(request Promotion, _ *Nothing) error {
	if err := s.mayControl(); err != nil {
		return err
	}
	return s.backend.Promote(request)
}

// Heartbeat is the longest that [Client.Generation] takes while the indexer lives.
const Heartbeat = 2 * time.Second

// feed is what only the mount may ask of its indexer.
type feed struct {
	index   *index.Index
	persist func() error
}

func (f *feed) Persist(Nothing, *Nothing) error { return f.persist() }

func (f *feed) Apply(changes []walker.Change, _ *Nothing) error {
	f.index.Apply(changes)
	return nil
}

func (f *feed) Generation(seen uint64, reply *uint64) error {
	ctx, cancel := context.WithTimeout(context.Background(), Heartbeat)
	defer cancel()
	*reply = f.index.Generation(ctx, seen)
	return nil
}

func (f *feed) Behind(_ Nothing, reply *[]string) error {
	*reply = f.index.Behind(context.Background())
	return nil
}

// ServeIndex answers a mount. The channel is closed when the mount hangs up, even
// if calls are still under way.
func ServeIndex(conn io.ReadWriteCloser, ix *index.Index, persist func() error) (<-chan struct{}, error) {
	ctx, hangUp := context.WithCancel(context.Background())
	server := rpc.NewServer()
	err := errors.Join(server.RegisterName("Index", &service{backend: local{ctx, ix}}), server.RegisterName("Feed", &feed{ix, persist}))
	if err != nil {
		hangUp()
		return nil, err
	}
	go server.ServeConn(watched{conn, hangUp})
	return ctx.Done(), nil
}

type watched struct {
	io.ReadWriteCloser
	ended func()
}

func (w watched) Read(p []byte) (int, error) {
	n, err := w.ReadWriteCloser.Read(p)
	if err != nil {
		w.ended()
	}
	return n, err
}
