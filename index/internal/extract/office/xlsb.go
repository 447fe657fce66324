package office

import (
	"strings"

	"dowsefs/index/internal/extract/cells"
	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/extract/markup/charset"
)

// The types of records.
const (
	brtCellRk            = 2
	brtCellError         = 3
	brtCellBool          = 4
	brtCellReal          = 5
	brtCellSt            = 6
	brtCellIsst          = 7
	brtFmlaString        = 8
	brtFmlaNum           = 9
	brtFmlaBool          = 10
	brtFmlaError         = 11
	brtShortRk           = 13
	brtShortIsst         = 18
	brtSSTItem           = 19
	brtFmt               = 44
	brtXF                = 47
	brtCellRString       = 62
	brtDVal              = 64
	brtWbProp            = 153
	brtBundleSh          = 156
	brtBeginHeaderFooter = 479
	brtBeginCellXFs      = 617
	brtEndCellXFs        = 618
	brtCommentAuthor     = 632
	brtBeginComment      = 635
	brtCommentText       = 637
)

// Xlsb reads a binary workbook of Excel. It has the parts of an xlsx, but only its drawings are XML.
func Xlsb(d *document.Document) error {
	return readOOXML(d, func(c *container, main string, links []relationship) {
		w := newWorkbook(c)
		w.write(binaryParts{w}, main, links)
	})
}

// binaryParts reads those of a workbook that are records.
type binaryParts struct{ *workbook }

func (b binaryParts) line(text string) { charset.Line(b.d, []byte(text)) }

func (b binaryParts) readStrings(name string) error {
	return b.records(name, func(r *record) error {
		if r.kind != brtSSTItem {
			return nil
		}
		return b.shared.add(r.richText())
	})
}

func (b binaryParts) readStyles(name string) error {
	isForCells := false
	return b.records(name, func(r *record) error {
		switch r.kind {
		case brtFmt:
			id := r.small(2)
			b.codes[id] = r.text()
		case brtBeginCellXFs, brtEndCellXFs:
			isForCells = r.kind == brtBeginCellXFs
		case brtXF:
			if isForCells {
				r.Take(2) // its parent
				b.styles = append(b.styles, r.small(2))
			}
		}
		return nil
	})
}

func (b binaryParts) readSheetList(name string) (sheets []sheet, err error) {
	err = b.records(name, func(r *record) error {
		switch r.kind {
		case brtWbProp:
			b.date1904 = r.Number()&1 != 0
		case brtBundleSh:
			sheets = append(sheets, r.sheet())
		}
		return nil
	})
	return sheets, err
}

// sheet reads a BrtBundleSh. The previews of Excel 2007 wrote one more number before its strings.
func (r *record) sheet() sheet {
	r.Take(8) // whether it is hidden, and its number
	trial := *r
	trial.text()
	trial.text()
	if trial.Short {
		r.Take(4)
	}
	link := r.text()
	return sheet{name: r.text(), link: link}
}

func (b binaryParts) readSheet(name string) error {
	return b.records(name, func(r *record) error {
		switch {
		case brtCellRk <= r.kind && r.kind <= brtFmlaError, r.kind == brtCellRString:
			r.Take(4) // its column
			b.line(b.value(r.kind, r))
		case brtShortRk <= r.kind && r.kind <= brtShortIsst: // a cell in the next column
			b.line(b.value(r.kind-brtShortRk+brtCellRk, r))
		case r.kind == brtBeginHeaderFooter:
			r.Take(2)
			for range 6 { // of odd, even and first pages
				b.line(cells.HeaderText(r.text()))
			}
		case r.kind == brtDVal:
			b.prompt(r)
		}
		return nil
	})
}

func (b binaryParts) value(kind int, r *record) string {
	style := int(r.Number() & 0xffffff)
	switch kind {
	case brtCellRk:
		return b.format(style).Text(cells.RK(r.Number()), b.date1904)
	case brtCellReal, brtFmlaNum:
		return b.format(style).Text(r.float(), b.date1904)
	case brtCellBool, brtFmlaBool:
		return cells.Boolean(r.small(1) != 0)
	case brtCellError, brtFmlaError:
		return errorValues[r.small(1)]
	case brtCellSt, brtFmlaString:
		return r.text()
	case brtCellRString:
		return r.richText()
	}
	return b.sharedString(int(r.Number()))
}

var errorValues = map[int]string{
	0x00: "#NULL!", 0x07: "#DIV/0!", 0x0f: "#VALUE!", 0x17: "#REF!", 0x1d: "#NAME?", 0x24: "#NUM!", 0x2a: "#N/A",
}

// prompt reads the hint that a cell with a validation shows when it is chosen.
func (b binaryParts) prompt(r *record) {
	const rangeSize = 16
	r.Take(4)
	r.Take(rangeSize * min(r.Number(), maxToken))
	r.text() // the title and the text of its error
	r.text()
	b.line(r.text())
	b.line(r.text())
}

func (b binaryParts) readComments(name string) error {
	standIns, authors := map[uint32]bool{}, uint32(0)
	isStandIn := false
	return b.records(name, func(r *record) error {
		switch r.kind {
		case brtCommentAuthor:
			name := r.text()
			if strings.HasPrefix(name, standInAuthor) {
				standIns[authors] = true
			} else {
				b.line(name)
			}
			authors++
		case brtBeginComment:
			isStandIn = standIns[r.Number()]
		case brtCommentText:
			if !isStandIn {
				b.line(r.richText())
			}
		}
		return nil
	})
}
