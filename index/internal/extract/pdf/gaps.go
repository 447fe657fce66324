package pdf

import (
	"strings"
	"unicode"

	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
)

// hidesGaps reports whether a file's maker sets the gap between two words as the
// spacing of their letters, as groff does through PostScript. PDFium sees one word.
func (r *reader) hidesGaps() bool {
	return strings.Contains(r.property("Creator"), "groff") && !strings.Contains(r.property("Producer"), "gropdf")
}

// textByGaps returns a page's text with a space wherever two characters stand apart.
// Asking for each character is too slow to do for all files.
func (r *reader) textByGaps(chars references.FPDF_TEXTPAGE, count int) string {
	var text strings.Builder
	var right, bottom float32
	inWord := false
	for i := range count {
		c := rune(get(r.pdfium.FPDFText_GetUnicode(&requests.FPDFText_GetUnicode{TextPage: chars, Index: i})).Unicode)
		switch {
		case c == 2:
			text.WriteString(lineHyphen)
			inWord = false
			continue
		case unicode.IsLetter(c) || unicode.IsDigit(c):
			box := get(r.pdfium.FPDFText_GetLooseCharBox(&requests.FPDFText_GetLooseCharBox{TextPage: chars, Index: i})).Rect
			if height := box.Top - box.Bottom; inWord && (box.Left-right > height/8 || bottom-box.Bottom > height*0.8) {
				text.WriteByte(' ')
			}
			right, bottom, inWord = box.Right, box.Bottom, true
		default:
			inWord = false
		}
		text.WriteRune(c)
	}
	return text.String()
}
