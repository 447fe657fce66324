package pdf

import (
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
)

// hidesGaps reports whether a file's maker sets the gap between two words as the
// spacing of their letters, as groff does through PostScript. PDFium sees one word.
func (r *reader) hidesGaps() bool {
	return strings.Contains(r.property("Creator"), "groff") && !strings.Contains(r.property("Producer"), "gropdf")
}

// text returns the characters of a page, of which there are count.
func (r *reader) text(chars references.FPDF_TEXTPAGE, count int) string {
	if count <= 0 {
		return ""
	}
	if !r.byGaps {
		// This call drops some of the characters beyond U+FFFF, as in formulas.
		text := get(r.pdfium.FPDFText_GetText(&requests.FPDFText_GetText{TextPage: chars, Count: count})).Text
		if utf8.RuneCountInString(text) >= count-count/50 {
			return text
		}
	}
	return r.oneByOne(chars, count)
}

// oneByOne asks for each character, which is too slow to do for all pages.
func (r *reader) oneByOne(chars references.FPDF_TEXTPAGE, count int) string {
	const hyphen = 2
	var text []uint16
	var right, bottom float32
	inWord := false
	for i := range count {
		c := rune(get(r.pdfium.FPDFText_GetUnicode(&requests.FPDFText_GetUnicode{TextPage: chars, Index: i})).Unicode)
		follows := inWord
		if inWord = r.byGaps && (unicode.IsLetter(c) || unicode.IsDigit(c)); inWord {
			box := get(r.pdfium.FPDFText_GetLooseCharBox(&requests.FPDFText_GetLooseCharBox{TextPage: chars, Index: i})).Rect
			if height := box.Top - box.Bottom; follows && (box.Left-right > height/8 || bottom-box.Bottom > height*0.8) {
				text = append(text, ' ')
			}
			right, bottom = box.Right, box.Bottom
		}
		switch {
		case c == hyphen && get(r.pdfium.FPDFText_IsHyphen(&requests.FPDFText_IsHyphen{TextPage: chars, Index: i})).IsHyphen:
			text = append(text, 0xfffe) // lineHyphen
		case utf16.IsSurrogate(c):
			text = append(text, uint16(c))
		default:
			text = utf16.AppendRune(text, c)
		}
	}
	return string(utf16.Decode(text))
}
