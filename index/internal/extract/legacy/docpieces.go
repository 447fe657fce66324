package legacy

import "errors"

// piece is a stretch of the text, which lies in the main stream in any order, and
// among text that was since removed.
type piece struct {
	at, length int
	// width is the number of bytes to a position.
	width   int
	deleted bool
}

// pieces returns the piece table of a text with so many positions.
func (w *wordFile) pieces(total int) []piece {
	const clxtPrc, clxtPcdt, fComplex, fCompressed = 1, 2, 4, 1 << 30
	clx := w.table(fcClx)
	var changes []look
	for ; clx.u8(0) == clxtPrc; clx = clx.from(3 + clx.u16(1)) {
		changes = append(changes, w.look(clx.cut(3, clx.u16(1))))
	}
	size, table := clx.u32(1), clx.from(5)
	if w.version == 2 {
		size, table = clx.u16(1), clx.from(3)
	}
	needed := w.version == 8 || w.main.u16(10)&fComplex != 0
	if clx.u8(0) != clxtPcdt || size < 16 || !table.holds(0, size) {
		if needed {
			w.report(errors.New("no piece table"))
		}
		return w.onePiece(total)
	}
	pieces := make([]piece, (size-4)/12)
	for i := range pieces {
		pcd := table.from(4*(len(pieces)+1) + 8*i)
		p := piece{at: pcd.u32(2), length: table.u32(4*i+4) - table.u32(4*i), width: 1}
		switch {
		case w.version < 8:
			p.width = w.oldWidth()
		case p.at&fCompressed != 0:
			p.at = (p.at &^ fCompressed) / 2
		default:
			p.width = 2
		}
		// A piece's Prm is the number of a list of changes, or else one change.
		if prm := pcd.u16(6); prm&1 == 0 {
			p.deleted = prm>>1&0x7f == oldSprmDeleted && prm>>8&1 != 0
		} else if prm>>1 < len(changes) {
			p.deleted = changes[prm>>1].deleted
		}
		pieces[i] = p
	}
	return pieces
}

// onePiece returns the text of a file without a piece table, from fcMin to fcMac.
func (w *wordFile) onePiece(total int) []piece {
	start, end := w.main.u32(24), w.main.u32(28)
	switch {
	case w.version < 8:
		return []piece{{at: start, length: total, width: w.oldWidth()}}
	case end-start >= 2*total:
		return []piece{{at: start, length: total, width: 2}}
	}
	return []piece{{at: start, length: total, width: 1}}
}

// oldWidth is 2 for the editions of Word 6 and 95 that write UTF-16.
func (w *wordFile) oldWidth() int {
	const fExtChar = 0x1000
	if w.version == 6 && w.main.u16(10)&fExtChar != 0 {
		return 2
	}
	return 1
}
