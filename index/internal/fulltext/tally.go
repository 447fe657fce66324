package fulltext

import (
	"bytes"
	"math"
	"math/bits"
)

// tally counts the terms of one piece. Every word of every text passes through it,
// and a map of strings takes three times as long.
type tally struct {
	// slots has the number of a term, from 1, at or after the place of its hash.
	slots []uint32
	terms []counted
	text  []byte // of the terms, back to back
}

type counted struct {
	hash uint64
	neighbour
	start, mentions uint32
	size            uint8
}

func (c *counted) count() uint8 { return uint8(min(c.mentions, math.MaxUint8)) }

func (t *tally) textOf(c *counted) []byte { return t.text[c.start:][:c.size] }

// reset makes room for the terms that a text of some size is likely to have.
func (t *tally) reset(textSize int64) {
	const fewest, most = 1 << 7, 1 << 14
	t.terms, t.text = t.terms[:0], t.text[:0]
	t.resize(1 << bits.Len64(uint64(min(max(textSize/8, fewest), most)-1)))
}

func (t *tally) resize(slots int) {
	if cap(t.slots) < slots {
		t.slots = make([]uint32, slots)
	}
	t.slots = t.slots[:slots]
	clear(t.slots)
	for i := range t.terms {
		at := int(t.terms[i].hash) & (slots - 1)
		for t.slots[at] != 0 {
			at = (at + 1) & (slots - 1)
		}
		t.slots[at] = uint32(i + 1)
	}
}

// add counts a term, and returns it as one of a pair.
func (t *tally) add(term []byte) neighbour {
	hash, mask := hashOf(term), len(t.slots)-1
	at := int(hash) & mask
	for ; t.slots[at] != 0; at = (at + 1) & mask {
		// No two terms of one length up to 8 bytes share a hash.
		c := &t.terms[t.slots[at]-1]
		if c.hash == hash && int(c.size) == len(term) && (len(term) <= 8 || bytes.Equal(t.textOf(c), term)) {
			c.mentions++
			return c.neighbour
		}
	}
	word := neighbourOf(term, hash)
	t.terms = append(t.terms, counted{hash, word, uint32(len(t.text)), 1, uint8(len(term))})
	t.text, t.slots[at] = append(t.text, term...), uint32(len(t.terms))
	if 4*len(t.terms) > len(t.slots) {
		t.resize(4 * len(t.slots))
	}
	return word
}

// addNew is for a term that is not there, and will not come again.
func (t *tally) addNew(term []byte, count uint8) {
	t.terms = append(t.terms, counted{hash: hashOf(term), start: uint32(len(t.text)), mentions: uint32(count), size: uint8(len(term))})
	t.text = append(t.text, term...)
}
