package fulltext

import (
	"encoding/binary"
	"math/bits"
)

// A piece stores a Bloom filter of the pairs of words that follow one another in it. It
// takes far less room than positions, and spares a phrase most of the texts that
// only have its words. It is a power of two of little-endian 64-bit words, and a pair
// sets three bits in one of them. The hashes here are part of the format.

func mix(x uint64) uint64 {
	x *= 0x9e3779b97f4a7c15
	x ^= x >> 32
	x *= 0xd6e8feb86659fd93
	return x ^ x>>32
}

// hashOf loses nothing of a term's last 8 bytes, since mix can be undone.
func hashOf(term []byte) uint64 {
	hash := uint64(len(term)) << 56
	for ; len(term) > 8; term = term[8:] {
		hash = mix(hash ^ binary.LittleEndian.Uint64(term))
	}
	var last uint64
	if cap(term) >= 8 {
		last = binary.LittleEndian.Uint64(term[:8]) & (1<<(8*len(term)) - 1)
	} else {
		for i, b := range term {
			last |= uint64(b) << (8 * i)
		}
	}
	return mix(hash ^ last)
}

// pair is the place of two terms in a filter.
type pair uint64

func pairOf(first, second uint64) pair {
	return pair(bits.RotateLeft64(first, 23) ^ second)
}

func (p pair) bits() uint64 { return 1<<(p>>58) | 1<<(p>>52&63) | 1<<(p>>46&63) }

func (p pair) mayBeIn(filter []byte) bool {
	words := uint64(len(filter) / 8)
	return words == 0 || binary.LittleEndian.Uint64(filter[uint64(p)&(words-1)*8:])&p.bits() == p.bits()
}

// neighbour is a term as one of a pair.
type neighbour struct {
	// hash is 0 for a number. Tables of those would fill the filter, and a phrase with
	// one has few texts to check anyway.
	hash uint64
	// common is the number of a common word, or 0.
	common uint8
}

func neighbourOf(term []byte, hash uint64) neighbour {
	if term[0] <= '9' {
		return neighbour{}
	}
	return neighbour{hash, commonOf(term, hash)}
}

// filter is that of a piece which is being read.
type filter struct {
	words  []uint64
	packed []byte
}

// reset leaves a bit for each byte of the text, which is more than enough.
func (f *filter) reset(textSize int64) {
	const mostWords = 1 << 16
	words := 1 << bits.Len64(uint64(min(textSize/64, mostWords-1)))
	f.words = append(f.words[:0], make([]uint64, words)...)
}

func (f *filter) set(one pair) { f.words[int(one)&(len(f.words)-1)] |= one.bits() }

// stored halves the filter for as long as that leaves it about half empty.
func (f *filter) stored() []byte {
	const fullest = 36 // bits of 64
	filter := f.words
	for half := len(filter) / 2; half > 0; half /= 2 {
		ones := 0
		for i, word := range filter[:half] {
			ones += bits.OnesCount64(word | filter[half+i])
		}
		if ones > fullest*half {
			break
		}
		for i, word := range filter[half:] {
			filter[i] |= word
		}
		filter = filter[:half]
	}
	f.packed, _ = binary.Append(f.packed[:0], binary.LittleEndian, filter) // fails only on other types
	return f.packed
}
