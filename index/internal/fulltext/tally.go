package fulltext

import (
	"bytes"
	"math"

	index "github.com/blevesearch/bleve_index_api"
)

// tally counts the terms of one piece. Every word of every text passes through it,
// and a map of strings takes three times as long.
type tally struct {
	// slots has the number of a term, from 1, at or after the place of its hash.
	slots []uint16
	terms []counted
	text  []byte // of the terms, back to back
}

type counted struct {
	hash        uint64
	start       uint32
	size, count uint8
}

// The numbers of a piece's terms must fit a slot.
const _ = uint16(pieceTerms + 2)

func (t *tally) reset() {
	const fewest = 1 << 10
	t.terms, t.text = t.terms[:0], t.text[:0]
	t.resize(fewest)
}

func (t *tally) resize(slots int) {
	if cap(t.slots) < slots {
		t.slots = make([]uint16, slots)
	}
	t.slots = t.slots[:slots]
	clear(t.slots)
	for i, term := range t.terms {
		at := int(term.hash) & (slots - 1)
		for t.slots[at] != 0 {
			at = (at + 1) & (slots - 1)
		}
		t.slots[at] = uint16(i + 1)
	}
}

func (t *tally) add(term []byte, hash uint64) {
	mask := len(t.slots) - 1
	at := int(hash) & mask
	for ; t.slots[at] != 0; at = (at + 1) & mask {
		// No two terms of one length up to 8 bytes share a hash.
		if c := &t.terms[t.slots[at]-1]; c.hash == hash && int(c.size) == len(term) && (len(term) <= 8 || bytes.Equal(t.text[c.start:][:c.size], term)) {
			if c.count < math.MaxUint8 {
				c.count++
			}
			return
		}
	}
	t.terms = append(t.terms, counted{hash: hash, start: uint32(len(t.text)), size: uint8(len(term)), count: 1})
	t.text, t.slots[at] = append(t.text, term...), uint16(len(t.terms))
	if 3*len(t.terms) > len(t.slots) {
		t.resize(4 * len(t.slots))
	}
}

// frequencies are shared by all terms, as Bleve only reads them.
var frequencies = func() (all [math.MaxUint8 + 1]index.TokenFreq) {
	for count := range all {
		all[count].SetFrequency(count)
	}
	return all
}()

func (t *tally) forBleve() index.TokenFrequencies {
	text, terms := string(t.text), make(index.TokenFrequencies, len(t.terms))
	for _, c := range t.terms {
		terms[text[c.start:][:c.size]] = &frequencies[c.count]
	}
	return terms
}
