package segments

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
)

// keyOf returns the first eight bytes of a text as a number, with zeros for those that it lacks.
func keyOf(text []byte) uint64 {
	if cap(text) >= 8 { // it is quicker to take too many, and clear them
		spare := 64 - 8*uint(min(len(text), 8))
		return binary.BigEndian.Uint64(text[:8]) >> spare << spare
	}
	var padded [8]byte
	copy(padded[:], text)
	return binary.BigEndian.Uint64(padded[:])
}

// sortKey is a term's key, with its number.
type sortKey struct {
	key    uint64
	number uint32
}

// sortedTerms returns their numbers in the order of their texts.
func (b *Builder) sortedTerms() []sortKey {
	order := make([]sortKey, len(b.terms))
	for i := range b.terms {
		order[i] = sortKey{b.terms[i].key, uint32(i)}
	}
	b.sortFrom(56, order, make([]sortKey, len(order)))
	return order
}

// sortFrom is a radix sort of keys that are equal above the byte at a shift.
func (b *Builder) sortFrom(shift int, keys, spare []sortKey) {
	const few = 48
	if len(keys) <= few || shift < 0 {
		slices.SortFunc(keys, b.compare)
		return
	}
	var ends [256]int
	for _, k := range keys {
		ends[uint8(k.key>>shift)]++
	}
	start := 0
	for digit, count := range ends {
		ends[digit], start = start, start+count
	}
	for _, k := range keys {
		digit := uint8(k.key >> shift)
		spare[ends[digit]] = k
		ends[digit]++
	}
	copy(keys, spare)
	start = 0
	for _, end := range ends {
		if end-start > 1 {
			b.sortFrom(shift-8, keys[start:end], spare)
		}
		start = end
	}
}

func (b *Builder) compare(x, y sortKey) int {
	if x.key != y.key {
		return cmp.Compare(x.key, y.key)
	}
	return bytes.Compare(b.textOf(&b.terms[x.number]), b.textOf(&b.terms[y.number]))
}

// invert returns the postings of each term in turn, with the numbers of documents. To spare memory, it
// turns each term's count of documents into where its postings start, and moves that on to their end.
// So a builder builds only once.
func (b *Builder) invert(order []sortKey) []posting {
	var start uint32
	for _, k := range order {
		t := &b.terms[k.number]
		t.documents, start = start, start+t.documents
	}
	inverted, from := make([]posting, len(b.postings)), 0
	for number, d := range b.documents {
		for _, p := range b.postings[from:d.postings] {
			t := &b.terms[p.number()]
			inverted[t.documents] = postingOf(number, p.count())
			t.documents++
		}
		from = d.postings
	}
	return inverted
}
