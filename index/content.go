package index

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"os"

	"dowsefs/index/internal/extract"
	"dowsefs/index/internal/textstore"
)

// errChanged is the error of a reading during which the file was written to.
var errChanged = errors.New("the file changed")

// errOvertaken ends a heavy job whose file has been queued again, or removed.
var errOvertaken = errors.New("the file was queued again")

// heavySize is the size from which a file without text is left to a heavy job.
const heavySize = 16 << 20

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
		return stoppable{func() error { return r.reasonToStop(result.job) }, io.MultiReader(bytes.NewReader(r.head), io.NewSectionReader(file, int64(n), size-int64(n)))}
	}
	c := &result.content
	if c.Note.MIME, err = r.parsers.Refine(r.ctx, file, size, extract.Identify(r.head[:min(n, extract.HeadSize)])); err != nil {
		return err
	}
	plan := result.options.Plan(result.path, c.Note.MIME)
	c.Note.Method = plan.Method
	if result.unhashed = size >= heavySize && !plan.HasText() && !result.job.heavy; result.unhashed {
		return nil
	}
	if c.Hash, err = r.hash(from()); err != nil {
		return err
	}
	if known, err := r.catalog.Find(c.Hash, plan.Method); err != nil || known.Doc != 0 {
		*c = known
		return r.fault(err)
	}
	if plan.HasThumbnail() {
		if err := r.makeThumbnail(file, size, plan, c); err != nil {
			return err
		}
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
		var problem string
		if problem, err = r.parsers.Read(r.ctx, file, size, plan, text); err == nil {
			c.Note.Problem = cmp.Or(problem, c.Note.Problem)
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
	sum, err := r.hash(stoppable{r.ctx.Err, content})
	if err == nil && sum != want {
		return errChanged
	}
	return err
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

// stoppable ends the reading of a large file when there is a reason.
type stoppable struct {
	reason func() error
	io.Reader
}

func (s stoppable) Read(p []byte) (int, error) {
	if err := s.reason(); err != nil {
		return 0, err
	}
	return s.Reader.Read(p)
}

// reasonToStop also holds a heavy job while indexing is paused.
func (r *reader) reasonToStop(j *job) error {
	if !j.heavy {
		return r.ctx.Err()
	}
	w := &r.work
	w.mu.Lock()
	err := w.await(w.life, func() bool { return !w.paused || j.futile })
	futile := j.futile
	w.mu.Unlock()
	r.mu.RLock()
	defer r.mu.RUnlock()
	if futile || !r.tree.Live(j.id) {
		return errOvertaken
	}
	return err
}
