package pdf

import (
	"math"

	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/structs"
)

// glyph is one shape on the page: a letter, a ligature, or a letter with its marks.
type glyph struct {
	text []rune
	// left and right are its extent along the line, and baseline its place across it.
	left, right, baseline float64
	// size is that of the line's font.
	size   float64
	before space
	// isWord is set for letters of several shapes that are kept together.
	isWord bool
}

// space is what parts a glyph from the one to its left.
type space uint8

const (
	noSpace space = iota
	// inferred stands for a gap, and is not in the file.
	inferred
	typed
)

// gapTo is the distance to the next glyph, in ems.
func (g glyph) gapTo(next glyph) float64 { return (next.left - g.right) / g.size }

func (g glyph) centre() float64 { return (g.left + g.right) / 2 }

// spell returns the characters of glyphs, from left to right.
func spell(row []glyph) []rune {
	var text []rune
	for _, g := range row {
		if g.before != noSpace {
			text = append(text, ' ')
		}
		text = append(text, g.text...)
	}
	return text
}

type point struct{ x, y float64 }

type box struct{ left, bottom, right, top float64 }

func (b box) union(c box) box {
	return box{min(b.left, c.left), min(b.bottom, c.bottom), max(b.right, c.right), max(b.top, c.top)}
}

// frame turns the page so that a line runs from left to right.
type frame struct{ cos, sin, size float64 }

func (f frame) point(p point) point { return point{p.x*f.cos + p.y*f.sin, p.y*f.cos - p.x*f.sin} }

func (f frame) box(b box) box {
	p, q := f.point(point{b.left, b.bottom}), f.point(point{b.right, b.top})
	return box{min(p.x, q.x), min(p.y, q.y), max(p.x, q.x), max(p.y, q.y)}
}

// frameOf returns the frame of a line's first character that is drawn.
func (p *textPage) frameOf(l line) frame {
	i := l.start
	for i < l.end-1 && p.codes[i] == ' ' {
		i++
	}
	m := p.matrix(i)
	size := get(p.pdfium.FPDFText_GetFontSize(&requests.FPDFText_GetFontSize{TextPage: p.handle, Index: i})).FontSize
	angle := math.Atan2(float64(m.B)*size, float64(m.A)*size)
	f := frame{math.Cos(angle), math.Sin(angle), math.Abs(size) * math.Hypot(float64(m.A), float64(m.B))}
	// A bitmap font may count its size in pixels.
	b := f.box(p.cell(i))
	height := b.top - b.bottom
	if height > 4*f.size {
		f.size = height
	}
	return f
}

func (p *textPage) matrix(i int) structs.FPDF_FS_MATRIX {
	return get(p.pdfium.FPDFText_GetMatrix(&requests.FPDFText_GetMatrix{TextPage: p.handle, Index: i})).Matrix
}

func (p *textPage) origin(i int) point {
	o := get(p.pdfium.FPDFText_GetCharOrigin(&requests.FPDFText_GetCharOrigin{TextPage: p.handle, Index: i}))
	return point{o.X, o.Y}
}

func (p *textPage) ink(i int) box {
	b := get(p.pdfium.FPDFText_GetCharBox(&requests.FPDFText_GetCharBox{TextPage: p.handle, Index: i}))
	return box{b.Left, b.Bottom, b.Right, b.Top}
}

// cell returns a box that holds a character and the room that its font leaves around it.
func (p *textPage) cell(i int) box {
	r := get(p.pdfium.FPDFText_GetLooseCharBox(&requests.FPDFText_GetLooseCharBox{TextPage: p.handle, Index: i})).Rect
	return box{float64(r.Left), float64(r.Bottom), float64(r.Right), float64(r.Top)}
}

// uprightEnd returns where a character's cell would end if it were not slanted, as for lack of an italic font.
func (p *textPage) uprightEnd(i int, cell box, origin point) float64 {
	if cell.left >= origin.x-0.01 {
		return cell.right
	}
	m := p.matrix(i)
	slant := float64((m.A*m.C + m.B*m.D) / (m.A*m.D - m.B*m.C))
	if slant > 0 && slant < 1 {
		return cell.right - slant*(cell.top-origin.y)
	}
	return cell.right
}

// spaceAt tells the two kinds apart by their width. PDFium's own flag is lost in right-to-left text.
func (p *textPage) spaceAt(i int) space {
	b := p.cell(i)
	if b.left == b.right {
		return inferred
	}
	return typed
}

// glyphs returns those of a line that runs from left to right.
func (p *textPage) glyphs(l line) []glyph {
	if l.start == l.end {
		return nil
	}
	f := p.frameOf(l)
	row := make([]glyph, 0, l.end-l.start)
	before := noSpace
	for i := l.start; i < l.end; i++ {
		c := p.codes[i]
		if c == ' ' {
			before = max(before, p.spaceAt(i))
			continue
		}
		origin := f.point(p.origin(i))
		right := p.uprightEnd(i, f.box(p.cell(i)), origin)
		g := glyph{text: []rune{c}, left: origin.x, right: right, baseline: origin.y, size: f.size, before: before}
		before = noSpace
		if len(row) == 0 || !row[len(row)-1].absorb(g) {
			row = append(row, g)
		}
	}
	return row
}

// absorb adds the next character if it is another letter of the same ligature.
func (g *glyph) absorb(next glyph) bool {
	if next.before != noSpace || next.left != g.left || isAccent(g.text[0]) || isAccent(next.text[0]) {
		return false
	}
	g.text = append(g.text, next.text...)
	g.right = max(g.right, next.right)
	return true
}
