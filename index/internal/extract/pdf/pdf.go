// Package pdf reads PDF files with PDFium, which runs as WebAssembly.
//
// Each file gets an instance of the engine to itself, so that neither a trap nor a
// leak nor a cached font carries over to the next.
package pdf

import (
	"context"
	"errors"
	"io"
	"math"
	"strings"

	"github.com/klippa-app/go-pdfium"
	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"

	"dowsefs/index/internal/extract/document"
)

// The problems that only PDFs have.
const (
	// NoEngine stops a job in a process that has not called [Start].
	NoEngine document.Problem = "it needs the PDF engine"

	TooLarge document.Problem = "it is larger than 4 GB or needs more than 1 GB of memory, so its text may be missing; " +
		"split it, or print it to a new PDF"
)

// maxTraps is how many pages may bring the engine down before the rest is given up.
const maxTraps = 3

// reader is the reading of one PDF.
type reader struct {
	*document.Document
	file *io.SectionReader
	// step is the next page, or past the last, what the file has besides pages.
	step  int
	layer layer
	// byGaps has words parted by the gaps between their letters.
	byGaps bool
	tex    texEncoding

	// These last until a trap.
	pdfium pdfium.Pdfium
	doc    references.FPDF_DOCUMENT
	form   references.FPDF_FORMHANDLE
	kept   []references.FPDF_PAGE
}

// Parse writes a PDF's properties, its pages with their annotations and form
// fields, its bookmarks and the files attached to it.
func Parse(d *document.Document) error {
	r, err := newReader(d)
	if err != nil {
		return err
	}
	for range maxTraps {
		before := r.step
		if err = r.withDocument(r.readOn); !errors.As(err, new(trap)) || r.step == before {
			break
		}
		d.Report(err)
	}
	return err
}

func newReader(d *document.Document) (*reader, error) {
	if started() == nil {
		d.Stop(NoEngine)
	}
	file, err := d.Whole()
	switch {
	case err != nil:
		return nil, err
	case file.Size() == 0:
		return nil, document.Damaged
	case file.Size() > math.MaxUint32:
		return nil, TooLarge
	}
	return &reader{Document: d, file: file}, nil
}

// trap is the panic that leaves an instance which can no longer be trusted.
type trap struct{ error }

func (t trap) Unwrap() error { return t.error }

// get returns the engine's answer, or an empty one: go-pdfium also has an error for
// each value that a file simply lacks.
func get[T any](answer *T, err error) T {
	if err != nil && (strings.Contains(err.Error(), "wasm stack trace") || strings.Contains(err.Error(), "stack overflow")) {
		panic(trap{err})
	}
	if answer == nil {
		answer = new(T)
	}
	return *answer
}

// withDocument opens the file in a new instance.
func (r *reader) withDocument(use func() error) (err error) {
	refused := refusals.Load()
	if r.pdfium, err = started().GetInstanceWithContext(context.Background()); err != nil {
		return errors.Join(document.Crashed, err)
	}
	defer func() {
		// Closing makes go-pdfium forget the file, and frees the instance even if it fails.
		_ = r.pdfium.Close()
		switch p := recover().(type) {
		case nil:
		case trap:
			if err = p; refusals.Load() != refused {
				err = trap{errors.Join(TooLarge, p.error)}
			}
		default:
			panic(p)
		}
	}()
	opened, err := r.pdfium.OpenDocument(&requests.OpenDocument{FileReader: r.file, FileReaderSize: r.file.Size()})
	if errors.Is(err, pdferrors.ErrPassword) || errors.Is(err, pdferrors.ErrSecurity) {
		return document.Encrypted
	}
	if r.doc, r.form, r.kept = get(opened, err).Document, "", nil; err != nil {
		return err
	}
	return use()
}

// readOn starts at r.step.
func (r *reader) readOn() error {
	pages := get(r.pdfium.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: r.doc})).PageCount
	if r.IsOpening() {
		r.open(r.Start(), pages)
		return nil
	}
	if r.step == 0 {
		if pages == 0 || isCutShort(r.file) {
			r.Report(document.Damaged)
		}
		r.properties()
		r.byGaps = r.hidesGaps()
	}
	for r.step < pages {
		r.step++
		r.page(r.step - 1)
		r.Flush()
	}
	if r.step == pages {
		r.step++
		encrypted := get(r.pdfium.FPDF_GetSecurityHandlerRevision(&requests.FPDF_GetSecurityHandlerRevision{Document: r.doc})).SecurityHandlerRevision > 0
		if !encrypted && r.hasBrokenStream() {
			r.Report(document.Damaged)
		}
		r.Lacks(r.layer.lack(pages))
		r.Unplaced()
		r.bookmarks()
		r.xfa()
		r.attachments(pages)
	}
	return nil
}
