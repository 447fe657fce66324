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
	"dowsefs/index/internal/schedule"
	"dowsefs/index/internal/volumes"
)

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
	head  []byte
	size  int64
	plan  extract.Plan
	known known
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

func (o *opened) readContent() error {
	if err := o.hashContent(); err != nil {
		return err
	}
	same, err := o.Contents.Find(o.content.Hash, o.plan.Method)
	if err != nil || same.Doc != 0 {
		o.content = same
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
	o.text = text{life: o.Life, folder: o.Folder, followsOthers: len(o.known.sections) > 0}
	o.text.writer, err = o.Contents.Writer()
	if err != nil {
		return o.Life.Fail(err)
	}
	var problem string
	switch {
	case !o.plan.IsPlain():
		problem, err = o.parse()
	case o.isSmall():
		problem, err = o.plan.Text(&o.text, o.bytes(), o.buffer)
	default:
		problem, err = o.copyAndHash()
	}
	if err != nil {
		return err
	}
	c := &o.content
	c.Sections, c.Note.Problem = o.known.sections, cmp.Or(o.known.problem, problem, c.Note.Problem)
	err = o.text.finish(c)
	c.Note.Scans = c.Note.Scans.Plus(o.known.scans)
	for _, section := range o.text.sections {
		c.Note.Scans = c.Note.Scans.Plus(section.Note.Scans)
	}
	return err
}

func (o *opened) parse() (problem string, err error) {
	err = o.file.Lend(func(ctx context.Context, file *os.File) (err error) {
		problem, err = o.Parsers.Read(ctx, file, o.size, o.plan, o.known.next, &o.text)
		return err
	})
	if err != nil {
		return "", err
	}
	for i := range o.text.sections {
		note := &o.text.sections[i].Note
		note.Problem = cmp.Or(o.known.problem, note.Problem)
	}
	return problem, o.checkHash(o.text.sections)
}

func (o *opened) copyAndHash() (problem string, err error) {
	o.hasher.Reset()
	hashed := bufio.NewReaderSize(io.TeeReader(o.bytes(), o.hasher), len(o.buffer))
	problem, err = o.plan.Text(&o.text, hashed, o.buffer)
	if err == nil {
		_, err = hashed.WriteTo(io.Discard)
	}
	o.hasher.Sum(o.content.Hash[:0])
	return problem, err
}

// makeThumbnail stores none for a picture that does not decode.
func (o *opened) makeThumbnail() error {
	var png []byte
	err := o.file.Lend(func(ctx context.Context, file *os.File) (err error) {
		png, o.content.Note.Problem, err = o.Parsers.Thumbnail(ctx, file, o.size, o.plan)
		return err
	})
	if err == nil && png != nil && o.size < largeSize { // of a video, the times have to tell
		err = o.checkHash(nil)
	}
	if err != nil || png == nil {
		return err
	}
	o.content.Note.HasThumbnail = true
	return o.Life.Fail(freedesktop.WriteFile(o.Folder.Path(contents.ThumbnailFile(o.content)), png))
}
