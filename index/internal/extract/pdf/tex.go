package pdf

import (
	"strings"
	"unicode"

	"github.com/klippa-app/go-pdfium/requests"
)

// TeX's bitmap fonts do not say which letters they draw, so PDFium gives their codes. Those are in
// one of two encodings, OT1 and T1, which agree with ASCII on its letters and digits.
var (
	ot1 = codeTable(map[rune]string{0x0b: "ﬀﬁﬂﬃﬄıȷ`´ˇ˘¯˚¸ßæœøÆŒØ", '^': "ˆ˙", '}': "˝˜¨"})
	// t1 leaves out where it agrees with Latin-1.
	t1 = codeTable(map[rune]string{
		0x10: "“”„«»–—\u00ad", 0x19: "ıȷﬀﬁﬂﬃﬄ",
		0x7f: "\u2010ĂĄĆČĎĚĘĞĹĽŁŃŇŊŐŔŘŚŠŞŤŢŰŮŸŹŽŻĲİđ§ăąćčďěęğĺľłńňŋőŕřśšşťţűůÿźžżĳ¡¿£",
		0xd7: "Œ", 0xf7: "œ", 0xff: "ß",
	})
)

// codeTable is given stretches of characters, each by the code of its first.
func codeTable(stretches map[rune]string) (table [256]rune) {
	for first, characters := range stretches {
		copy(table[first:], []rune(characters))
	}
	return table
}

// texEncoding counts the signs of each encoding in the pages so far.
type texEncoding struct{ ot1, t1 int }

// decode replaces the codes of bitmap fonts by the characters that they stand for.
func (e *texEncoding) decode(p *textPage) {
	coded := p.bitmapCodes()
	for _, i := range coded {
		e.count(p, i)
	}
	for _, i := range coded {
		p.codes[i] = e.character(p, i)
	}
	if coded != nil && e.ot1 > e.t1 {
		p.strokeLs()
	}
	// Converters keep the codes of ligatures in other fonts too. Among letters they are no controls.
	for i, c := range p.codes {
		if c <= 0 || c >= ' ' || p.endsLine(i) || !unicode.IsLower(p.at(i-1)) && !unicode.IsLower(p.at(i+1)) {
			continue
		}
		ligature := max(ot1[c], t1[c])
		if ligature >= 'ﬀ' {
			p.codes[i] = ligature
		}
	}
}

// bitmapCodes returns the indexes of the codes that tell the encodings apart, or differ from Unicode.
func (p *textPage) bitmapCodes() (coded []int) {
	for i, c := range p.codes {
		special := c >= 0 && c <= 0xff && (ot1[c] != 0 || t1[c] != 0 || c >= 0xc0)
		if special && !p.endsLine(i) && p.isUnmapped(i) && p.fontName(i) == "" {
			coded = append(coded, i)
		}
	}
	// Other programs have such fonts too, in other encodings. TeX alone draws no spaces.
	if coded != nil && p.drawsSpaces() {
		return nil
	}
	return coded
}

func (e *texEncoding) count(p *textPage, i int) {
	c := p.codes[i]
	before, after := p.lettersAround(i)
	switch {
	case before+after < 2:
	case c >= 0x80:
		e.t1++
	case c == 0x19 || c == 0x1b || c == 0x1c:
		// ß is taller than ı, and œ and ø are shorter than the ligatures.
		if p.isTall(i) == (c == 0x19) {
			e.ot1++
		} else {
			e.t1++
		}
	case c <= 0x0f || c == 0x1a || isAccent(ot1[c]) && p.overlapsNext(i):
		e.ot1++
	}
}

// character keeps a code that is more likely from a font of symbols, which have their own encodings.
func (e *texEncoding) character(p *textPage, i int) rune {
	code := p.codes[i]
	c := t1[code]
	if code < 0x10 || code < 0x80 && e.ot1 > e.t1 {
		c = ot1[code]
	}
	before, after := p.lettersAround(i)
	fits := false
	switch {
	case c == 0:
	case isAccent(c):
		fits = code < ' ' || code == 0x7f || after > 0 && p.overlapsNext(i)
	case !unicode.IsLetter(c):
		fits = e.t1 > 0
	case code >= 0x80:
		// The symbols ®, ° and µ have the codes of letters.
		fits = before > 0 && (after > 0 || p.drawnTogether(i, i-1)) || after > 0 && p.drawnTogether(i, i+1)
	case c >= 'ﬀ':
		fits = before+after > 0
	default:
		fits = before+after >= 2 || c == 'ı' && isAccent(p.at(i-1))
	}
	if fits {
		return c
	}
	return code
}

// fontName is empty for a font of Type 3, as bitmap fonts are.
func (p *textPage) fontName(i int) string {
	return get(p.pdfium.FPDFText_GetFontInfo(&requests.FPDFText_GetFontInfo{TextPage: p.handle, Index: i})).FontName
}

// lettersAround counts up to two on each side of a character.
func (p *textPage) lettersAround(i int) (before, after int) {
	isLetter := func(c rune) bool {
		return unicode.IsLetter(c) || c >= 0x19 && c <= 0x1f || c >= 0x7f && c <= 0xff
	}
	for before < 2 && isLetter(p.at(i-1-before)) {
		before++
	}
	for after < 2 && isLetter(p.at(i+1+after)) {
		after++
	}
	return before, after
}

// drawsSpaces reports whether one of the first spaces is a glyph of a font without a mapping.
func (p *textPage) drawsSpaces() bool {
	sample := 32
	for i := 0; i < len(p.codes) && sample > 0; i++ {
		if p.codes[i] != ' ' || unicode.ToLower(p.at(i+1)) == 'l' {
			continue
		}
		if p.isUnmapped(i) {
			return true
		}
		sample--
	}
	return false
}

// strokeLs finds the stroke of ł, which OT1 has in the place of a space.
func (p *textPage) strokeLs() {
	stroked := map[rune]rune{'l': 'ł', 'L': 'Ł'}
	for i, c := range p.codes {
		if c != ' ' || stroked[p.at(i+1)] == 0 || !p.isUnmapped(i) {
			continue
		}
		p.codes[i], p.codes[i+1] = '\u00ad', stroked[p.at(i+1)]
	}
}

func (p *textPage) overlapsNext(i int) bool {
	if p.at(i+1) <= 0 || p.at(i+1) == ' ' || p.at(i+1) == '\r' {
		return false
	}
	f := p.frameOf(line{start: i, end: i + 1})
	b := f.box(p.cell(i))
	return f.point(p.origin(i+1)).x < (b.left+b.right)/2
}

// isTall reports whether a glyph rises well above the nearest small letter.
func (p *textPage) isTall(i int) bool {
	f := p.frameOf(line{start: i, end: i + 1})
	height := func(i int) float64 { return f.box(p.ink(i)).top - f.point(p.origin(i)).y }
	for distance := 1; distance < 20; distance++ {
		for _, j := range []int{i + distance, i - distance} {
			if strings.ContainsRune("acemnorsuvwxz", p.at(j)) {
				return height(i) > 1.35*height(j)
			}
		}
	}
	return true
}

// drawnTogether reports whether two characters are of one text object, and so of one font.
func (p *textPage) drawnTogether(i, j int) bool {
	bounds := func(i int) box {
		request := &requests.FPDFText_GetTextObject{TextPage: p.handle, Index: i}
		return p.bounds(get(p.pdfium.FPDFText_GetTextObject(request)).TextObject)
	}
	return bounds(i) == bounds(j)
}
