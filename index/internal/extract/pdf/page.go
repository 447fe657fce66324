package pdf

import (
	"github.com/klippa-app/go-pdfium/requests"

	"dowsefs/index/internal/extract/document"
)

func (r *reader) page(index int) {
	loaded := get(r.pdfium.FPDF_LoadPage(&requests.FPDF_LoadPage{Document: r.doc, Index: index})).Page
	if loaded == "" {
		r.Report(document.Damaged)
		return
	}
	page := requests.Page{ByReference: &loaded}
	notes := r.annotations(page)
	if notes.drawText {
		// This makes the annotations' appearances part of the page, and parses it anew.
		get(r.pdfium.FPDFPage_Flatten(&requests.FPDFPage_Flatten{Page: page, Usage: requests.FPDFPage_FlattenUsageNormalDisplay}))
	}
	chars := get(r.pdfium.FPDFText_LoadPage(&requests.FPDFText_LoadPage{Page: page})).TextPage
	if chars == "" {
		r.Report(document.Damaged)
	}
	count := get(r.pdfium.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: chars})).Count
	var text string
	if count > 0 {
		text = get(r.pdfium.FPDFText_GetText(&requests.FPDFText_GetText{TextPage: chars, Count: count})).Text
	}
	r.Line(words(text))
	for _, line := range notes.lines {
		r.Line(line)
	}
	r.judge(page, chars, count, text)
	get(r.pdfium.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: chars}))
	get(r.pdfium.FPDF_ClosePage(&requests.FPDF_ClosePage{Page: loaded}))
	for _, file := range notes.files {
		r.attachment(file)
	}
}
