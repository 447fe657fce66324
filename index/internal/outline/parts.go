package outline

import (
	"iter"
	"math"
	"path"
	"slices"
	"time"

	"dowsefs/query"
)

// Outline is one that has been read.
type Outline struct {
	// Parts has the file itself first, and each part before those in it.
	Parts []*Part
	// Runs has the stretches of the text, in order and without a gap. The last goes on to its end.
	Runs []Run
	// Scanned has the pages for OCR, in order.
	Scanned []ScannedPage
	Lack    Lack
}

// Part is a message, an attachment or a member; or the file that holds them.
type Part struct {
	// Number is its index in the outline's Parts, and Outer is nil for the file.
	Number int
	Outer  *Part
	// IsWhole is set if its end was reached in this outline. Only then are the next four known.
	IsWhole bool
	Size    int64
	CRC     uint32
	MIME    string
	// Length is that of its text, with that of the parts in it.
	Length int64

	IsCollection bool
	// IsScan is set if it has scanned pages of its own.
	IsScan  bool
	Fields  []FieldValue
	Written []time.Time

	isMessage bool
	keys      []uint64
	name      string
	start     int64
	// place is that of its text so far.
	place place
}

// FieldValue is one that a part gives a property.
type FieldValue struct {
	Property query.Property
	Value    []byte
}

// Run is a stretch of text with one part and one place.
type Run struct {
	Start int64
	// Part is that which the text is in. A mention, such as a member's name, is no text of its own.
	Part      *Part
	IsMention bool
	place     place
}

type place struct {
	kind   Kind
	number int
	sheet  []byte
}

// Read reads an outline, which is not to be changed afterwards.
func Read(stored []byte) *Outline {
	open := &Part{}
	o := &Outline{Parts: []*Part{open}, Runs: []Run{{Part: open}}}
	for m := range Marks(stored) {
		switch m.Kind {
		case Member, Message:
			open = &Part{
				Number: len(o.Parts), Outer: open, start: m.At,
				isMessage: m.Kind == Message, keys: slices.Clone(m.Numbers), name: string(m.Text),
			}
			o.Parts = append(o.Parts, open)
		case End:
			if open.Outer == nil {
				continue
			}
			open.IsWhole, open.MIME = len(m.Numbers) > 0, string(m.Text)
			open.Size, open.CRC, open.Length = int64(m.number(0)), uint32(m.number(1)), m.At-open.start
			open = open.Outer
		case Mention:
			o.startRun(Run{Start: m.At, Part: open, IsMention: true})
			m.At += int64(uint32(m.number(0)))
		case Collection:
			open.IsCollection = true
		case Field:
			open.Fields = append(open.Fields, FieldValue{m.Property(), m.Text})
			continue
		case Written:
			open.Written = append(open.Written, m.Date())
			continue
		case Scan:
			o.Scanned, open.IsScan = append(o.Scanned, m.scannedPage(open)), true
			continue
		case Lacking:
			o.Lack = max(o.Lack, Lack(m.number(0)))
			continue
		default:
			open.place = place{kind: m.Kind, number: int(uint32(m.number(0))), sheet: m.Text}
		}
		o.startRun(Run{Start: m.At, Part: open, place: open.place})
	}
	return o
}

// startRun leaves out a run that turns out empty.
func (o *Outline) startRun(run Run) {
	last := &o.Runs[len(o.Runs)-1]
	if run.Start <= last.Start {
		run.Start = last.Start
		*last = run
	} else {
		o.Runs = append(o.Runs, run)
	}
}

// Stretch is text that belongs to one part, from Start up to End.
type Stretch struct {
	Start, End int64
	Part       *Part
}

// Stretches returns the parts' own text, in order. The last ends at or after the text's end.
func (o *Outline) Stretches() (stretches []Stretch) {
	for i, run := range o.Runs {
		end := int64(math.MaxInt64)
		if i+1 < len(o.Runs) {
			end = o.Runs[i+1].Start
		}
		switch last := len(stretches) - 1; {
		case run.IsMention || run.Part.IsCollection:
		case last >= 0 && stretches[last].Part == run.Part && stretches[last].End == run.Start:
			stretches[last].End = end
		default:
			stretches = append(stretches, Stretch{run.Start, end, run.Part})
		}
	}
	return stretches
}

// RunAt returns the run that has the text at an offset.
func (o *Outline) RunAt(offset int64) Run {
	after, _ := slices.BinarySearchFunc(o.Runs, offset, func(r Run, offset int64) int {
		if r.Start <= offset {
			return -1
		}
		return 1
	})
	return o.Runs[max(after-1, 0)]
}

// Place returns that of the run's start. A line goes on to count with each newline.
func (r Run) Place() query.Place {
	p := query.Place{Part: r.Part.Path()}
	switch r.place.kind {
	case Page:
		p.Page = r.place.number
	case Slide:
		p.Slide = r.place.number
	case Line:
		p.Line = r.place.number
	case Sheet:
		p.Sheet = safeName(string(r.place.sheet))
	}
	return p
}

// Name is that of the part as a file.
func (p *Part) Name() string {
	if !p.isMessage {
		return path.Base(p.name)
	}
	i := slices.IndexFunc(p.Fields, func(f FieldValue) bool { return f.Property == query.Subject })
	if i < 0 {
		return messageName("")
	}
	return messageName(string(p.Fields[i].Value))
}

// Path is that of the part inside the file, or "" for the file itself.
func (p *Part) Path() string {
	switch {
	case p.Outer == nil:
		return ""
	case p.isMessage:
		return SafePath(path.Join(p.Outer.Path(), p.name, p.Name()))
	}
	return SafePath(p.Outer.Path() + "/" + p.name)
}

// Locator returns the way to the part.
func (p *Part) Locator() Locator {
	if p.Outer == nil {
		return nil
	}
	return append(p.Outer.Locator(), p.keys...)
}

// isMail reports whether the part is a message, under whatever name.
func (p *Part) isMail() bool {
	isAddress := func(f FieldValue) bool { return f.Property == query.From || f.Property == query.To }
	return p.isMessage || slices.ContainsFunc(p.Fields, isAddress)
}

// IsInMessage reports whether the part is a message of a mailbox, or lies in one.
func (p *Part) IsInMessage() bool { return p != nil && (p.isMessage || p.Outer.IsInMessage()) }

// withMessages yields the part, and then the messages that it is inside of.
func (p *Part) withMessages() iter.Seq[*Part] {
	return func(yield func(*Part) bool) {
		for at := p; at != nil; at = at.Outer {
			if (at == p || at.isMail()) && !yield(at) {
				return
			}
		}
	}
}

// Values yields those of a property. A part has the senders and recipients of the messages around it too.
func (p *Part) Values(property query.Property) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for at := range p.withMessages() {
			for _, f := range at.Fields {
				if f.Property == property && !yield(f.Value) {
					return
				}
			}
			if property != query.From && property != query.To {
				return
			}
		}
	}
}

// Dates yields the date that a part gives itself, and those of the messages around it.
func (p *Part) Dates() iter.Seq[time.Time] {
	return func(yield func(time.Time) bool) {
		for at := range p.withMessages() {
			for _, date := range at.Written {
				if !yield(date) {
					return
				}
			}
		}
	}
}
