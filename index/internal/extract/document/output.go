package document

import (
	"io"

	"dowsefs/index/internal/outline"
)

// Sink takes what is read of a file. The text of a large archive or mailbox comes in sections, each
// with an outline of its own, and cut between two members.
type Sink interface {
	// Take adds to the text and the outline of the current section.
	Take(text, outline []byte) error
	// Cut ends the section. The problem is the first so far. Unless next is 0, it is the key of the
	// member that follows, and also one more than its offset in the file.
	Cut(next uint64, problem string) error
	// Reach says that a message of the file itself begins, and that all before it has been taken.
	Reach(key uint64) error
}

type textAlone struct{ io.Writer }

func (t textAlone) Take(text, _ []byte) error {
	_, err := t.Write(text)
	return err
}

func (textAlone) Cut(uint64, string) error { return nil }
func (textAlone) Reach(uint64) error       { return nil }

// A section is cut once it has this much text and outline, or stands for this many bytes of members.
// A search reads no less than a section, and a mailbox that grows is read again from its last.
const sectionSize, sectionSpan = 256 << 10, 16 << 20

// output gathers what goes to the sink.
type output struct {
	sink        Sink
	text, marks []byte
	last        byte
	// room counts down to MostOutput.
	room int64
	// The section's text has this length, and its last mark is at marked.
	length, marked int64
	// outlined is the size of its outline.
	outlined int
	// size and span count up to the section's cut.
	size, span int64
}

func newOutput(sink Sink, fileSize int64) output {
	return output{sink: sink, last: '\n', room: MostOutput(fileSize)}
}

// wrote follows each addition to the text.
func (j *Job) wrote(n int) {
	const worthSending = 32 << 10
	j.limits.text -= int64(n)
	over := int(min(max(-j.limits.text, 0), int64(n)))
	j.text = j.text[:len(j.text)-over]
	j.length += int64(n - over)
	if len(j.text) > 0 {
		j.last = j.text[len(j.text)-1]
	}
	if j.limits.text < 0 || j.outlined > maxOutline {
		panic(stop{TooMuchText, j.limits})
	}
	if len(j.text)+len(j.marks) >= worthSending {
		j.Flush()
	}
}

// mark adds to the outline.
func (j *Job) mark(kind outline.Kind, text string, numbers ...uint64) {
	j.wrote(0)
	j.markAnyway(kind, text, numbers...)
}

// markAnyway is for a job that may be ending.
func (j *Job) markAnyway(kind outline.Kind, text string, numbers ...uint64) {
	before := len(j.marks)
	j.marks = outline.Append(j.marks, j.length-j.marked, kind, text, numbers...)
	j.marked = j.length
	j.outlined += len(j.marks) - before
}

// Flush sends on the text so far, which a later hang or crash then cannot lose.
func (j *Job) Flush() { j.stopAt(j.send()) }

func (j *Job) stopAt(err error) {
	if err != nil {
		j.Stop(err)
	}
}

func (o *output) send() error {
	text, marks := o.text, o.marks
	o.text, o.marks = text[:0], marks[:0]
	size := int64(len(text) + len(marks))
	o.size, o.room = o.size+size, o.room-size
	if o.room < 0 {
		return TooPacked
	}
	return o.sink.Take(text, marks)
}

func (o *output) isSectionFull() bool {
	return o.size+int64(len(o.text)+len(o.marks)) >= sectionSize || o.span >= sectionSpan
}

// cut starts a new section, whose outline opens the collections around it again.
func (j *Job) cut(inside *part, next uint64) {
	j.Flush()
	j.stopAt(j.sink.Cut(next, j.outcome.Problem))
	j.length, j.marked, j.outlined, j.size, j.span = 0, 0, 0, 0, 0
	j.reopen(inside)
}

func (j *Job) reopen(collection *part) {
	if collection.outer != nil {
		j.reopen(collection.outer)
		j.mark(outline.Member, collection.path, collection.keys...)
	}
	j.mark(outline.Collection, "")
}
