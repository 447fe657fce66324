package tree

import (
	"math/bits"
	"slices"

	"github.com/bits-and-blooms/bitset"
)

// pageSize values of a column share a base and a width.
const pageSize = 512

// column is a list of numbers that takes only the bits in which neighbours differ.
// Entries that were found together have much in common, so most columns shrink to a
// third, and one whose values are all equal to nothing.
type column []page

// page holds each value as its distance from base, in width bits.
type page struct {
	base  uint64
	width uint32
	words []uint64
}

func (c column) get(i uint32) uint64 { return c[i/pageSize].get(i % pageSize) }

func (p *page) get(i uint32) uint64 {
	if p.width == 0 {
		return p.base
	}
	bit := i * p.width
	word, shift := bit/64, bit%64
	v := p.words[word] >> shift
	if shift+p.width > 64 {
		v |= p.words[word+1] << (64 - shift)
	}
	return p.base + v&(1<<p.width-1)
}

// set may reach past the end. The values that it skips are left undefined.
func (c *column) set(i uint32, value uint64) {
	for int(i/pageSize) >= len(*c) {
		c.extend(value)
	}
	p := &(*c)[i/pageSize]
	if (value-p.base)>>p.width != 0 {
		p.repack(i%pageSize, value)
	} else if p.width > 0 {
		p.put(i%pageSize, value)
	}
}

// extend trims the last page, and adds one with a little more room than that needed, which
// spares it most of the repacking on its way there.
func (c *column) extend(first uint64) {
	var width uint32
	if n := len(*c); n > 0 && (*c)[n-1].width > 0 {
		last := &(*c)[n-1]
		last.repack(0, last.get(0))
		width = min(last.width+2, 64)
	}
	*c = append(*c, page{base: first - min(first, 1<<width>>1), width: width, words: make([]uint64, pageSize/64*width)})
}

func (p *page) put(i uint32, value uint64) {
	bit, mask, v := i*p.width, uint64(1)<<p.width-1, value-p.base
	word, shift := bit/64, bit%64
	p.words[word] = p.words[word]&^(mask<<shift) | v<<shift
	if shift+p.width > 64 {
		p.words[word+1] = p.words[word+1]&^(mask>>(64-shift)) | v>>(64-shift)
	}
}

// unpack gives all values of the page, faster than get does one by one.
func (p *page) unpack(values *[pageSize]uint64) {
	mask, words := uint64(1)<<p.width-1, p.words
	var held uint64 // has left bits that are not used yet
	var left uint32
	for i := range values {
		v := held
		if left < p.width {
			v, held = held|words[0]<<left, words[0]>>(p.width-left)
			words, left = words[1:], left+64-p.width
		} else {
			held, left = held>>p.width, left-p.width
		}
		values[i] = p.base + v&mask
	}
}

func (p *page) repack(i uint32, value uint64) {
	var values [pageSize]uint64
	p.unpack(&values)
	values[i] = value
	least, most := value, value
	for _, v := range &values {
		least, most = min(least, v), max(most, v)
	}
	width := uint32(bits.Len64(most - least))
	*p = page{base: least, width: width, words: make([]uint64, pageSize/64*width)}
	if value == least { // the spare room goes to the side to which the values are moving
		p.base = most - min(most, 1<<width-1)
	}
	if width > 0 {
		p.pack(&values)
	}
}

func (p *page) pack(values *[pageSize]uint64) {
	words := p.words
	var held uint64
	var used uint32
	for _, v := range values {
		v -= p.base
		held |= v << used
		used += p.width
		if used >= 64 {
			used -= 64
			words[0], words, held = held, words[1:], v>>(p.width-used)
		}
	}
}

// gather moves the pages into one piece of memory.
func (c column) gather() {
	size := 0
	for _, p := range c {
		size += len(p.words)
	}
	all := make([]uint64, size)
	for i := range c {
		n := copy(all, c[i].words)
		c[i].words, all = all[:n:n], all[n:]
	}
}

// each calls visit for the members of a set, with their values, in the pages that are wanted.
func (c column) each(set *bitset.BitSet, wanted func(page int) bool, visit func(id ID, value uint64)) {
	const wordsInPage = pageSize / 64
	var values [pageSize]uint64
	words := set.Words()
	for p := range min(len(c), (len(words)+wordsInPage-1)/wordsInPage) {
		members := words[p*wordsInPage : min((p+1)*wordsInPage, len(words))]
		if slices.Max(members) == 0 || !wanted(p) {
			continue
		}
		c[p].unpack(&values)
		for w, word := range members {
			for ; word != 0; word &= word - 1 {
				i := w*64 + bits.TrailingZeros64(word)
				visit(ID(p*pageSize+i), values[i])
			}
		}
	}
}

// links is a column that points from each number to another, or to 0 for none. None
// is kept as a link to itself, which lies near its neighbours' links.
type links struct{ column }

func (l *links) get(from ID) ID {
	if to := ID(l.column.get(uint32(from))); to != from {
		return to
	}
	return 0
}

func (l *links) set(from, to ID) {
	if to == 0 {
		to = from
	}
	l.column.set(uint32(from), uint64(to))
}
