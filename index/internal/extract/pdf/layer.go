package pdf

import (
	"unicode"

	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"

	"dowsefs/index/internal/outline"
)

// layer counts pages by the state of their text layer. Those that are drawn have no text, and are no
// scan either: a figure, or letters that were turned into curves.
type layer struct{ readable, scanned, unmapped, drawn int }

// lack tells what the text layer lacks. Many a sound book has two covers that are
// pictures, or a table of symbols, so a page or two among many are no problem.
func (l layer) lack(pages int) outline.Lack {
	matter := func(n int) bool { return n > 2 || n*10 > pages }
	switch {
	case l.readable+l.unmapped == 0 && l.scanned+l.drawn > 0:
		return outline.LacksAll
	case matter(l.unmapped):
		return outline.LacksLetters
	case matter(l.scanned):
		return outline.LacksPages
	}
	return outline.LacksLittle
}

// judge counts a page, and reports whether it is one for OCR.
func (r *reader) judge(p *textPage) (needsOCR bool) {
	var visible, letters, plain int
	for _, c := range p.codes {
		switch {
		case c == ' ' || c == '\r' || c == '\n' || c == 0:
			continue
		case 'a' <= c && c <= 'z' || '0' <= c && c <= '9' || c == '.':
			plain++
			letters++
		case unicode.IsLetter(c) || unicode.IsDigit(c):
			letters++
		}
		visible++
	}
	// For a glyph without a mapping PDFium gives its code. In TeX's bitmap fonts that
	// is ASCII and reads well; the number of a glyph does not.
	const stamp = 50 // the letters of a page number, or of a scanner's name
	switch {
	case len(p.codes) > 0 && plain*3 <= visible && p.isMostlyUnmapped():
		r.layer.unmapped++
	case letters < stamp && r.isScan(p.page, letters > 0):
		r.layer.scanned++
	case letters > 0:
		r.layer.readable++
		return false
	case get(r.pdfium.FPDFPage_CountObjects(&requests.FPDFPage_CountObjects{Page: p.page})).Count == 0:
		return false
	default:
		r.layer.drawn++
	}
	return true
}

// isMostlyUnmapped reports whether half of a sample of the characters have no Unicode.
func (p *textPage) isMostlyUnmapped() bool {
	const sample = 32
	unmapped := 0
	for i := range sample {
		if p.isUnmapped(i * len(p.codes) / sample) {
			unmapped++
		}
	}
	return unmapped*2 >= sample
}

// isScan reports whether pictures cover most of a page. One that lies on its side
// and has some text is a slide.
func (r *reader) isScan(page requests.Page, hasText bool) bool {
	width, height := r.sizeOf(page)
	objects := get(r.pdfium.FPDFPage_CountObjects(&requests.FPDFPage_CountObjects{Page: page})).Count
	if hasText && width > height || objects > maxScanObjects {
		return false
	}
	var covered float32
	for i := range objects {
		object := get(r.pdfium.FPDFPage_GetObject(&requests.FPDFPage_GetObject{Page: page, Index: i})).PageObject
		if r.isPicture(object) {
			box := get(r.pdfium.FPDFPageObj_GetBounds(&requests.FPDFPageObj_GetBounds{PageObject: object}))
			covered += (box.Right - box.Left) * (box.Top - box.Bottom)
		}
	}
	return float64(covered) > 0.7*width*height
}

// maxScanObjects allows for scanners that cut a page into strips or layers.
const maxScanObjects = 200

// isPicture reports whether an object is an image, or a group that starts with one.
func (r *reader) isPicture(object references.FPDF_PAGEOBJECT) bool {
	kind := get(r.pdfium.FPDFPageObj_GetType(&requests.FPDFPageObj_GetType{PageObject: object})).Type
	if kind == enums.FPDF_PAGEOBJ_FORM { // PDFium bounds their depth
		return r.isPicture(get(r.pdfium.FPDFFormObj_GetObject(&requests.FPDFFormObj_GetObject{PageObject: object})).PageObject)
	}
	return kind == enums.FPDF_PAGEOBJ_IMAGE
}
