package control

import (
	"bufio"
	"cmp"
	"context"
	"encoding/gob"
	"io"
	"math"
	"net"
)

const unlimited = math.MaxInt64

// header comes before each request and reply. Its first three fields are those of net/rpc.
type header struct {
	ServiceMethod string
	Seq           uint64
	Error         string
	// Stopped says that the error is the index's end, and Generation is the index's after the call.
	Stopped    bool
	Generation uint64
}

// stream is one end of a connection.
type stream struct {
	// life ends with the connection, which close ends.
	life    context.Context
	close   context.CancelFunc
	input   io.LimitedReader
	output  *bufio.Writer
	decoder *gob.Decoder
	encoder *gob.Encoder
}

// newStream takes over a connection, and closes it when ctx ends at the latest.
func newStream(ctx context.Context, conn net.Conn) *stream {
	s := &stream{input: io.LimitedReader{R: conn, N: unlimited}, output: bufio.NewWriter(conn)}
	s.decoder, s.encoder = gob.NewDecoder(&s.input), gob.NewEncoder(s.output)
	s.life, s.close = context.WithCancel(ctx)
	context.AfterFunc(s.life, func() { _ = conn.Close() })
	return s
}

func send[Body any](s *stream, head header, body Body) error {
	return cmp.Or(s.encoder.Encode(head), s.encoder.Encode(body), s.output.Flush())
}
