// Package outline is what a text alone does not tell: which part each stretch of it belongs to, the
// fields of each part, and the places of the text.
//
// An outline is a run of marks, each at an offset in the text. A mark is stored as its kind, the
// distance from the mark before, the count of its numbers, those numbers and a string behind its
// length, all in varints. Parsers write outlines, so a reader trusts none, and stops at the first fault.
package outline

import (
	"encoding/binary"
	"iter"
	"slices"
	"time"

	"dowsefs/query"
)

// MaxSize bounds an outline, which a search holds in memory. The limits of extraction keep it smaller.
const MaxSize = 96 << 20

// Kind says what a mark is. The numbers are stored in every index.
type Kind uint8

// The kinds, with what their numbers and their string hold.
const (
	// Member opens a part: its keys below the part around it, and its path there.
	Member Kind = iota + 1
	// Message is Member for a part that is named by its subject. The string is its folder.
	Message
	// End closes a part: its size and CRC-32, and its MIME type. Without numbers, it was cut short.
	End
	// Collection says that the open part, or else the file, is nothing but its members.
	Collection
	// Mention starts text that belongs to no part: its length.
	Mention
	// Field has a query.Property, and its value.
	Field
	// Written has the seconds since 1970.
	Written
	// Page, Slide and Line have their number, and Sheet its name. They hold until the next of them,
	// or Unplaced, in the same part.
	Page
	Slide
	Line
	Sheet
	Unplaced
	// Scan is a [ScannedPage]: its numbers, and the digest of its original.
	Scan
	// Lacking has a [Lack].
	Lacking
)

// Mark is one step of an outline.
type Mark struct {
	Kind    Kind
	At      int64
	Numbers []uint64
	Text    []byte
}

// number returns 0 for one that is missing.
func (m Mark) number(i int) uint64 {
	if i >= len(m.Numbers) {
		return 0
	}
	return m.Numbers[i]
}

// Property is that of a Field.
func (m Mark) Property() query.Property {
	return query.Property(min(m.number(0), uint64(query.Author)))
}

// Date is that of a Written.
func (m Mark) Date() time.Time { return time.Unix(int64(m.number(0)), 0) }

// Append adds a mark that lies so many bytes of text after the one before.
func Append(outline []byte, distance int64, kind Kind, text string, numbers ...uint64) []byte {
	outline = binary.AppendUvarint(append(outline, byte(kind)), uint64(distance))
	outline = binary.AppendUvarint(outline, uint64(len(numbers)))
	for _, n := range numbers {
		outline = binary.AppendUvarint(outline, n)
	}
	return append(binary.AppendUvarint(outline, uint64(len(text))), text...)
}

// Marks yields those of an outline. The numbers of each are valid until the next.
func Marks(outline []byte) iter.Seq[Mark] {
	return func(yield func(Mark) bool) {
		d := decoder{rest: outline}
		for d.next() {
			if !yield(d.mark) {
				return
			}
		}
	}
}

// Has reports whether an outline has a mark of one of some kinds.
func Has(outline []byte, kinds ...Kind) bool {
	for m := range Marks(outline) {
		if slices.Contains(kinds, m.Kind) {
			return true
		}
	}
	return false
}

type decoder struct {
	rest    []byte
	mark    Mark
	isFault bool
}

// next reports whether there was another mark.
func (d *decoder) next() bool {
	const longestText = 1 << 40
	if len(d.rest) == 0 {
		return false
	}
	m := &d.mark
	m.Kind, d.rest = Kind(d.rest[0]), d.rest[1:]
	m.At += int64(min(d.number(), longestText))
	m.Numbers = m.Numbers[:0]
	for range d.count() {
		m.Numbers = append(m.Numbers, d.number())
	}
	size := d.count()
	m.Text, d.rest = d.rest[:size], d.rest[size:]
	return !d.isFault && m.At < longestText
}

func (d *decoder) number() uint64 {
	n, size := binary.Uvarint(d.rest)
	if size <= 0 {
		d.rest, d.isFault = nil, true
		return 0
	}
	d.rest = d.rest[size:]
	return n
}

// count reads the number of things that follow, which take a byte each at least.
func (d *decoder) count() int {
	n := d.number()
	if n > uint64(len(d.rest)) {
		d.rest, d.isFault = nil, true
		return 0
	}
	return int(n)
}
