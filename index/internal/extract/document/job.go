package document

import (
	"errors"
	"fmt"
	"io"
	"runtime/debug"

	"golang.org/x/text/encoding"

	"dowsefs/index/internal/outline"
)

// Source is a file, and the way to read it.
type Source struct {
	File *io.SectionReader
	// Encoding is what the user said of text that does not declare its own, or nil.
	Encoding encoding.Encoding
	// Parser reads the file, and Members those inside it.
	Parser, Members Parser
}

// Job is the reading of one file, with all that is inside it.
type Job struct {
	members Parser
	output
	// limits are those of the file, or of the message that is being read.
	limits  *limits
	outcome Outcome
	// opened takes the bytes of the part that is being opened, and is nil if the text is wanted.
	opened io.Writer
}

// Outcome tells how complete the text of a file is.
type Outcome struct {
	// Problem says what is missing and why, or is empty.
	Problem string
	// Cause is the error behind the problem, with the stack if it was a panic.
	Cause error
}

// Read gives a sink the text and the outline of a file, less its members whose keys are below start.
func Read(sink Sink, source Source, start uint64) Outcome {
	return newJob(sink, source).run(source, outline.Locator{start})
}

// Parse writes the text of a file to out, without an outline. The files inside it go to members.
func Parse(out io.Writer, file *io.SectionReader, fallback encoding.Encoding, parser, members Parser) Outcome {
	return Read(textAlone{out}, Source{File: file, Encoding: fallback, Parser: parser, Members: members}, 0)
}

// ErrNoPart is the error for a locator that leads to none.
var ErrNoPart = errors.New("the file has no such part")

// errOpened ends a job that has found its part.
var errOpened = errors.New("the part is open")

// Open writes the bytes of a part to out.
func Open(out io.Writer, source Source, part outline.Locator) error {
	j := newJob(textAlone{io.Discard}, source)
	j.opened = out
	cause := j.run(source, part).Cause
	switch {
	case errors.Is(cause, errOpened):
		return nil
	case cause == nil:
		return ErrNoPart
	}
	return cause
}

func newJob(sink Sink, source Source) *Job {
	size := source.File.Size()
	return &Job{members: source.Members, output: newOutput(sink, size), limits: newLimits(size)}
}

func (j *Job) run(source Source, wanted outline.Locator) (outcome Outcome) {
	defer func() {
		if r := recover(); r != nil {
			j.outcome = Outcome{}
			j.report(r.(stop).error, false) // parse lets no other panic through
		}
		_ = j.send() // the sink's owner knows when it fails
		outcome = j.outcome
	}()
	j.parse(&Document{
		Encoding: source.Encoding, Job: j, layer: &layer{part: &part{}, wanted: wanted},
		stream: io.NewSectionReader(source.File, 0, source.File.Size()), whole: source.File,
	}, source.Parser)
	return j.outcome
}

// stop is the panic that ends a job, or only the message whose limits were passed.
type stop struct {
	error
	passed *limits
}

// Stop ends the whole job, and makes err its cause.
func (j *Job) Stop(err error) { panic(stop{error: err}) }

// IsOpening reports whether only a part is wanted, and all text is thrown away.
func (j *Job) IsOpening() bool { return j.opened != nil }

// parse confines a parser's panic to the document that caused it.
func (j *Job) parse(d *Document, parser Parser) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case stop:
			panic(r)
		default:
			d.Report(fmt.Errorf("%w: %v\n%s", Crashed, r, debug.Stack()))
		}
	}()
	d.Report(parser(d))
}

func (j *Job) report(err error, inside bool) {
	// A crash is a fault of ours, which no lesser problem may hide.
	if err == nil || j.outcome.Cause != nil && !errors.Is(err, Crashed) {
		return
	}
	problem := Damaged
	errors.As(err, &problem)
	if inside {
		problem = problem.Inside()
	}
	j.outcome = Outcome{Problem: problem.Error(), Cause: err}
}
