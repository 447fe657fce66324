package pdf

import (
	"math"

	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
)

// objects tell what PDFium leaves out of a page's characters.
type objects struct {
	// boxes are in the order of drawing, and index finds one by its corner.
	boxes []box
	index map[point]int
	// spaces are where one is drawn by itself, as browsers do.
	spaces []point
}

func (b box) corner() point { return point{math.Round(b.left * 10), math.Round(b.bottom * 10)} }

func (p *textPage) loadObjects() objects {
	o := objects{index: map[point]int{}}
	count := get(p.pdfium.FPDFPage_CountObjects(&requests.FPDFPage_CountObjects{Page: p.page})).Count
	for i := range min(count, heavyPage) {
		object := get(p.pdfium.FPDFPage_GetObject(&requests.FPDFPage_GetObject{Page: p.page, Index: i})).PageObject
		b := p.bounds(object)
		o.boxes = append(o.boxes, b)
		o.index[b.corner()] = i
		if b.left == b.right && p.isText(object) {
			o.spaces = append(o.spaces, point{b.left, b.bottom})
		}
	}
	return o
}

func (p *textPage) bounds(object references.FPDF_PAGEOBJECT) box {
	b := get(p.pdfium.FPDFPageObj_GetBounds(&requests.FPDFPageObj_GetBounds{PageObject: object}))
	return box{float64(b.Left), float64(b.Bottom), float64(b.Right), float64(b.Top)}
}

func (p *textPage) isText(object references.FPDF_PAGEOBJECT) bool {
	request := &requests.FPDFPageObj_GetType{PageObject: object}
	return get(p.pdfium.FPDFPageObj_GetType(request)).Type == enums.FPDF_PAGEOBJ_TEXT
}

// spacesOn returns the lone spaces on a baseline.
func (o objects) spacesOn(baseline float64, f frame) []glyph {
	var spaces []glyph
	for _, s := range o.spaces {
		at := f.point(s)
		if math.Abs(at.y-baseline) < f.size/10 {
			spaces = append(spaces, glyph{text: []rune{' '}, left: at.x, right: at.x, baseline: at.y, size: f.size})
		}
	}
	return spaces
}

// widen returns the box of all that ActualText stands for. PDFium gives that of its first object,
// which may be no more than a dot or a vowel mark.
func (o objects) widen(first box, f frame) box {
	i, found := o.index[first.corner()]
	if !found {
		return first
	}
	const mostObjects = 4
	whole := first
	mark := f.box(first)
	centre := (mark.left + mark.right) / 2
	for _, next := range o.boxes[i+1 : min(i+mostObjects, len(o.boxes))] {
		b := f.box(next)
		near := b.bottom < mark.top+f.size && b.top > mark.bottom-f.size && b.right-b.left < 2*f.size
		if near && b.left-f.size/10 < centre && centre < b.right {
			whole = whole.union(next)
		}
	}
	return whole
}
