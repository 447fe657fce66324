package query

import (
	"encoding/binary"
	"math/bits"
)

// asciiWords does the work of Feed from an edge of a word, for as long as the text is
// ASCII, and returns the edge at which it stopped. It finds the edges in 64 bytes at
// once: a test of each byte is a branch that the processor guesses wrong at every word.
func (t *Tokenizer) asciiWords(at int, emit func([]byte, Role)) int {
	const ones, gather = 0x0101010101010101, 0x0102040810204080
	w := &t.window
	for !t.inWord && at+64 <= len(w.class) {
		var letters, capitals, smalls uint64
		for i := 0; i < 64; i += 8 {
			k := binary.LittleEndian.Uint64(w.class[at+i:])
			if k&^(ones*uint64(joining)) != 0 {
				return at
			}
			letters |= (k | k>>1 | k>>2) & ones * gather >> 56 << i
			capitals |= k >> 1 & ones * gather >> 56 << i
			smalls |= k & ones * gather >> 56 << i
		}
		parts := capitals & (letters << 1) & (^(capitals << 1) | smalls>>1)
		starts, ends := letters&^(letters<<1), ^letters&(letters<<1)
		for ; ends != 0; starts, ends = starts&(starts-1), ends&(ends-1) {
			start, end := bits.TrailingZeros64(starts), bits.TrailingZeros64(ends)
			emit(w.text[at+start:at+end], Word)
			if edges := parts & (1<<end - 1<<start); edges != 0 {
				role := FirstPart
				for edges |= 1 << end; edges != 0; edges &= edges - 1 {
					end = bits.TrailingZeros64(edges)
					emit(w.text[at+start:at+end], role)
					start, role = end, LaterPart
				}
			}
		}
		// A word that runs past the 64 bytes starts the next round, unless it fills them.
		step := bits.TrailingZeros64(starts)
		if at += step; step == 0 {
			break
		}
	}
	return at
}
