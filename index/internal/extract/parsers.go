package extract

import (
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
}

// reply is what a child answers, after the text.
type reply struct {
	MIME    string
	Problem string
	// Fault is set if the disk or the share failed.
	Fault syscall.Errno
	// NeedsEngine is set when a child without the PDF engine met a PDF.
	NeedsEngine bool
	killed      bool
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

// Sink takes the text of a file.
type Sink interface {
	io.Writer
	// Reset drops what was written.
	Reset()
}

// Read writes the text of the first size bytes of a file, and returns the problem
// if some is missing. An error is no fault of the content.
func (p *Parsers) Read(ctx context.Context, file *os.File, size int64, plan Plan, text Sink) (problem string, _ error) {
	job := request{MIME: plan.format.mime, Size: size, Label: plan.label, Encodings: plan.specs}
	for withEngine, lives := job.MIME == portable, 2; ; text.Reset() {
		switch r, err := p.ask(ctx, file, job, withEngine, text); {
		case r.NeedsEngine && !withEngine:
			withEngine = true
		case r.killed && lives > 1:
			lives--
		default:
			return r.Problem, err
		}
	}
}

func (p *Parsers) ask(ctx context.Context, file *os.File, job request, withEngine bool, text io.Writer) (r reply, err error) {
	const longestProblem = 400
	message, _ := json.Marshal(job)
	message, err = p.pool.Run(ctx, sandbox.Job{
		File: file, Request: message, Prepared: withEngine, Output: &bounded{text, document.MaxText},
		Silence: maxSilence, Total: maxTime + timePerMB*time.Duration(job.Size>>20),
	})
	switch {
	case errors.Is(err, sandbox.ErrHung):
		return reply{Problem: tooSlow.Error()}, nil
	case errors.Is(err, sandbox.ErrCrashed):
		return reply{Problem: document.Crashed.Error(), killed: errors.Is(err, sandbox.ErrKilled)}, nil
	case err != nil:
		return reply{}, err
	case json.Unmarshal(message, &r) != nil || len(r.Problem) > longestProblem || strings.Contains(r.Problem, "\n"):
		return reply{Problem: document.Crashed.Error()}, nil //nolint:nilerr // only a child that is out of order answers so
	case r.Fault != 0:
		return reply{}, r.Fault
	}
	return r, nil
}

// bounded holds a child to the limit that it should keep by itself.
type bounded struct {
	io.Writer
	room int
}

func (b *bounded) Write(p []byte) (int, error) {
	if b.room -= len(p); b.room < 0 {
		return 0, sandbox.ErrCrashed
	}
	return b.Writer.Write(p)
}
