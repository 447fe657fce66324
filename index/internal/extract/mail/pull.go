package mail

import (
	"io"
	"iter"
)

// pull makes a reader of what a function writes. Unlike with [io.Pipe], the two never run at
// once, and the panic by which a limit ends the function reaches the reader. The writer has no
// errors: stop unwinds the function.
func pull(write func(io.Writer)) (r io.Reader, stop func()) {
	next, stop := iter.Pull(func(yield func([]byte) bool) {
		defer func() {
			if cause := recover(); cause != nil && cause != (unwanted{}) {
				panic(cause)
			}
		}()
		write(yielder(yield))
	})
	return &puller{next: next}, stop
}

// unwanted is the panic that ends a function whose reader has stopped.
type unwanted struct{}

type yielder func([]byte) bool

func (yield yielder) Write(p []byte) (int, error) {
	if !yield(p) {
		panic(unwanted{})
	}
	return len(p), nil
}

type puller struct {
	next  func() ([]byte, bool)
	ready []byte
}

func (r *puller) Read(p []byte) (int, error) {
	for len(r.ready) == 0 {
		piece, more := r.next()
		if !more {
			return 0, io.EOF
		}
		r.ready = piece
	}
	n := copy(p, r.ready)
	r.ready = r.ready[n:]
	return n, nil
}
