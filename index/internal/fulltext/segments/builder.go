// Package segments builds the segments of Bleve's index in a sixth of the time that Bleve takes, and merges
// them in little memory. They are ordinary ones of its format zap 17, which Bleve's own code can open and merge.
//
// Bleve keeps a map of terms for each document, and a bitmap for each term. Here all terms of a segment
// are in one table, and the postings are a flat list that one counting sort turns around.
package segments

import (
	"bytes"
	"math"
	"slices"
)

// Field is the one that a segment has beside its ids. Each document stores a value in it, and has terms in it.
const Field = "text"

// A builder has at most mostDocuments, so that each list of postings is one container of a bitmap.
const mostDocuments = math.MaxUint16

// Builder gathers the documents of a segment. Its zero value is empty.
type Builder struct {
	// slots has the upper half of a term's hash, and its number from 1, at or after the place of its hash.
	slots []uint64
	terms []term
	text  []byte // of the terms, back to back
	// postings has a term's number and its count, for each document in turn.
	postings  []posting
	documents []document
	stored    []byte // their values, back to back
}

type term struct {
	// key is its first eight bytes, as a number that sorts as they do.
	key uint64
	// place is its start in the text, and in the low byte its size.
	place     uint32
	documents uint32
}

// posting has a number above a count of one byte: that of a term, or once sorted that of a document.
type posting uint32

func postingOf(number int, count uint8) posting { return posting(number)<<8 | posting(count) }
func (p posting) number() int                   { return int(p >> 8) }
func (p posting) count() uint8                  { return uint8(p) }

type document struct {
	id string
	// Its postings and its value end here.
	postings, stored int
}

// mostText is how many bytes of distinct terms a builder can hold.
const mostText = 1 << 24

// Size returns about how many bytes the builder takes once it builds.
func (b *Builder) Size() int {
	return 8*len(b.postings) + 56*len(b.terms) + 2*len(b.text) + 2*len(b.stored) + 160*len(b.documents)
}

// HasRoom reports whether it can take a document with so many bytes of terms.
func (b *Builder) HasRoom(text int) bool {
	return len(b.documents) < mostDocuments && len(b.text)+text <= mostText
}

// Add gives the current document a term of up to 255 bytes, none of them 0, which it does not have yet.
// Equal terms have equal hashes.
func (b *Builder) Add(text []byte, hash uint64, count uint8) {
	if 2*len(b.terms) >= len(b.slots) {
		b.grow()
	}
	const upper = math.MaxUint32 << 32
	key, mask := keyOf(text), len(b.slots)-1
	at := int(hash>>32) & mask
	for ; b.slots[at] != 0; at = (at + 1) & mask {
		if (b.slots[at]^hash)&upper != 0 {
			continue
		}
		number := int(uint32(b.slots[at])) - 1
		if t := &b.terms[number]; t.key == key && (len(text) < 8 || bytes.Equal(b.textOf(t), text)) {
			t.documents++
			b.postings = append(b.postings, postingOf(number, count))
			return
		}
	}
	b.postings = append(b.postings, postingOf(len(b.terms), count))
	b.terms = append(b.terms, term{key, uint32(len(b.text))<<8 | uint32(len(text)), 1})
	b.text, b.slots[at] = append(b.text, text...), hash&upper|uint64(len(b.terms))
}

func (b *Builder) textOf(t *term) []byte { return b.text[t.place>>8:][:uint8(t.place)] }

func (b *Builder) grow() {
	const fewest = 1 << 10
	old := b.slots
	b.slots = make([]uint64, max(2*len(old), fewest))
	mask := len(b.slots) - 1
	for _, slot := range old {
		if slot == 0 {
			continue
		}
		at := int(slot>>32) & mask
		for b.slots[at] != 0 {
			at = (at + 1) & mask
		}
		b.slots[at] = slot
	}
}

// EndDocument gives the current document its id, which no other in the builder has, and its value.
func (b *Builder) EndDocument(id string, value []byte) {
	b.stored = append(b.stored, value...)
	b.documents = append(b.documents, document{id, len(b.postings), len(b.stored)})
}

// IDs returns those of its documents.
func (b *Builder) IDs() []string {
	ids := make([]string, len(b.documents))
	for i, d := range b.documents {
		ids[i] = d.id
	}
	return ids
}

// Reset empties it, and keeps its memory for the next segment.
func (b *Builder) Reset() {
	clear(b.slots)
	*b = Builder{b.slots, b.terms[:0], b.text[:0], b.postings[:0], slices.Delete(b.documents, 0, len(b.documents)), b.stored[:0]}
}
