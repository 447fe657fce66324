package ingest

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"sync"

	"github.com/zeebo/blake3"

	"dowsefs/index/internal/contents"
	"dowsefs/index/internal/extract"
	"dowsefs/index/internal/freedesktop"
	"dowsefs/index/internal/model"
	"dowsefs/index/internal/schedule"
	"dowsefs/index/internal/volumes"
)

// errChanged is the error of a reading during which the file was written to.
var errChanged = errors.New("the file changed")

// largeSize is the size from which a file without text is left to a hashing task.
const largeSize = 16 << 20

// workspace is the memory of one reading.
type workspace struct {
	hasher *blake3.Hasher
	// start holds all of a small file, so that it is read only once.
	start, buffer []byte
}

var workspaces = sync.Pool{New: func() any {
	return &workspace{hasher: blake3.New(), start: make([]byte, 1<<20), buffer: make([]byte, 128<<10)}
}}

// opened is a reading whose file is open.
type opened struct {
	*reading
	*workspace
	file *volumes.File
	// head is the start of the file, or all of it if it is as long as size.
	head []byte
	size int64
	plan extract.Plan
}

func (r *reading) read() error {
	file, before, err := r.Volumes.Open(r.Life, r.path)
	r.before, r.after = before, before
	if err != nil {
		return err
	}
	if r.job.Kind == schedule.Read {
		r.FilesRead.Add(1)
	}
	o := opened{reading: r, workspace: workspaces.Get().(*workspace), file: file}
	defer workspaces.Put(o.workspace)
	err = o.readOpen()
	after, closeErr := file.Close()
	if err := cmp.Or(err, closeErr); err != nil {
		return err
	}
	r.after = after
	return nil
}

func (o *opened) readOpen() error {
	if err := o.readHead(); err != nil {
		return err
	}
	if o.job.Kind == schedule.Read && o.job.Class == schedule.Backlog {
		done, err := o.file.AwaitTurn()
		if err != nil {
			return err
		}
		defer done()
	}
	if err := o.identify(); err != nil || o.isUnhashed {
		return err
	}
	return o.readContent()
}

// readHead leaves what is appended meanwhile to the next reading. To find the end would cost a share
// another call.
func (o *opened) readHead() error {
	into := o.start
	if 0 < o.before.Size && o.before.Size < int64(len(into)) {
		into = into[:o.before.Size]
	}
	n, err := o.file.ReadAt(into, 0)
	o.head, o.size = into[:n], max(o.before.Size, int64(n))
	if errors.Is(err, io.EOF) {
		o.size = int64(n)
		return nil
	}
	return err
}

func (o *opened) identify() error {
	note, start := &o.content.Note, o.head[:min(len(o.head), extract.HeadSize)]
	err := o.file.Lend(func(ctx context.Context, file *os.File) (err error) {
		note.MIME, err = o.Parsers.Refine(ctx, file, o.size, extract.Identify(start))
		return err
	})
	o.plan = o.options.Plan(o.path, note.MIME)
	note.Method = o.plan.Method
	o.isUnhashed = o.size >= largeSize && !o.plan.HasText() && o.job.Kind == schedule.Read
	return err
}

func (o *opened) isSmall() bool { return int64(len(o.head)) == o.size }

// bytes does not read the head again, so that the type belongs to the bytes that are hashed.
func (o *opened) bytes() io.Reader {
	if o.isSmall() {
		return bytes.NewReader(o.head)
	}
	rest := o.file.Section(int64(len(o.head)), o.size)
	if o.job.Kind == schedule.Hash {
		rest = pausable{rest, o.reading}
	}
	// Without its WriteTo, a copy goes through our buffer, which is the larger one.
	return struct{ io.Reader }{io.MultiReader(bytes.NewReader(o.head), rest)}
}

func (o *opened) readContent() (err error) {
	o.content.Hash, err = o.hash(o.bytes())
	if err != nil {
		return err
	}
	known, err := o.Contents.Find(o.content.Hash, o.plan.Method)
	if err != nil || known.Doc != 0 {
		o.content = known
		return o.Life.Fail(err)
	}
	if o.plan.HasThumbnail() {
		err = o.makeThumbnail()
	}
	if err == nil && o.plan.HasText() {
		err = o.storeText()
	}
	return err
}

// storeText allows for a change since the file was hashed: a record must never pair one content's
// hash with another's text.
func (o *opened) storeText() (err error) {
	o.writer, err = o.Contents.Writer()
	if err != nil {
		return o.Life.Fail(err)
	}
	c, text := &o.content, sink{o.reading}
	var problem string
	switch {
	case !o.plan.IsPlain():
		err = o.file.Lend(func(ctx context.Context, file *os.File) (err error) {
			problem, err = o.Parsers.Read(ctx, file, o.size, o.plan, text)
			return err
		})
		if err == nil {
			err = o.checkHash()
		}
	case o.isSmall():
		problem, err = o.plan.Text(text, o.bytes(), o.buffer)
	default:
		o.hasher.Reset()
		hashed := bufio.NewReaderSize(io.TeeReader(o.bytes(), o.hasher), len(o.buffer))
		problem, err = o.plan.Text(text, hashed, o.buffer)
		if err == nil {
			_, err = hashed.WriteTo(io.Discard)
		}
		o.hasher.Sum(c.Hash[:0])
	}
	if err != nil {
		return err
	}
	c.Note.Problem = cmp.Or(problem, c.Note.Problem)
	c.Text, err = o.writer.Finish()
	return o.Life.Fail(err)
}

// makeThumbnail stores none for a picture that does not decode.
func (o *opened) makeThumbnail() error {
	var png []byte
	err := o.file.Lend(func(ctx context.Context, file *os.File) (err error) {
		png, o.content.Note.Problem, err = o.Parsers.Thumbnail(ctx, file, o.size, o.plan)
		return err
	})
	if err == nil && png != nil && o.size < largeSize { // of a video, the times have to tell
		err = o.checkHash()
	}
	if err != nil || png == nil {
		return err
	}
	o.content.Note.HasThumbnail = true
	return o.Life.Fail(freedesktop.WriteFile(o.Folder.Path(contents.ThumbnailFile(o.content)), png))
}

func (o *opened) hash(content io.Reader) (sum [32]byte, err error) {
	o.hasher.Reset()
	_, err = io.CopyBuffer(o.hasher, content, o.buffer)
	o.hasher.Sum(sum[:0])
	return sum, err
}

func (o *opened) checkHash() error {
	sum, err := o.hash(o.file.Section(0, o.size))
	if err == nil && sum != o.content.Hash {
		return errChanged
	}
	return err
}

// sink counts a text on its way into the store, and tells the store's errors from those of the
// file being read.
type sink struct{ *reading }

func (s sink) Write(p []byte) (int, error) {
	n, err := s.writer.Write(p)
	s.content.TextSize += int64(n)
	return n, s.Life.Fail(err)
}

func (s sink) Reset() {
	s.writer.Reset()
	s.content.TextSize = 0
}

// pausable holds a long hashing while indexing is paused, and ends it when it has become useless.
type pausable struct {
	io.Reader
	reading *reading
}

func (p pausable) Read(into []byte) (int, error) {
	r := p.reading
	if err := r.job.Proceed(r.Life); err != nil {
		return 0, err
	}
	isLive := model.Read(r.Model, func(v *model.View) bool { return v.Live(r.job.Entry) })
	if !isLive {
		return 0, schedule.ErrSuperseded
	}
	return p.Reader.Read(into)
}
