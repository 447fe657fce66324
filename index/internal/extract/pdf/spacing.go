package pdf

import (
	"math"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Distances, in ems.
const (
	// wordGap is less than the narrowest space, and more than the room beside a letter.
	wordGap = 0.14
	// Spaced letters are between minTracking and maxTracking apart. Cells of a table are further.
	minTracking, maxTracking = 0.05, 0.9
	// The gaps of a word may be narrower than their median by kerning, and wider by slack.
	kerning, slack = 0.17, 0.07
)

// hidesGaps reports whether a file's maker sets the gap between two words as the
// spacing of their letters, as groff does through PostScript. PDFium sees one word.
func (r *reader) hidesGaps() bool {
	return strings.Contains(r.property("Creator"), "groff") && !strings.Contains(r.property("Producer"), "gropdf")
}

// spaceBetween returns the space that the places of two glyphs show.
func spaceBetween(g, next glyph) space {
	if g.gapTo(next) > wordGap || math.Abs(g.baseline-next.baseline) > 0.9*g.size {
		return inferred
	}
	return noSpace
}

// partAtGaps adds the spaces that PDFium has missed.
func partAtGaps(row []glyph) {
	for i := 1; i < len(row); i++ {
		if inWord(row[i-1].text[0]) && inWord(row[i].text[0]) {
			row[i].before = max(row[i].before, spaceBetween(row[i-1], row[i]))
		}
	}
}

func inWord(c rune) bool { return unicode.IsLetter(c) || unicode.IsDigit(c) }

// hasLoneLetters reports whether two letters in a row stand between spaces.
func hasLoneLetters(codes []rune) bool {
	for i := 1; i < len(codes)-1; i++ {
		if codes[i] != ' ' || i >= 2 && codes[i-2] != ' ' || i+2 < len(codes) && codes[i+2] != ' ' {
			continue
		}
		if unicode.IsLetter(codes[i-1]) && unicode.IsLetter(codes[i+1]) {
			return true
		}
	}
	return false
}

// run is a stretch of glyphs that are evenly spaced.
type run struct {
	glyphs   []glyph
	tracking float64
}

// closeUp takes the spaces out of words whose letters are spaced.
//
// Single letters and narrow cells are evenly spaced too, so a run must read like a word. Short words
// and numbers follow one on their line that does, and that is spaced as they are. Where the spaces
// were typed, only a heading counts: a line with nothing else on it.
func closeUp(row []glyph) {
	shortest := 4
	heading := isTypedHeading(row)
	if heading {
		shortest = 5
	}
	var runs []run
	start := 0
	for i := 1; i <= len(row); i++ {
		if i == len(row) || row[i].before == typed && !heading || !mayBeTracked(row[i-1], row[i]) {
			runs = appendRuns(runs, row[start:i], maxSplits)
			start = i
		}
	}
	// The keys are steps of slack.
	trackings := map[int]bool{}
	for _, r := range runs {
		if readsLikeWord(r.glyphs, shortest) {
			trackings[int(r.tracking/slack)] = true
		}
	}
	for _, r := range runs {
		if trackings[int(r.tracking/slack-0.25)] || trackings[int(r.tracking/slack+0.25)] {
			for i := range r.glyphs[1:] {
				r.glyphs[i+1].before = noSpace
			}
		}
	}
}

func isTypedHeading(row []glyph) bool {
	spaces := 0
	for i := 1; i < len(row); i++ {
		if row[i].before == typed {
			spaces++
		} else if row[i].before == noSpace && inWord(row[i].text[0]) {
			return false
		}
	}
	return spaces*2 > len(row)
}

func mayBeTracked(g, next glyph) bool {
	if g.isWord || next.isWord {
		return false
	}
	gap := g.gapTo(next)
	return gap > -kerning && gap < maxTracking && math.Abs(g.baseline-next.baseline) < g.size/20
}

// maxSplits is how many widths of space are tried within a line.
const maxSplits = 8

// appendRuns splits glyphs at their widest gaps, then at their narrowest, until the rest are even, and keeps what is spaced.
func appendRuns(runs []run, glyphs []glyph, splits int) []run {
	if len(glyphs) < 2 || splits == 0 {
		return runs
	}
	gaps := make([]float64, len(glyphs)-1)
	for i := range gaps {
		gaps[i] = glyphs[i].gapTo(glyphs[i+1])
	}
	sorted := slices.Sorted(slices.Values(gaps))
	narrowest, median, widest := sorted[0], sorted[(len(sorted)-1)/2], sorted[len(sorted)-1]
	uneven := func(gap float64) bool { return gap > widest-slack/2 }
	switch {
	case widest < minTracking:
		return runs
	case widest > median+slack:
	case narrowest < median-kerning:
		uneven = func(gap float64) bool { return gap < median-kerning }
	case median < minTracking:
		return runs
	default:
		return append(runs, run{glyphs, median})
	}
	start := 0
	for i, gap := range gaps {
		if !uneven(gap) {
			continue
		}
		// Two letters that touch are of an ordinary word.
		touch := 0
		if gap < minTracking {
			touch = 1
		}
		runs = appendRuns(runs, glyphs[min(start, i+1-touch):i+1-touch], splits-1)
		start = i + 1 + touch
	}
	return appendRuns(runs, glyphs[start:], splits-1)
}

const vowels = "aeiouyæøœıаеиоуыэюяієъαεηιουω"

// readsLikeWord tells a word from a formula, a stretch of the alphabet, the initials of the
// weekdays, or a row of marks or grades.
func readsLikeWord(glyphs []glyph, shortest int) bool {
	var letters []rune
	for _, g := range glyphs {
		for _, c := range norm.NFD.String(string(g.text)) {
			if unicode.Is(unicode.Sm, c) {
				return false
			}
			if unicode.IsLetter(c) {
				letters = append(letters, c)
			}
		}
	}
	if len(letters) < shortest || len(letters)*3 < len(glyphs)*2 {
		return false
	}
	word := []rune(strings.ToLower(string(letters)))
	distinct := slices.Compact(slices.Sorted(slices.Values(word)))
	span := int(distinct[len(distinct)-1] - distinct[0])
	if len(distinct) < 3 || span <= max(len(distinct), 5) || slices.IsSorted(word) {
		return false
	}
	if !unicode.In(word[0], unicode.Latin, unicode.Cyrillic, unicode.Greek) {
		return true
	}
	count := 0
	for _, c := range word {
		if strings.ContainsRune(vowels, c) {
			count++
		}
	}
	return count*9 >= len(word) && count < len(word)
}
