package pdf

import (
	"cmp"
	"math"
	"slices"
	"unicode"
)

// PDFium's order of right-to-left text cannot be relied on. It reverses the letters of a ligature,
// leaves some words unreversed, and ends a line at a raised letter or a vowel mark. So such a line is
// put together anew, from where its glyphs are drawn.

// needsOrdering is false for what PDFium has right, the mirrored letters of an OCR program, and for a
// slanting line, whose boxes tell little.
func (p *textPage) needsOrdering(l line) bool {
	first := slices.IndexFunc(p.codes[l.start:l.end], belongsToRightToLeft)
	if first < 0 {
		return false
	}
	m := p.matrix(l.start + first)
	along, across := math.Abs(float64(m.A)), math.Abs(float64(m.B))
	mirrored := m.A < 0 && m.D > 0 && along > across
	return !mirrored && min(along, across) < max(along, across)/10
}

// gather returns the glyphs of the first line and of the lines that continue it, and how many lines
// that makes.
func (p *textPage) gather(lines []line, f frame) (gathered []glyph, taken int) {
	// The longest line so far tells the baseline best.
	var baseline float64
	longest := 0
	for _, l := range lines {
		if longest > 0 && !p.mayContinue(l, f, baseline) {
			break
		}
		glyphs := p.clusters(l, f)
		level, letters := baselineOf(glyphs)
		reach := 0.6 * f.size
		if letters <= 1 || longest <= 1 {
			reach = maxRise * f.size
		}
		if letters > 0 && longest > 0 && math.Abs(level-baseline) > reach {
			break
		}
		if letters > longest {
			baseline, longest = level, letters
		}
		gathered = append(gathered, glyphs...)
		taken++
		if l.ending == lineHyphen {
			break
		}
	}
	return gathered, taken
}

// maxRise is how many ems a glyph may be above or below its neighbour. A letter with a vowel mark may
// have the place of that mark.
const maxRise = 0.9

// mayContinue spares reading all of a line that is clearly another.
func (p *textPage) mayContinue(l line, f frame, baseline float64) bool {
	return l.start < l.end && math.Abs(f.point(p.origin(l.end-1)).y-baseline) < 1.1*f.size
}

// rows returns the glyphs of the first line from left to right, and how many of PDFium's lines they
// were. Several of those may be one row, and one may be several.
func (p *textPage) rows(lines []line) (found [][]glyph, taken int) {
	f := p.frameOf(lines[0])
	glyphs, taken := p.gather(lines, f)
	add := func(row []glyph) {
		baseline, _ := baselineOf(row)
		found = append(found, inOrder(slices.Concat(row, p.objects.spacesOn(baseline, f))))
	}
	start, last := 0, -1
	for i, g := range glyphs {
		if g.isMarks() || g.isSpace() {
			continue
		}
		if last >= 0 && math.Abs(g.baseline-glyphs[last].baseline) > maxRise*g.size {
			add(glyphs[start:i])
			start = i
		}
		last = i
	}
	add(glyphs[start:])
	return found, taken
}

// baselineOf returns the median of the glyphs that are more than marks or spaces, and their number.
func baselineOf(glyphs []glyph) (baseline float64, count int) {
	var levels []float64
	for _, g := range glyphs {
		if !g.isMarks() && !g.isSpace() {
			levels = append(levels, g.baseline)
		}
	}
	if levels == nil {
		return 0, 0
	}
	slices.Sort(levels)
	return levels[len(levels)/2], len(levels)
}

func isMark(c rune) bool { return unicode.Is(unicode.Mn, c) }

func (g glyph) isMarks() bool {
	return !slices.ContainsFunc(g.text, func(c rune) bool { return !isMark(c) })
}

func (g glyph) isSpace() bool { return len(g.text) == 1 && g.text[0] == ' ' }

// inOrder sorts a row. It gives marks to their letters, and spaces and gaps to the glyph after them.
// A space in the place of a letter is none: a non-joiner is drawn so, and by Word the end of a line.
func inOrder(glyphs []glyph) []glyph {
	slices.SortStableFunc(glyphs, func(a, b glyph) int { return cmp.Compare(a.left, b.left) })
	// A row that has spaces needs them for few of its gaps, which may come of a box that is too small.
	widest := wordGap
	if slices.ContainsFunc(glyphs, glyph.isSpace) {
		widest *= 1.4
	}
	var row []glyph
	var marks []rune
	reached, spaceAt := math.Inf(-1), math.Inf(1)
	for _, g := range glyphs {
		switch {
		case g.isSpace():
			if row != nil && g.left-row[len(row)-1].left > wordGap*g.size {
				spaceAt = min(spaceAt, g.left)
			}
		case g.isMarks() && row != nil && g.left < spaceAt:
			last := &row[len(row)-1]
			last.text = append(last.text, g.text...)
		case g.isMarks():
			marks = append(marks, g.text...)
		default:
			if g.left-spaceAt > wordGap*g.size/2 {
				g.before = typed
			} else if row != nil && g.left-reached > widest*g.size {
				g.before = inferred
			}
			g.text = append(g.text, marks...)
			row = append(row, g)
			marks, reached, spaceAt = nil, max(reached, g.right), math.Inf(1)
		}
	}
	return row
}
