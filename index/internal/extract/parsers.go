package extract

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"strings"
	"syscall"
	"time"

	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/extract/pdf"
	"dowsefs/index/internal/extract/sandbox"
	"dowsefs/index/internal/outline"
	"dowsefs/query"
)

// Parsers read files in child processes. They are safe for concurrent use, and no call waits for
// another. A call returns within a second of the end of its context, even on a share that hangs.
type Parsers struct{ pool *sandbox.Pool }

// NewParsers starts the process that will start the parsers, so it is to be called before any file
// of the source is opened. The compiled PDF engine is kept in cacheDir.
func NewParsers(cacheDir string) *Parsers {
	pdf.TidyCache(cacheDir)
	return &Parsers{sandbox.NewPool(cacheDir)}
}

// Close ends the processes. Calls that are under way, and later ones, return [context.Canceled].
func (p *Parsers) Close() { p.pool.Close() }

// ErrNoParser is the error of a call for which no process could be started.
var ErrNoParser = sandbox.ErrStart

// The processor time that a parser gets without a sign of progress, and in all.
const (
	maxSilence = 20 * time.Second
	maxTime    = 2 * time.Minute
	timePerMB  = 2 * time.Second
)

const tooSlow document.Problem = "it made its parser hang, or take more than 2 minutes plus 2 seconds a megabyte, " +
	"so its text may be missing; open it and save it again, or split it"

// request is what a child is asked.
type request struct {
	// MIME is the format to read, or with Identify the container to look into.
	MIME      string
	Identify  bool
	Thumbnail bool
	Size      int64
	Label     string
	Encodings []string
	Pictures  []string
	IsScan    bool
	// Render is the number of a PDF's page, whose picture is wanted.
	Render int
	// Start is the key of the first member to read, and Part leads to the one whose bytes are wanted.
	Start uint64
	Part  outline.Locator
}

// reply is what a child answers, after the text.
type reply struct {
	MIME    string
	Problem string
	// Fault is set if the disk or the share failed.
	Fault syscall.Errno
	// NeedsEngine is set when a child without the PDF engine met a PDF.
	NeedsEngine bool
	// died is set if the child did not answer, and killed if that may not be the file's fault.
	died, killed bool
}

// Refine tells which format a file is, if [Identify] only found what it is built on.
func (p *Parsers) Refine(ctx context.Context, file *os.File, size int64, identified string) (string, error) {
	if containers[identified] == nil {
		return identified, nil
	}
	r, err := p.ask(ctx, file, request{MIME: identified, Identify: true, Size: size}, false, io.Discard)
	if r.killed {
		r, err = p.ask(ctx, file, request{MIME: identified, Identify: true, Size: size}, false, io.Discard)
	}
	if byMIME[r.MIME] != nil {
		identified = r.MIME
	}
	return identified, err
}

// Sink takes what is read of a file, as a [document.Sink] does.
type Sink interface {
	Take(text, outline []byte) error
	Cut(next uint64, problem string) error
	// Reset drops all that it has taken.
	Reset()
}

func (p Plan) request(size int64) request {
	job := request{Size: size, Label: p.label, Encodings: p.specs, Pictures: p.pictures, IsScan: p.isScan}
	if p.format != nil {
		job.MIME = p.format.mime
	}
	return job
}

// Read gives a sink the text of the first size bytes of a file, from the member with the key start
// on, and returns the problem if some is missing. An error is no fault of the content.
func (p *Parsers) Read(ctx context.Context, file *os.File, size int64, plan Plan, start uint64, sink Sink) (problem string, _ error) {
	job := plan.request(size)
	job.Start = start
	// Without the engine, the first PDF in a file has it read again from its start.
	const worthTheEngine = 64 << 20
	isLarge := plan.format != nil && plan.format.holdsFiles() && size >= worthTheEngine
	for withEngine, lives := job.MIME == portable || isLarge, 2; ; sink.Reset() {
		switch r, err := p.readMessages(ctx, file, job, withEngine, sink); {
		case r.NeedsEngine && !withEngine:
			withEngine = true
		case r.killed && lives > 1:
			lives--
		default:
			return r.Problem, err
		}
	}
}

