package extract

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/extract/markup/charset"
	"dowsefs/index/internal/extract/media"
	"dowsefs/index/internal/extract/office"
	"dowsefs/index/internal/extract/pdf"
	"dowsefs/index/internal/extract/sandbox"
)

// Any program with an index in it can be its own parser process, a test too.
func init() { sandbox.Serve(pdf.Start, answer) }

// containers tell, of the types that other formats are built on, which of those a
// file is. They return "" for none.
var containers = map[string]func(*io.SectionReader) string{zip: office.Identify, compound: identifyOLE}

func answer(message []byte, file *sandbox.File, out io.Writer) []byte {
	var job request
	var r reply
	_ = json.Unmarshal(message, &job) // from this very program, like the encodings
	switch content := io.NewSectionReader(file, 0, job.Size); {
	case job.Identify:
		r.MIME = containers[job.MIME](content)
	case job.Thumbnail:
		r.Problem = document.Parse(out, content, nil, drawPicture, nil).Problem
	case job.Render > 0:
		r.Problem = document.Parse(out, content, nil, pdf.Render(job.Render, media.MaxScanPixels), nil).Problem
	case job.Part != nil:
		if err := document.Open(out, job.source(content), job.Part); err != nil {
			r.Problem, r.NeedsEngine = document.Damaged.Error(), errors.Is(err, pdf.NoEngine)
		}
	default:
		outcome := document.Read(&sender{out: out}, job.source(content), job.Start)
		r.Problem, r.NeedsEngine = outcome.Problem, errors.Is(outcome.Cause, pdf.NoEngine)
	}
	r.Fault = file.Fault
	message, _ = json.Marshal(r)
	return message
}

func (job request) source(content *io.SectionReader) document.Source {
	encodings, _ := ParseEncodings(job.Encodings)
	pictures, _ := ParsePictures(job.Pictures)
	return document.Source{
		File: content, Encoding: charset.Registered(job.Label),
		Parser:  Plan{format: byMIME[job.MIME], isScan: job.IsScan}.parse,
		Members: Options{Encodings: encodings, Pictures: pictures}.parseMember,
	}
}

// IsPlain reports whether a method is that of plain text, which is stored as it is.
func IsPlain(method string) bool { return strings.HasPrefix(method, "txt/") }

// Parse writes the text of a file as deep mode finds it, but in this process. It is
// for the tests of parsers, like [SourceOf].
func Parse(text io.Writer, name string, file *io.SectionReader) document.Outcome {
	source := SourceOf(name, file)
	return document.Parse(text, file, nil, source.Parser, source.Members)
}

// SourceOf returns the way in which deep mode reads a file.
func SourceOf(name string, file *io.SectionReader) document.Source {
	top := func(d *document.Document) error { return Options{Deep: true}.parse(d, name) }
	return document.Source{File: file, Parser: top, Members: Options{}.parseMember}
}

func (o Options) parseMember(d *document.Document) error { return o.parse(d, d.Name) }

// parse reads a document of a type that is not known yet.
func (o Options) parse(d *document.Document, name string) error {
	head, err := d.Head(HeadSize)
	d.Report(err)
	identified := Identify(head)
	if look := containers[identified]; look != nil {
		whole, err := d.Whole()
		if err != nil {
			return err
		}
		identified = cmp.Or(look(whole), identified)
	}
	d.Identified(identified)
	if problem := foreseen(name, identified); problem != "" {
		d.Report(problem)
	}
	plan := o.planText(name, identified)
	if plan.label != "" {
		d.Encoding = charset.Registered(plan.label)
	}
	switch {
	case plan.IsPlain():
		d.OnLine(1)
		return copyText(d, d, d.Encoding, make([]byte, min(32<<10, 4*len(head)+64)))
	case plan.HasText():
		return plan.parse(d)
	}
	return nil
}
