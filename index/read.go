package index

import (
	"bufio"
	"bytes"
	"context"
	"errors"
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
	mode          Mode
	options       extract.Options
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
		result, ok := r.begin(j.id)
		if !ok || !r.hasRoom() {
			return
		}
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

// begin fails if there is nothing to read.
func (ix *Index) begin(id tree.ID) (reading, bool) {
	ix.mu.RLock()
	defer ix.mu.RUnlock()
	if e := ix.tree.Get(id); !ix.tree.Live(id) || e.Kind != query.File || e.Flags&(tree.Unread|tree.Failed) == 0 || ix.isOffline(id) {
		return reading{}, false
	}
	path := ix.tree.Path(tree.Root, id)
	return reading{path: path, mode: ix.modeAt(path), options: ix.optionsAt(path), began: time.Now()}, true
}

func (r *reader) read(result *reading) error {
	file, before, err := r.source.OpenContent(result.path)
	if result.before, result.after = before, before; err != nil {
		return err
	}
	defer file.Close()
	if result.mode == Shallow {
		return nil
	}
	r.filesRead.Add(1)
	if err := r.readContent(file, result); err != nil {
		return err
	}
	result.after, err = walker.StatAt(int(file.Fd()), "")
	return err
}

// errChanged is the error of a reading during which the file was written to.
var errChanged = errors.New("the file changed")

func (r *reader) readContent(file *os.File, result *reading) error {
	n, err := file.ReadAt(r.head, 0)
	small := err == io.EOF //nolint:errorlint // io.ReaderAt promises this very value
	if err != nil && !small {
		return err
	}
	// What is appended meanwhile is left to the next reading.
	size := max(result.before.Size, int64(n))
	if small {
		size = int64(n)
	}
	// The head is not read again, so that the type belongs to the bytes that are hashed.
	from := func() io.Reader {
		if small {
			return bytes.NewReader(r.head[:n])
		}
		return stoppable{r.ctx, io.MultiReader(bytes.NewReader(r.head), io.NewSectionReader(file, int64(n), size-int64(n)))}
	}
	c := &result.content
	if c.Hash, err = r.hash(from()); err != nil {
		return err
	}
	if c.Note.MIME, err = r.parsers.Refine(r.ctx, file, size, extract.Identify(r.head[:min(n, extract.HeadSize)])); err != nil {
		return err
	}
	plan := result.options.Plan(result.path, c.Note.MIME)
	c.Note.Method = plan.Method
	if known, err := r.catalog.Find(c.Hash, plan.Method); err != nil || known.Doc != 0 {
		*c = known
		return r.fault(err)
	}
	if !plan.HasText() {
		return nil
	}
	if result.writer, err = r.texts.Writer(); err != nil {
		return r.fault(err)
	}
	text := &sink{index: r.Index, store: result.writer}
	// The file may have changed since it was hashed, and a record must never pair
	// one content's hash with another's text.
	switch {
	case !plan.IsPlain():
		if c.Note.Problem, err = r.parsers.Read(r.ctx, file, size, plan, text); err == nil {
			err = r.checkHash(io.NewSectionReader(file, 0, size), c.Hash)
		}
	case small:
		c.Note.Problem, err = plan.Text(text, from(), r.buffer)
	default:
		r.hasher.Reset()
		hashed := bufio.NewReaderSize(io.TeeReader(from(), r.hasher), len(r.buffer))
		if c.Note.Problem, err = plan.Text(text, hashed, r.buffer); err == nil {
			_, err = hashed.WriteTo(io.Discard)
		}
		r.hasher.Sum(c.Hash[:0])
	}
	if err != nil {
		return err
	}
	c.TextSize = text.size
	c.Text, err = result.writer.Finish()
	return r.fault(err)
}

func (r *reader) hash(content io.Reader) (sum [32]byte, err error) {
	r.hasher.Reset()
	_, err = io.CopyBuffer(r.hasher, content, r.buffer)
	r.hasher.Sum(sum[:0])
	return sum, err
}

func (r *reader) checkHash(content io.Reader, want [32]byte) error {
	sum, err := r.hash(stoppable{r.ctx, content})
	if err == nil && sum != want {
		return errChanged
	}
	return err
}

// fault stops the index on an error of its own stores, which is no file's problem.
func (ix *Index) fault(err error) error {
	if err != nil {
		ix.stop(err)
		return context.Cause(ix.ctx)
	}
	return nil
}

// sink counts a text on its way into the store, and tells the store's errors from
// those of the file being read.
type sink struct {
	index *Index
	store *textstore.Writer
	size  int64
}

func (s *sink) Write(p []byte) (int, error) {
	n, err := s.store.Write(p)
	s.size += int64(n)
	return n, s.index.fault(err)
}

func (s *sink) Reset() {
	s.store.Reset()
	s.size = 0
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