// mostFatalMessages is how many of a mailbox may each cost a child its life.
const mostFatalMessages = 32

// readMessages goes on after a message that hangs or crashes its parser.
func (p *Parsers) readMessages(ctx context.Context, file *os.File, job request, withEngine bool, sink Sink) (reply, error) {
	var first string
	wasKilled, output := false, newReceiver(sink, job.Size)
	for lives := mostFatalMessages; ; lives-- {
		r, err := p.ask(ctx, file, job, withEngine, output)
		wasKilled = wasKilled || r.killed
		if err != nil || !r.died || output.reached < max(job.Start, 1) || lives == 0 {
			r.killed = wasKilled
			if !r.died {
				r.Problem = cmp.Or(first, r.Problem)
			}
			return r, err
		}
		first = cmp.Or(first, document.Problem(r.Problem).Inside().Error())
		job.Start, output.pending, output.outlined = output.reached+1, nil, 0
		if err := sink.Cut(0, first); err != nil {
			return reply{}, err
		}
	}
}

// ErrOtherBytes is the error for a part that a file does not have, or no longer has as it was.
var ErrOtherBytes = errors.New("the file does not have that part any more, or it is damaged")

// Unpack writes the bytes of a part, and fails unless they are those that it is known by.
func (p *Parsers) Unpack(ctx context.Context, file *os.File, size int64, plan Plan, part query.Part, out io.Writer) error {
	locator, err := outline.ParseLocator(part.Locator)
	if err != nil {
		return ErrOtherBytes
	}
	var sum document.Checksum
	err = p.Open(ctx, file, size, plan, locator, part.Size, io.MultiWriter(out, &sum))
	if err == nil && sum != (document.Checksum{Size: part.Size, CRC: part.CRC}) {
		return ErrOtherBytes
	}
	return err
}

// Open writes at most so many of the bytes that a locator leads to. The caller checks them.
func (p *Parsers) Open(ctx context.Context, file *os.File, size int64, plan Plan, part outline.Locator, most int64, out io.Writer) error {
	if !plan.HasText() || plan.IsPlain() {
		return ErrOtherBytes
	}
	job, limited := plan.request(size), &bounded{out, most}
	job.Part = part
	r, err := p.ask(ctx, file, job, job.MIME == portable, limited)
	if r.NeedsEngine && limited.room == most {
		r, err = p.ask(ctx, file, job, true, limited)
	}
	if r.killed {
		return sandbox.ErrKilled
	}
	if err == nil && r.Problem != "" {
		return ErrOtherBytes
	}
	return err
}

// isProblem reports whether a child that is in order may have said this.
func isProblem(text string) bool {
	const longest = 400
	return len(text) <= longest && !strings.Contains(text, "\n")
}

func (p *Parsers) ask(ctx context.Context, file *os.File, job request, withEngine bool, out io.Writer) (r reply, err error) {
	message, _ := json.Marshal(job)
	message, err = p.pool.Run(ctx, sandbox.Job{
		File: file, Request: message, Prepared: withEngine, Output: out,
		Silence: maxSilence, Total: maxTime + timePerMB*time.Duration(job.Size>>20),
	})
	switch {
	case errors.Is(err, sandbox.ErrHung):
		return reply{Problem: tooSlow.Error(), died: true}, nil
	case errors.Is(err, sandbox.ErrCrashed):
		return reply{Problem: document.Crashed.Error(), died: true, killed: errors.Is(err, sandbox.ErrKilled)}, nil
	case err != nil:
		return reply{}, err
	case json.Unmarshal(message, &r) != nil || !isProblem(r.Problem):
		return reply{Problem: document.Crashed.Error()}, nil //nolint:nilerr // only a child that is out of order answers so
	case r.Fault != 0:
		return reply{}, r.Fault
	}
	return r, nil
}

// bounded holds a child to the limit that it should keep by itself.
type bounded struct {
	io.Writer
	room int64
}

func (b *bounded) Write(p []byte) (int, error) {
	if b.room -= int64(len(p)); b.room < 0 {
		return 0, sandbox.ErrCrashed
	}
	return b.Writer.Write(p)
}
