package pdf

import (
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"

	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/outline"
)

func (r *reader) page(index int) {
	loaded := get(r.pdfium.FPDF_LoadPage(&requests.FPDF_LoadPage{Document: r.doc, Index: index})).Page
	if loaded == "" {
		r.Report(document.Damaged)
		return
	}
	page := requests.Page{ByReference: &loaded}
	r.OnPage(index + 1)
	notes := r.annotations(page, index)
	if notes.drawText {
		// This makes the annotations' appearances part of the page, and parses it anew.
		get(r.pdfium.FPDFPage_Flatten(&requests.FPDFPage_Flatten{Page: page, Usage: requests.FPDFPage_FlattenUsageNormalDisplay}))
	}
	chars := get(r.pdfium.FPDFText_LoadPage(&requests.FPDFText_LoadPage{Page: page})).TextPage
	if chars == "" {
		r.Report(document.Damaged)
	}
	text := &textPage{pdfium: r.pdfium, page: page, handle: chars}
	text.load()
	needsOCR := r.judge(text)
	r.tex.decode(text)
	r.Line(words(text.text(r.byGaps)))
	if needsOCR {
		r.Scanned(index+1, outline.PDFPage)
	}
	for _, line := range notes.lines {
		r.Line(line)
	}
	get(r.pdfium.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: chars}))
	r.keep(loaded)
}

// keptPages is how many pages stay open after they are read. PDFium drops a font
// with the last page that uses it, and loading fonts costs more than most pages do.
const keptPages = 16

// heavyPage is the number of objects from which a page takes too much memory to keep.
const heavyPage = 20_000

func (r *reader) keep(page references.FPDF_PAGE) {
	if get(r.pdfium.FPDFPage_CountObjects(&requests.FPDFPage_CountObjects{Page: requests.Page{ByReference: &page}})).Count > heavyPage {
		get(r.pdfium.FPDF_ClosePage(&requests.FPDF_ClosePage{Page: page}))
	} else if r.kept = append(r.kept, page); len(r.kept) > keptPages {
		get(r.pdfium.FPDF_ClosePage(&requests.FPDF_ClosePage{Page: r.kept[0]}))
		r.kept = r.kept[1:]
	}
}
