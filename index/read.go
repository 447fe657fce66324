package index

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"os"
	"time"

	"github.com/zeebo/blake3"

	"dowsefs/index/internal/catalog"
	"dowsefs/index/internal/extract"
	"dowsefs/index/internal/textstore"
	"dowsefs/index/internal/tree"
	"dowsefs/query"
	"dowsefs/walker"
)

// reader reads files on one goroutine.
type reader struct {
	*Index
	hasher *blake3.Hasher
	// head holds all of a small file, so that it is read only once.
	head, buffer []byte
}

// reading is the outcome of reading a file once.
type reading struct {
	path          string
	began         time.Time
	before, after walker.Stat
	// content has a Doc if the catalog knew it, and no Method if there is nothing
	// to record.
	content catalog.Content
	writer  *textstore.Writer
	err     error
}

func (ix *Index) readLoop(urgentOnly bool) {
	r := reader{Index: ix, hasher: blake3.New(), head: make([]byte, 1<<20), buffer: make([]byte, 128<<10)}
	for {
		j := ix.work.nextRead(urgentOnly)
		if j == nil {
			return
		}
		r.run(j)
		ix.work.finishRead(j)
	}
}

// run follows a file that moves under its hands a few times.
func (r *reader) run(j *job) {
	for range 3 {
		path, ok := r.unreadPath(j.id)
		if !ok || !r.hasRoom() {
			return
		}
		result := reading{path: path, began: time.Now()}
		result.err = r.read(&result)
		settled := r.settle(j, &result)
		if result.writer != nil {
			result.writer.Release()
		}
		if settled {
			return
		}
	}
	r.work.queueRead(j.id, again)
}

func (ix *Index) unreadPath(id tree.ID) (string, bool) {
	ix.mu.RLock()
	defer ix.mu.RUnlock()
	if e := ix.tree.Get(id); !ix.tree.Live(id) || e.Kind != query.File || e.Flags&(tree.Unread|tree.Failed) == 0 || ix.isOffline(id) {
		return "", false
	}
	return ix.tree.Path(tree.Root, id), true
}

func (r *reader) read(result *reading) error {
	file, before, err := r.source.OpenContent(result.path)
	if result.before, result.after = before, before; err != nil {
		return err
	}
	defer file.Close()
	r.filesRead.Add(1)
	if err := r.readContent(file, result); err != nil {
		return err
	}
	result.after, err = walker.StatAt(int(file.Fd()), "")
	return err
}

func (r *reader) readContent(file *os.File, result *reading) error {
	n, err := file.ReadAt(r.head, 0)
	small := err == io.EOF //nolint:errorlint // io.ReaderAt promises this very value
	if err != nil && !small {
		return err
	}
	c := &result.content
	c.Note.MIME = extract.Identify(r.head[:min(n, extract.HeadSize)])
	c.Partial = result.before.Size > extract.MaxSize
	if c.Partial && !extract.HasText(c.Note.MIME) {
		return nil
	}
	// The head is not read again, so that the type belongs to the bytes that are hashed.
	from := func() io.Reader {
		if small {
			return bytes.NewReader(r.head[:n])
		}
		return stoppable{r.ctx, io.MultiReader(bytes.NewReader(r.head), io.NewSectionReader(file, int64(n), extract.MaxSize-int64(n)))}
	}
	r.hasher.Reset()
	if _, err := io.CopyBuffer(r.hasher, from(), r.buffer); err != nil {
		return err
	}
	r.hasher.Sum(c.Hash[:0])
	if c.Method = extract.Method; c.Partial {
		c.Method += " head"
	}
	if known, err := r.catalog.Find(c.Key); err != nil || known.Doc != 0 {
		*c = known
		return r.fault(err)
	}
	if !extract.HasText(c.Note.MIME) {
		return nil
	}
	if small {
		return r.storeText(from(), result)
	}
	// The file may have changed since it was hashed, and a record must never pair
	// one content's hash with another's text.
	r.hasher.Reset()
	err = r.storeText(bufio.NewReaderSize(io.TeeReader(from(), r.hasher), len(r.buffer)), result)
	r.hasher.Sum(c.Hash[:0])
	return err
}

func (r *reader) storeText(content io.Reader, result *reading) (err error) {
	if result.writer, err = r.texts.Writer(); err != nil {
		return r.fault(err)
	}
	c := &result.content
	if c.TextSize, c.Note.Problem, err = extract.Text(faulting{r.Index, result.writer}, content, r.buffer); err != nil {
		return err
	}
	if c.Partial {
		c.Note.Problem = extract.TooLarge
	}
	c.Text, err = result.writer.Finish()
	return r.fault(err)
}

// fault stops the index on an error of its own stores, which is no file's problem.
func (ix *Index) fault(err error) error {
	if err != nil {
		ix.stop(err)
		return context.Cause(ix.ctx)
	}
	return nil
}

// faulting tells the errors of a store from those of the file being read.
type faulting struct {
	index *Index
	store io.Writer
}

func (f faulting) Write(p []byte) (int, error) {
	n, err := f.store.Write(p)
	return n, f.index.fault(err)
}

// stoppable ends the reading of a large file when the index closes.
type stoppable struct {
	ctx context.Context
	io.Reader
}

func (s stoppable) Read(p []byte) (int, error) {
	if err := s.ctx.Err(); err != nil {
		return 0, err
	}
	return s.Reader.Read(p)
}
