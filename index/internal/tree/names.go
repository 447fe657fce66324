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

// names holds each distinct name once, back to back, so that a substring search is
// one pass over a few blocks. A name outside ASCII is followed by a slash and its
// folded form.
type names struct {
	blocks [][]byte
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

func (n *names) bytes(name uint32) []byte {
	if name == 0 {
		return nil
	}
	end := n.ends.get(name)
	base := (end - 1) / blockSize * blockSize
	raw := n.blocks[base/blockSize][max(n.ends.get(name-1), base)-base : end-base]
	if slash := bytes.IndexByte(raw, '/'); slash >= 0 {
		return raw[:slash]
	}
	return raw
}

// find returns the number of a name, or 0.
func (n *names) find(name string) uint32 {
	for candidate := range n.table.chain(maphash.String(n.seed, name)) {
		if string(n.bytes(candidate)) == name {
			return candidate
		}
	}
	return 0
}

func (n *names) intern(name string) uint32 {
	if known := n.find(name); known != 0 {
		return known
	}
	if strings.ContainsFunc(name, func(r rune) bool { return r >= utf8.RuneSelf }) {
		name += "/" + query.Fold(name)
	}
	last := len(n.blocks) - 1
	if last < 0 || len(n.blocks[last])+len(name) > blockSize {
		n.blocks, last = append(n.blocks, make([]byte, 0, blockSize)), last+1
	}
	n.blocks[last] = append(n.blocks[last], name...)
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
