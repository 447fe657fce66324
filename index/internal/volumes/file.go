package volumes

import (
	"context"
	"io"
	"os"
	"sync"

	"dowsefs/index/internal/life"
	"dowsefs/walker"
)

// File is a regular file of the source, open for reading. Its calls end with the context that it
// was opened under.
type File struct {
	ctx  context.Context
	crew *crew
	file *os.File
}

// Open is [walker.Source.OpenContent].
func (v *Volumes) Open(ctx context.Context, path string) (*File, walker.Stat, error) {
	type opened struct {
		file *os.File
		stat walker.Stat
		err  error
	}
	c := v.mountAt(path).crew
	answer, err := ask(ctx, c, func() (o opened) {
		o.file, o.stat, o.err = v.source.OpenContent(path)
		return o
	}, func(late opened) { _ = late.file.Close() })
	if err != nil {
		return nil, walker.Stat{}, err
	}
	return &File{ctx: ctx, crew: c, file: answer.file}, answer.stat, answer.err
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
	chunk := chunks.Get().(*[chunkSize]byte)
	var last outcome
	for n < len(into) && last.err == nil {
		size, at := min(len(into)-n, chunkSize), offset+int64(n)
		answer, err := ask(f.ctx, f.crew, func() (o outcome) {
			o.n, o.err = f.file.ReadAt(chunk[:size], at)
			return o
		}, nil)
		if err != nil {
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
	uptime := f.crew.uptime.Load()
	ctx, cancel := life.Within(f.ctx, uptime)
	defer cancel()
	err := call(ctx, f.file)
	if uptime.Err() != nil {
		return ErrSilent
	}
	return err
}

// Close closes the file, and returns what it was like by then.
func (f *File) Close() (walker.Stat, error) {
	type outcome struct {
		stat walker.Stat
		err  error
	}
	closeFile := sync.OnceValue(func() (o outcome) {
		o.stat, o.err = walker.StatAt(int(f.file.Fd()), "")
		_ = f.file.Close()
		return o
	})
	answer, err := ask(f.ctx, f.crew, closeFile, nil)
	if err != nil {
		go closeFile() // even a close can hang
		return walker.Stat{}, err
	}
	return answer.stat, answer.err
}
