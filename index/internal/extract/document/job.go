package document

import (
	"errors"
	"fmt"
	"io"
	"runtime/debug"

	"golang.org/x/text/encoding"
)

// The limits on one file, with all that is inside it.
const (
	// MaxText is how much text is kept.
	MaxText = 256 << 20
	// MaxMember is the size of a part that has to be held in memory.
	MaxMember = 512 << 20
	// MaxDepth is how deep files may lie inside one another.
	MaxDepth = 12
	// A file may unpack to MaxText bytes, plus maxRatio times its own size.
	maxRatio = 100
)

// Job is the reading of one file, with all that is inside it.
type Job struct {
	out     io.Writer
	members Parser
	text    []byte
	last    byte
	// room and unpackable count down to the limits.
	room, unpackable int64
	outcome          Outcome
}

// Outcome tells how complete the text of a file is.
type Outcome struct {
	// Problem says what is missing and why, or is empty.
	Problem string
	// Cause is the error behind the problem, with the stack if it was a panic.
	Cause error
}

// Parse writes the text of a file to out. The files inside it go to members.
func Parse(out io.Writer, file *io.SectionReader, fallback encoding.Encoding, parser, members Parser) (outcome Outcome) {
	j := &Job{out: out, members: members, last: '\n', room: MaxText, unpackable: MaxText + maxRatio*file.Size()}
	defer func() {
		if r := recover(); r != nil {
			j.outcome = Outcome{}
			j.report(r.(stop).error, false) // parse lets no other panic through
		}
		_, _ = j.out.Write(j.text[:min(int64(len(j.text)), j.room)]) // its owner knows when it fails
		outcome = j.outcome
	}()
	j.parse(&Document{Encoding: fallback, Job: j, stream: io.NewSectionReader(file, 0, file.Size()), whole: file}, parser)
	return j.outcome
}

// stop is the panic that ends a job.
type stop struct{ error }

// Stop ends the whole job, and makes err its cause.
func (j *Job) Stop(err error) { panic(stop{err}) }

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

func (j *Job) wrote() {
	if len(j.text) == 0 {
		return
	}
	j.last = j.text[len(j.text)-1]
	if len(j.text) >= 32<<10 {
		j.Flush()
	}
}

// Flush sends on the text so far, which a later hang or crash then cannot lose.
func (j *Job) Flush() {
	if int64(len(j.text)) > j.room {
		j.Stop(TooMuchText)
	}
	text := j.text
	j.room, j.text = j.room-int64(len(text)), text[:0]
	if _, err := j.out.Write(text); err != nil {
		j.Stop(err)
	}
}

// Unpacking counts what a decompressor gives against the limit on expansion. All
// compressed data is read through it.
func (j *Job) Unpacking(r io.Reader) io.Reader { return unpacking{j, r} }

// Unpacked counts bytes that did not come through [Job.Unpacking], or are used
// once more.
func (j *Job) Unpacked(n int64) {
	if j.unpackable -= n; j.unpackable < 0 {
		j.Stop(TooPacked)
	}
}

type unpacking struct {
	job *Job
	io.Reader
}

func (u unpacking) Read(p []byte) (int, error) {
	n, err := u.Reader.Read(p)
	u.job.Unpacked(int64(n))
	return n, err
}
