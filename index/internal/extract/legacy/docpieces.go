package legacy

import (
	"errors"
	"math"
	"slices"
	"sort"
)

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

// look is what matters of the formatting of characters.
type look struct {
	deleted bool
	page    codePage
}

// run is a range of the main stream whose look is not the usual one.
type run struct {
	start, end int
	look
}

type runs []run

// runs reads the pages of character formatting.
func (w *wordFile) runs() runs {
	const pageSize = 512
	if w.version == 2 {
		return nil
	}
	index, width := w.table(fcPlcfBteChpx), 4
	if w.version == 6 {
		width = 2
	}
	count := (len(index) - 4) / (4 + width)
	var all runs
	seen := map[int]bool{}
	for i := range count {
		entry := index.cut(4*(count+1)+width*i, width)
		number := max(entry.u16(0), entry.u32(0)&0x3fffff)
		if seen[number] {
			continue
		}
		seen[number] = true
		page := w.main.cut(number*pageSize, pageSize)
		crun := page.u8(pageSize - 1)
		for j := range crun {
			at := 2 * page.u8(4*(crun+1)+j)
			if l := w.look(page.cut(at+1, page.u8(at))); at != 0 && l != (look{}) {
				all = append(all, run{page.u32(4 * j), page.u32(4*j + 4), l})
			}
		}
	}
	slices.SortFunc(all, func(a, b run) int { return a.end - b.end })
	return all
}

// at returns the look at an offset, and for how many bytes it lasts.
func (r runs) at(offset int) (look, int) {
	switch i := sort.Search(len(r), func(i int) bool { return r[i].end > offset }); {
	case i == len(r):
		return look{}, math.MaxInt
	case r[i].start > offset:
		return look{}, r[i].start - offset
	default:
		return r[i].look, r[i].end - offset
	}
}

const sprmCFRMarkDel, oldSprmDeleted, oldSprmFont = 0x0800, 65, 93

// look reads a list of changes to formatting, each a sprm and its operand.
func (w *wordFile) look(sprms block) (l look) {
	for w.version == 8 && len(sprms) > 2 {
		sprm := sprms.u16(0)
		if sprm == sprmCFRMarkDel {
			l.deleted = sprms.u8(2)&1 != 0
		}
		sprms = sprms.from(2 + [8]int{1, 1, 2, 4, 2, 2, 1 + sprms.u8(2), 3}[sprm>>13])
	}
	for w.version == 6 && len(sprms) > 1 {
		size := 1
		switch sprms.u8(0) {
		case oldSprmDeleted:
			l.deleted = sprms.u8(1)&1 != 0
		case oldSprmFont:
			if size = 2; sprms.u16(1) < len(w.fontPages) {
				l.page = w.fontPages[sprms.u16(1)]
			}
		case 66, 67, 71, 75, 85, 86, 87, 88, 89, 90, 91, 92:
		case 69, 72, 80:
			size = 2
		case 73:
			size = 3
		case 70:
			size = 4
		case 83:
			size = 0
		case 68, 74, 81, 82:
			size += sprms.u8(1)
		default:
			return l // they are sorted, so the two that matter have come
		}
		sprms = sprms.from(1 + size)
	}
	return l
}
