package legacy

import (
	"errors"
	"math"

	"dowsefs/index/internal/extract/cells"
)

// cell reads the records that hold values. A cell starts with its row, its column and
// its style, which in BIFF2 has a third byte.
func (w *workbook) cell(r record) {
	b, value := r.body, 6
	if w.version == 2 || w.graph || r.kind < recFormula {
		value = 7
	}
	switch r.kind {
	case recLabelSST:
		index := b.u32(value)
		if index >= len(w.shared) {
			w.report(errors.New("a cell's string is not in the SST"))
			return
		}
		w.shared[index].used = true
		w.line(w.shared[index].text)
	case recLabel, recRString:
		if r.skip(value); w.graph {
			w.line(w.text(&r, 1))
		} else {
			w.line(w.text(&r, 2))
		}
	case recLabel2:
		r.skip(value)
		w.line(w.text(&r, 1))
	case recString:
		w.line(w.text(&r, 2))
	case recString2:
		w.line(w.text(&r, 1))
	case recInteger2:
		if w.version == 2 {
			w.number(b.from(4), float64(b.u16(value)))
		}
	case recNumber, recNumber2:
		w.number(b.from(4), b.float(value))
	case recRK:
		w.number(b.from(4), cells.RK(uint32(b.u32(value))))
	case recMulRK:
		for b = b.from(4); len(b) >= 6; b = b[6:] {
			w.number(b, cells.RK(uint32(b.u32(2))))
		}
	case recBoolErr:
		if b.u8(value+1) == 0 {
			w.boolean(b.u8(value))
		}
	case recFormula, recFormula3, recFormula4:
		// Other results look like a NaN. A string is in a record of its own.
		if b.u16(value+6) != 0xffff {
			w.number(b.from(4), b.float(value))
		} else if b.u8(value) == 1 {
			w.boolean(b.u8(value + 2))
		}
	}
}

func (w *workbook) boolean(value int) { w.Line(cells.Boolean(value != 0)) }

func (w *workbook) number(style block, value float64) {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return
	}
	id := 0
	switch xf := style.u16(0); {
	case w.graph:
		id = style.u16(1)
	case w.version == 2:
		id = style.u8(1) & 0x3f
	case xf < len(w.styles):
		id = w.styles[xf]
	}
	format, known := w.formats[id]
	if !known {
		format = cells.ParseFormat(id, w.codes[id])
		w.formats[id] = format
	}
	w.Line(format.Text(value, w.date1904))
}

// annotation reads the records that hold text outside the cells.
func (w *workbook) annotation(r record) {
	switch b := r.body; r.kind {
	case recHeader, recFooter:
		w.line(cells.HeaderText(w.text(&r, w.countSize())))
	case recHeaderFooter:
		// Those of even pages and of the first page, each if its count is not zero.
		r.skip(38)
		for i := range 4 {
			if b.u16(30+2*i) > 0 {
				w.line(cells.HeaderText(w.text(&r, 2)))
			}
		}
	case recSeriesText:
		r.skip(2)
		w.line(w.text(&r, 1))
	case recTxO:
		if count := b.u16(10); count > 0 && r.proceed() {
			w.line(w.characters(&r, count))
		}
	case recNote:
		w.comment(r)
	case recObj:
		if w.version < 8 {
			w.oldTextBox(r)
		}
	case recDrawing:
		w.drawing(b)
	}
}

// comment reads the author of a comment, or before BIFF8 its text, which goes on in
// records of row 0xffff.
func (w *workbook) comment(r record) {
	if w.version == 8 {
		r.skip(8)
		w.line(w.text(&r, 2))
		return
	}
	w.note = append(w.note, r.body.cut(6, r.body.u16(4))...)
	if r.next.u16(0) != recNote || r.next.u16(recordHeader) != 0xffff {
		w.line(w.decode(w.note))
		w.note = nil
	}
}

// oldTextBox reads a text box or a button from before BIFF8. Its text follows a name
// and a macro, each padded to an even length.
func (w *workbook) oldTextBox(r record) {
	const textBox, button = 6, 7
	b, at := r.body, 70
	if kind := b.u16(4); kind != textBox && kind != button {
		return
	}
	if w.version == 5 && b.u16(30) > 0 {
		at += (b.u8(at) + 2) &^ 1
	}
	r.skip(at + (b.u16(26)+1)&^1)
	w.line(w.characters(&r, b.u16(44)))
}
