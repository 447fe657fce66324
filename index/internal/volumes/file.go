package volumes

import (
	"cmp"
	"context"
	"io"
	"os"
	"sync"

	"dowsefs/index/internal/life"
	"dowsefs/walker"
)

// File is a regular file of the source, open for reading. Its calls end with the context that it
// was opened under, and with [ErrLetGo] once it is to be removed.
type File struct {
	ctx    context.Context
	source *walker.Source
	crew   *crew
	hold   *hold
	file   *os.File
	// inUse is held during a read, and while another process has the file. The kernel would put a
	// close off until those end.
	inUse sync.Mutex
	// closeNow closes it once, and gives what it was like by then.
	closeNow func() (walker.Stat, error)
	// stopYielding is for a file that will not be let go any more.
	stopYielding func() bool
}

// Open is [walker.Source.OpenContent].
func (v *Volumes) Open(ctx context.Context, path string) (*File, walker.Stat, error) {
	type opened struct {
		file *os.File
		stat walker.Stat
		err  error
	}
	hold, err := v.hold(ctx, path)
	if err != nil {
		return nil, walker.Stat{}, err
	}
	c := v.mountAt(path).crew
	answer, err := ask(ctx, c, func() (o opened) {
		o.file, o.stat, o.err = v.source.OpenContent(path)
		return o
	}, func(late opened) { _ = late.file.Close() })
	if err := cmp.Or(err, answer.err); err != nil {
		hold.release()
		return nil, answer.stat, err
	}
	f := &File{ctx: ctx, source: v.source, crew: c, hold: hold, file: answer.file, stopYielding: func() bool { return false }}
	f.closeNow = sync.OnceValues(f.close)
	if c.hasServer { // a removal does not wait for the reader to come round
		f.stopYielding = context.AfterFunc(hold, func() { _, _ = f.closeNow() })
	}
	return f, answer.stat, nil
}

func (f *File) close() (walker.Stat, error) {
	f.inUse.Lock()
	defer f.inUse.Unlock()
	defer f.hold.release()
	defer f.file.Close()
	if f.hold.Err() != nil {
		return walker.Stat{}, context.Cause(f.hold)
	}
	return f.source.StatOpen(int(f.file.Fd()), f.hold.path)
}

// AwaitTurn comes before work that takes a core and memory. So a volume can have many files on their
// way, and few in work.
func (f *File) AwaitTurn() (done func(), _ error) {
	select {
	case f.crew.turns <- struct{}{}:
		return func() { <-f.crew.turns }, nil
	case <-f.hold.Done():
		return nil, context.Cause(f.hold)
	}
}

const chunkSize = 256 << 10

// chunks are what the crew reads into, since a call that was given up may fill its buffer later.
var chunks = sync.Pool{New: func() any { return new([chunkSize]byte) }}

// ReadAt implements [io.ReaderAt].
func (f *File) ReadAt(into []byte, offset int64) (n int, _ error) {
	type outcome struct {
		n   int
		err error
	}
	if f.crew.isOwnDisk && f.ctx.Err() == nil {
		return f.file.ReadAt(into, offset)
	}
	chunk := chunks.Get().(*[chunkSize]byte)
	var last outcome
	for n < len(into) && last.err == nil {
		size, at := min(len(into)-n, chunkSize), offset+int64(n)
		answer, err := ask(f.ctx, f.crew, func() (o outcome) {
			f.inUse.Lock()
			defer f.inUse.Unlock()
			o.n, o.err = f.file.ReadAt(chunk[:size], at)
			return o
		}, nil)
		if err := cmp.Or(err, context.Cause(f.hold)); err != nil {
			return n, err
		}
		n, last = n+copy(into[n:], chunk[:answer.n]), answer
	}
	chunks.Put(chunk)
	return n, last.err
}

// Section returns a reader of a part of the file.
func (f *File) Section(from, to int64) io.Reader { return io.NewSectionReader(f, from, to-from) }

// Lend hands the file to a call that has another process read it. Its context ends if the volume
// falls silent, and whatever it then makes of the file does not count.
func (f *File) Lend(call func(context.Context, *os.File) error) error {
	f.inUse.Lock()
	defer f.inUse.Unlock()
	if f.hold.Err() != nil {
		return context.Cause(f.hold)
	}
	uptime := f.crew.uptime.Load()
	ctx, cancel := life.Within(f.hold, uptime)
	defer cancel()
	err := call(ctx, f.file)
	return cmp.Or(context.Cause(uptime), context.Cause(f.hold), err)
}

// Close closes the file, and returns what it was like by then.
func (f *File) Close() (walker.Stat, error) {
	type outcome struct {
		stat walker.Stat
		err  error
	}
	f.stopYielding()
	closeFile := func() (o outcome) {
		o.stat, o.err = f.closeNow()
		return o
	}
	answer, err := ask(f.ctx, f.crew, closeFile, nil)
	if err != nil {
		go closeFile() // even a close can hang
		return walker.Stat{}, err
	}
	return answer.stat, answer.err
}
