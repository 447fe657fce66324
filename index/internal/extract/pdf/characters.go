package pdf

import (
	"slices"
	"unicode"
	"unicode/utf16"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
)

// textPage is the characters of a page, in the order that PDFium gives them. Asking where one is
// drawn is slow, so that is done only for lines whose characters suggest that they need mending.
type textPage struct {
	pdfium pdfium.Pdfium
	page   requests.Page
	handle references.FPDF_TEXTPAGE
	// codes has an entry for each of PDFium's indexes. The second half of a surrogate pair is 0.
	codes []rune
	// objects are loaded only for a page with right-to-left text.
	objects objects
}

// line is a range of a page's characters, and what ends it.
type line struct {
	start, end int
	ending     string
}

// load fetches the characters.
func (p *textPage) load() {
	count := get(p.pdfium.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: p.handle})).Count
	if count <= 0 {
		return
	}
	// This call drops some control codes, and some of the characters beyond U+FFFF.
	p.codes = []rune(get(p.pdfium.FPDFText_GetText(&requests.FPDFText_GetText{TextPage: p.handle, Count: count})).Text)
	if len(p.codes) == count {
		return
	}
	p.codes = make([]rune, count)
	for i := range p.codes {
		p.codes[i] = p.code(i)
		joined := utf16.DecodeRune(p.at(i-1), p.codes[i])
		if joined != unicode.ReplacementChar {
			p.codes[i-1], p.codes[i] = joined, 0
		}
	}
}

func (p *textPage) code(i int) rune {
	const hyphen = 2
	c := rune(get(p.pdfium.FPDFText_GetUnicode(&requests.FPDFText_GetUnicode{TextPage: p.handle, Index: i})).Unicode)
	if c == hyphen && get(p.pdfium.FPDFText_IsHyphen(&requests.FPDFText_IsHyphen{TextPage: p.handle, Index: i})).IsHyphen {
		return lineHyphenCode
	}
	return c
}

// at returns 0 beyond the ends of the page.
func (p *textPage) at(i int) rune {
	if i < 0 || i >= len(p.codes) {
		return 0
	}
	return p.codes[i]
}

// isUnmapped reports whether a character's font does not say which letter it draws. PDFium then
// gives its code in that font.
func (p *textPage) isUnmapped(i int) bool {
	request := &requests.FPDFText_HasUnicodeMapError{TextPage: p.handle, Index: i}
	return get(p.pdfium.FPDFText_HasUnicodeMapError(request)).HasUnicodeMapError
}

func (p *textPage) endsLine(i int) bool { return p.codes[i] == '\r' && p.at(i+1) == '\n' }

func (p *textPage) lines() []line {
	var lines []line
	start := 0
	for i, c := range p.codes {
		switch {
		case c == lineHyphenCode:
			lines = append(lines, line{start, i, lineHyphen})
			start = i + 1
		case p.endsLine(i):
			lines = append(lines, line{start, i, "\r\n"})
			start = i + 2
		}
	}
	return append(lines, line{start, len(p.codes), ""})
}

// text returns the page's lines as they are read. With byGaps, any gap parts two words.
func (p *textPage) text(byGaps bool) string {
	var text []rune
	hasRightToLeft := slices.ContainsFunc(p.codes, isRightToLeft)
	runsLeft := hasRightToLeft && mostlyRightToLeft(p.codes)
	if hasRightToLeft {
		p.objects = p.loadObjects()
	}
	for lines := p.lines(); len(lines) > 0; {
		taken := 1
		codes := p.codes[lines[0].start:lines[0].end]
		switch {
		case hasRightToLeft && p.needsOrdering(lines[0]):
			var rows [][]glyph
			rows, taken = p.rows(lines)
			for i, row := range rows {
				if i > 0 {
					text = append(text, '\n')
				}
				closeUp(row)
				text = append(text, readingOrder(row, runsLeft)...)
			}
		case hasRightToLeft && slices.ContainsFunc(codes, isRightToLeft):
			text = append(text, codes...)
		case byGaps || slices.ContainsFunc(codes, isAccent) || hasLoneLetters(codes):
			row := placeAccents(p.glyphs(lines[0]))
			closeUp(row)
			if byGaps {
				partAtGaps(row)
			}
			text = append(text, spell(row)...)
		default:
			text = append(text, codes...)
		}
		text = append(text, []rune(lines[taken-1].ending)...)
		lines = lines[taken:]
	}
	return string(text)
}
