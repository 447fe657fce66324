package legacy

import "unicode/utf16"

// The types of Excel's records. Those of BIFF2 end in 2, and so on.
const (
	recInteger2     = 0x002
	recNumber2      = 0x003
	recLabel2       = 0x004
	recFormula      = 0x006
	recString2      = 0x007
	recBOF2         = 0x009
	recEOF          = 0x00a
	recHeader       = 0x014
	recFooter       = 0x015
	recNote         = 0x01c
	recFormat2      = 0x01e
	recDate1904     = 0x022
	recFilePass     = 0x02f
	recFont         = 0x031
	recContinue     = 0x03c
	recCodePage     = 0x042
	recObj          = 0x05d
	recBoundSheet   = 0x085
	recSheetHeader4 = 0x08f
	recMulRK        = 0x0bd
	recRString      = 0x0d6
	recXF           = 0x0e0
	recDrawing      = 0x0ec
	recSST          = 0x0fc
	recLabelSST     = 0x0fd
	recTxO          = 0x1b6
	recNumber       = 0x203
	recLabel        = 0x204
	recBoolErr      = 0x205
	recFormula3     = 0x206
	recString       = 0x207
	recBOF3         = 0x209
	recXF3          = 0x243
	recRK           = 0x27e
	recFormula4     = 0x406
	recBOF4         = 0x409
	recFormat       = 0x41e
	recXF4          = 0x443
	recBOF          = 0x809
	recHeaderFooter = 0x89c
	recSeriesText   = 0x100d
)

const recordHeader = 4

// record is a record of Excel, and a cursor that moves on into the Continue records
// that follow it.
type record struct {
	kind int
	// body is what is left of the current record, and next the stream after that.
	body, next block
}

func (b block) record() record {
	return record{kind: b.u16(0), body: b.cut(recordHeader, b.u16(2)), next: b.from(recordHeader + b.u16(2))}
}

func isBOF(kind int) bool {
	return kind == recBOF || kind == recBOF2 || kind == recBOF3 || kind == recBOF4
}

// proceed moves to the next Continue record, if there is one.
func (r *record) proceed() bool {
	following := r.next.record()
	if following.kind != recContinue {
		r.body = nil
		return false
	}
	r.body, r.next = following.body, following.next
	return true
}

func (r *record) exhausted() bool { return len(r.body) == 0 && r.next.u16(0) != recContinue }

func (r *record) skip(size int) {
	for size > len(r.body) {
		if size -= len(r.body); !r.proceed() {
			return
		}
	}
	r.body = r.body[size:]
}

// number reads an integer of so many bytes.
func (r *record) number(size int) (n int) {
	for i := range size {
		for len(r.body) == 0 {
			if !r.proceed() {
				return n
			}
		}
		n |= r.body.u8(0) << (8 * i)
		r.body = r.body.from(1)
	}
	return n
}

// unicode reads the flags and the characters of a BIFF8 string. In each Continue
// record it has flags again, and may change its width.
func (r *record) unicode(count int) string {
	const fHighByte, fExtSt, fRichSt = 1, 4, 8
	flags, trailer := r.number(1), 0
	if flags&fRichSt != 0 {
		trailer += 4 * r.number(2)
	}
	if flags&fExtSt != 0 {
		trailer += r.number(4)
	}
	units := make([]uint16, 0, min(count, len(r.body)))
	for {
		width := 1 + flags&fHighByte
		part := r.body.cut(0, (count-len(units))*width)
		units, r.body = part.appendUnits(units, width), r.body[len(part):]
		if len(units) == count || !r.proceed() {
			break
		}
		flags = r.number(1)
	}
	r.skip(trailer)
	return string(utf16.Decode(units))
}

// bytes reads the characters of a string from before BIFF8.
func (r *record) bytes(count int) (text block) {
	for {
		part := r.body.cut(0, count-len(text))
		text, r.body = append(text, part...), r.body[len(part):]
		if len(text) == count || !r.proceed() {
			return text
		}
	}
}
