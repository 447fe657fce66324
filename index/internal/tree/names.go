package tree

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/bits-and-blooms/bitset"

	"dowsefs/query"
)

// blockSize is far above the longest name with its folded form.
const blockSize = 32 << 10

const gramSize, gramBits = 4, 1 << 15

func gramAt(text []byte) (word, bit uint64) {
	hash := uint64((binary.LittleEndian.Uint32(text) | 0x20202020) * 0x9e3779b1 >> 17)
	return hash / 64, 1 << (hash % 64)
}

// names holds each distinct name once, back to back, so that a substring search is
// one pass over a few blocks. A name outside ASCII is followed by a slash and its
// folded form.
type names struct {
	blocks [][]byte
	// grams has for each block a bit for every run of gramSize bytes in it, blurred.
	grams []*[gramBits / 64]uint64
	// ends has where each name ends, counting every block as full. A name starts where
	// the one before it ends, or else with its block.
	ends  column
	count uint32
	seed  maphash.Seed
	table table
}

func newNames() *names {
	n := &names{ends: make(column, 1), seed: maphash.MakeSeed()}
	n.table = newTable(func(name uint32) uint64 { return maphash.Bytes(n.seed, n.bytes(name)) })
	return n
}

// stored is a name with its folded form.
func (n *names) stored(name uint32) []byte {
	end := n.ends.get(name)
	base := (end - 1) / blockSize * blockSize
	return n.blocks[base/blockSize][max(n.ends.get(name-1), base)-base : end-base]
}

func (n *names) bytes(name uint32) []byte {
	if name == 0 {
		return nil
	}
	stored := n.stored(name)
	if slash := bytes.IndexByte(stored, '/'); slash >= 0 {
		return stored[:slash]
	}
	return stored
}

func isASCII(name string) bool {
	return !strings.ContainsFunc(name, func(r rune) bool { return r >= utf8.RuneSelf })
}

// find returns the number of a name, or 0.
func (n *names) find(name string) uint32 {
	plain := isASCII(name)
	for candidate := range n.table.chain(maphash.String(n.seed, name)) {
		// Most candidates differ in length, which saves the far reach for their bytes.
		if plain && string(n.stored(candidate)) == name || !plain && string(n.bytes(candidate)) == name {
			return candidate
		}
	}
	return 0
}

func (n *names) intern(name string) uint32 {
	if known := n.find(name); known != 0 {
		return known
	}
	if !isASCII(name) {
		name += "/" + query.Fold(name)
	}
	last := len(n.blocks) - 1
	if last < 0 || len(n.blocks[last])+len(name) > blockSize {
		n.blocks, n.grams, last = append(n.blocks, make([]byte, 0, blockSize)), append(n.grams, new([gramBits / 64]uint64)), last+1
	}
	n.blocks[last] = append(n.blocks[last], name...)
	for rest := n.blocks[last][len(n.blocks[last])-len(name):]; len(rest) >= gramSize; rest = rest[1:] {
		word, bit := gramAt(rest)
		n.grams[last][word] |= bit
	}
	n.count++
	n.ends.set(n.count, uint64(last*blockSize+len(n.blocks[last])))
	n.table.add(n.count)
	return n.count
}

// mayContain returns at least the names whose folded form contains hint.
func (n *names) mayContain(hint string) *bitset.BitSet {
	found := bitset.New(uint(n.count + 1))
	needle := blur(nil, []byte(hint))
	var haystack []byte
	name := uint32(0)
	for b, block := range n.blocks {
		if !n.hasGrams(b, needle) {
			continue
		}
		haystack = blur(haystack, block)
		for at := 0; ; {
			i := bytes.Index(haystack[at:], needle)
			if i < 0 {
				break
			}
			start := uint64(b*blockSize + at + i)
			name += uint32(sort.Search(int(n.count-name), func(k int) bool { return n.ends.get(name+uint32(k)) > start }))
			found.Set(uint(name))
			at = int(n.ends.get(name)) - b*blockSize
		}
	}
	return found
}

func (n *names) hasGrams(block int, text []byte) bool {
	for ; len(text) >= gramSize; text = text[1:] {
		if word, bit := gramAt(text); n.grams[block][word]&bit == 0 {
			return false
		}
	}
	return true
}

// blur copies text with the ASCII case bit set in every byte. That makes some
// other bytes equal too, which does no harm to a filter.
func blur(into, text []byte) []byte {
	into = append(into[:0], text...)
	rest := into
	for ; len(rest) >= 8; rest = rest[8:] {
		binary.LittleEndian.PutUint64(rest, binary.LittleEndian.Uint64(rest)|0x2020202020202020)
	}
	for i := range rest {
		rest[i] |= 0x20
	}
	return into
}
