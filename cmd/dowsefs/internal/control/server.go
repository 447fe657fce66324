package control

import (
	"context"
	"errors"
	"net"
	"os"
	"slices"

	"dowsefs/index"
	"dowsefs/query"
)

var errOwnerOnly = errors.New("only the user who mounted it, or root, may do that")

// IsGuest reports whether a caller is neither root nor the user of this process.
func IsGuest(caller query.Caller) bool { return caller.UID != 0 && int(caller.UID) != os.Geteuid() }

// Server answers the calls that it has handlers for, and hangs up on others.
type Server struct {
	Handlers []Handler
	// Generation, if not nil, is asked after each call, and goes with the reply.
	Generation func() uint64
}

// Handler answers one kind of call.
type Handler struct {
	name string
	// read takes a request from a stream, and returns the work of answering it.
	read func(server Server, s *stream, head header, peer *query.Caller) (answer func(), _ error)
}

// By returns a handler that has a function answer the call. Its context ends when the caller hangs up.
func (c Call[Request, Reply]) By(answer func(context.Context, Request) (Reply, error)) Handler {
	read := func(server Server, s *stream, head header, peer *query.Caller) (func(), error) {
		var request Request
		err := s.decoder.Decode(&request)
		return func() {
			var reply Reply
			err := c.guard(&request, peer)
			if err == nil {
				reply, err = answer(s.life, request)
			}
			if s.life.Err() != nil {
				return // its error would only say that
			}
			if err := send(s, server.conclude(head, err), reply); err != nil {
				s.close()
			}
		}, err
	}
	return Handler{c.name, read}
}

// guard holds a request to the rights of the peer. There is none towards a mount, which
// speaks for its own callers.
func (c Call[Request, Reply]) guard(request *Request, peer *query.Caller) error {
	switch {
	case peer == nil:
	case c.caller != nil:
		*c.caller(request) = *peer
	case IsGuest(*peer) && (c.harmless == nil || !c.harmless(*request)):
		return errOwnerOnly
	}
	return nil
}

// conclude makes the header of a call that of its reply.
func (server Server) conclude(head header, err error) header {
	if err != nil {
		head.Error, head.Stopped = err.Error(), errors.Is(err, index.ErrStopped)
	}
	if server.Generation != nil {
		head.Generation = server.Generation()
	}
	return head
}

// ServeMount answers on a connection from the mount, until that hangs up or ctx ends.
func (server Server) ServeMount(ctx context.Context, conn net.Conn) {
	server.serve(newStream(ctx, conn), nil)
}

// serve goes on reading while a call is answered, as only that shows a hang-up.
func (server Server) serve(s *stream, peer *query.Caller) {
	defer s.close()
	answering := make(chan struct{}, 1)
	for {
		var head header
		err := s.decoder.Decode(&head)
		i := slices.IndexFunc(server.Handlers, func(h Handler) bool { return h.name == head.ServiceMethod })
		if err != nil || i < 0 {
			return
		}
		answer, err := server.Handlers[i].read(server, s, head, peer)
		if err != nil {
			return
		}
		select {
		case answering <- struct{}{}:
		case <-s.life.Done():
			return
		}
		go func() {
			answer()
			<-answering
		}()
	}
}
