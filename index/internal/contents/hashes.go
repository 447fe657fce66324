package contents

import "encoding/binary"

// hashFilter is a Bloom filter of the hashes of all records, and of some that are gone. Nearly every
// file of a first index is new, and to find that out from the catalog takes as long as to read it.
// It grows by layers, each twice the size of the one before.
type hashFilter struct {
	layers [][]uint64
	// inLast counts the hashes in the last layer.
	inLast int
}

func placeOf(hash *[32]byte, layer []uint64) (word *uint64, bits uint64) {
	bits = 1<<(hash[8]%64) | 1<<(hash[9]%64) | 1<<(hash[10]%64) | 1<<(hash[11]%64)
	return &layer[binary.LittleEndian.Uint64(hash[:])%uint64(len(layer))], bits
}

func (f *hashFilter) add(hash *[32]byte) {
	const firstWords, perWord = 1 << 10, 4
	if len(f.layers) == 0 || f.inLast >= perWord*len(f.layers[len(f.layers)-1]) {
		f.layers, f.inLast = append(f.layers, make([]uint64, firstWords<<len(f.layers))), 0
	}
	word, bits := placeOf(hash, f.layers[len(f.layers)-1])
	*word |= bits
	f.inLast++
}

func (f *hashFilter) mayHave(hash *[32]byte) bool {
	for _, layer := range f.layers {
		if word, bits := placeOf(hash, layer); *word&bits == bits {
			return true
		}
	}
	return false
}
