package legacy

import (
	"math"
	"slices"
	"sort"
)

// look is what matters of the formatting of characters.
type look struct {
	deleted bool
	page    codePage
	// A picture or a form field has more about it in the Data stream.
	hasData bool
	dataAt  int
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
	var all runs
	for _, number := range w.runPages() {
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

// runPages returns the numbers of the pages of character formatting, each once.
func (w *wordFile) runPages() (numbers []int) {
	index := w.table(fcPlcfBteChpx)
	switch w.version {
	case 8:
		count := (len(index) - 4) / 8
		for i := range count {
			numbers = append(numbers, index.u32(4*(count+1+i))&0x3fffff)
		}
	case 6:
		count, next := max(0, len(index)-4)/6, w.main.u16(0x18a) // pnChpFirst
		// The index may leave out the last of the cpnBteChp pages, which are consecutive.
		for i := range max(count, w.main.u16(0x18e)) {
			if i < count {
				next = index.u16(4*(count+1) + 2*i)
			}
			numbers, next = append(numbers, next), next+1
		}
	}
	slices.Sort(numbers)
	return slices.Compact(numbers)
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

// The sprms that matter. Those of Word 6 take one byte.
const (
	sprmCFRMarkDel   = 0x0800
	sprmCPicLocation = 0x6a03
	oldSprmDeleted   = 65
	oldSprmFont      = 93
)

// oldSprmSizes has the size of the operand of each of Word 6's sprms for characters,
// from oldSprmDeleted on. An operand marked v starts with its size.
const oldSprmSizes = "111v24123v100002vv00111111112132212121v1vv2v2222222211"

// look reads a list of changes to formatting, each a sprm and its operand.
func (w *wordFile) look(sprms block) (l look) {
	for w.version == 8 && len(sprms) > 2 {
		sprm := sprms.u16(0)
		switch sprm {
		case sprmCFRMarkDel:
			l.deleted = sprms.u8(2)&1 != 0
		case sprmCPicLocation:
			l.hasData, l.dataAt = true, sprms.u32(2)
		}
		sprms = sprms.from(2 + [8]int{1, 1, 2, 4, 2, 2, 1 + sprms.u8(2), 3}[sprm>>13])
	}
	for w.version == 6 && len(sprms) > 1 {
		switch sprm := sprms.u8(0); {
		case sprm < oldSprmDeleted || sprm >= oldSprmDeleted+len(oldSprmSizes):
			return l
		case sprm == oldSprmDeleted:
			l.deleted = sprms.u8(1)&1 != 0
		case sprm == oldSprmFont && sprms.u16(1) < len(w.fontPages):
			l.page = w.fontPages[sprms.u16(1)]
		}
		if size := oldSprmSizes[sprms.u8(0)-oldSprmDeleted]; size == 'v' {
			sprms = sprms.from(2 + sprms.u8(1))
		} else {
			sprms = sprms.from(1 + int(size-'0'))
		}
	}
	return l
}
