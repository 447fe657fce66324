package pdf

import (
	"cmp"
	"math"
	"slices"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// piece is one of the characters that a glyph stands for. Where the font names them, all have the
// glyph's box. Where the page does, as ActualText, PDFium gives each a slice of that box.
type piece struct {
	index int
	code  rune
	cell  box
}

// anchor is what the pieces of a glyph have in common. They need not follow one another.
type anchor struct {
	origin    point
	rightward bool
}

// clusters returns the glyphs and the typed spaces of a line that has right-to-left text. PDFium has
// the words of other scripts right, so each is kept as one glyph.
func (p *textPage) clusters(l line, f frame) []glyph {
	var anchors []anchor
	pieces := map[anchor][]piece{}
	follows := map[anchor]bool{}
	for i := l.start; i < l.end; i++ {
		c, cell := p.codes[i], p.cell(i)
		if cell.left != cell.right && p.isKashida(i, f) {
			c = tatweel
		}
		if c == 0 || c == ' ' && cell.left == cell.right {
			continue
		}
		a := anchor{p.origin(i), isLeftToRight(c) || unicode.IsDigit(c)}
		if pieces[a] == nil {
			anchors = append(anchors, a)
			follows[a] = i > l.start && isLeftToRight(c) && isLeftToRight(p.codes[i-1])
		}
		pieces[a] = append(pieces[a], piece{i, c, cell})
	}
	glyphs := make([]glyph, 0, len(anchors))
	for _, a := range anchors {
		g := p.cluster(pieces[a], a, f)
		if follows[a] && len(glyphs) > 0 && glyphs[len(glyphs)-1].extend(g) {
			continue
		}
		glyphs = append(glyphs, g)
	}
	return glyphs
}

const tatweel = 0x640

// isKashida tells the stroke that stretches an Arabic word by its shape: a bar on the baseline, with no
// room beside it. LibreOffice does not name it, so it comes as any character of Latin-1.
func (p *textPage) isKashida(i int, f frame) bool {
	c := p.codes[i]
	joins := func(other rune) bool { return other == c || other >= 0x620 && other <= 0x6d3 }
	if c > 0xff || !joins(p.at(i-1)) && !joins(p.at(i+1)) {
		return false
	}
	ink, origin := f.box(p.ink(i)), f.point(p.origin(i))
	height := (ink.top - ink.bottom) / f.size
	onBaseline := ink.top > origin.y && ink.bottom < origin.y+f.size/20
	return onBaseline && height > 0.02 && height < 0.2 && ink.left < origin.x+f.size/100
}

// extend adds the next letter of a word, if it is to the right.
func (g *glyph) extend(next glyph) bool {
	if next.left < g.left || g.gapTo(next) > maxTracking || math.Abs(next.baseline-g.baseline) > g.size/2 {
		return false
	}
	g.text = append(g.text, next.text...)
	g.right, g.isWord = max(g.right, next.right), true
	return true
}

func (p *textPage) cluster(pieces []piece, a anchor, f frame) glyph {
	origin := f.point(a.origin)
	whole := pieces[0].cell
	for _, piece := range pieces {
		whole = whole.union(piece.cell)
	}
	extent := f.box(whole)
	g := glyph{left: origin.x, right: p.uprightEnd(pieces[0].index, extent, origin), baseline: origin.y, size: f.size}
	for _, piece := range pieces {
		g.text = append(g.text, piece.code)
	}
	if len(pieces) > 1 && !a.rightward {
		g.text = lettersOf(pieces, f)
	}
	switch {
	case g.isMarks():
		g.left = (extent.left + extent.right) / 2
	case whole != pieces[0].cell:
		// The box is that of the ink, without the room beside it.
		const bearing = 0.04
		widened := f.box(p.objects.widen(whole, f))
		g.right = widened.right + bearing*f.size
		isLetter := extent.bottom < origin.y+f.size/7 && extent.top > origin.y+f.size/7
		if !isLetter {
			g.left = widened.left - bearing*f.size
		}
	}
	return g
}

// lettersOf returns the characters of a glyph in the order in which they are read, and its marks last.
func lettersOf(pieces []piece, f frame) []rune {
	slices.Reverse(pieces)
	slices.SortStableFunc(pieces, func(a, b piece) int { return cmp.Compare(f.box(b.cell).left, f.box(a.cell).left) })
	var letters, marks []rune
	for _, piece := range pieces {
		if isMark(piece.code) {
			marks = append(marks, piece.code)
		} else {
			letters = append(letters, piece.code)
		}
	}
	// Unicode spells a vowel mark that stands alone as a space with that mark.
	if marks != nil && string(letters) == " " {
		return marks
	}
	// PDFium does not reverse a ligature that has a code of its own, and some fonts name the letters backwards.
	if len(letters) > 1 && !ligatures()[string(letters)] {
		backwards := slices.Clone(letters)
		slices.Reverse(backwards)
		if ligatures()[string(backwards)] {
			letters = backwards
		}
	}
	return append(letters, marks...)
}

// ligatures are the sequences of Arabic letters that Unicode has presentation forms for.
var ligatures = sync.OnceValue(func() map[string]bool {
	known := map[string]bool{"لله": true}
	for c := rune(0xfb50); c <= 0xfefc; c++ {
		if unicode.Is(unicode.Arabic, c) {
			known[norm.NFKC.String(string(c))] = true
		}
	}
	return known
})
