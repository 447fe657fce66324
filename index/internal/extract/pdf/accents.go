package pdf

import (
	"math"
	"slices"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// accents are those that TeX's older fonts draw as a glyph of their own, with their combining forms.
var accents = map[rune]rune{
	'`': 0x300, '´': 0x301, 'ˆ': 0x302, '˜': 0x303, '¯': 0x304, '˘': 0x306, '˙': 0x307,
	'¨': 0x308, '˚': 0x30a, '˝': 0x30b, 'ˇ': 0x30c, '¸': 0x327, '˛': 0x328,
}

func isAccent(c rune) bool { return c == '`' || c >= '¨' && c <= '˝' && accents[c] != 0 }

// maxAccentDrift is how many glyphs may come between a letter and its accent. PDFium puts that of
// a capital, which is raised, after all that was drawn together with the letter.
const maxAccentDrift = 150

// placeAccents puts each accent on the letter that it is drawn over or under. One that stands
// alone was typed as an apostrophe or a quote.
func placeAccents(row []glyph) []glyph {
	for i, accent := range row {
		if len(accent.text) != 1 || !isAccent(accent.text[0]) {
			continue
		}
		for j := min(i+2, len(row)-1); j >= max(i-maxAccentDrift, 0); j-- {
			if row[j].take(accent) {
				row[i].text = nil
				break
			}
		}
	}
	// The spaces around an accent came of where it was drawn.
	last := -1
	for i, g := range row {
		if g.text == nil {
			continue
		}
		if last >= 0 && last < i-1 {
			row[i].before = spaceBetween(row[last], g)
		}
		last = i
	}
	return slices.DeleteFunc(row, func(g glyph) bool { return g.text == nil })
}

// take adds an accent to a letter, if it lies there and Unicode has the two as one.
func (g *glyph) take(accent glyph) bool {
	centre := accent.centre()
	if len(g.text) != 1 || centre <= g.left || centre >= g.right || math.Abs(accent.baseline-g.baseline) > g.size/2 {
		return false
	}
	letter := g.text[0]
	if letter == 'ı' {
		letter = 'i'
	}
	composed := []rune(norm.NFC.String(string([]rune{letter, accents[accent.text[0]]})))
	if len(composed) != 1 || !unicode.IsLetter(letter) {
		return false
	}
	g.text = composed
	return true
}
