package tree

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bits-and-blooms/bitset"

	"dowsefs/query"
)

// names holds each distinct name once, back to back, so that a substring search
// is one pass over one slice. A name outside ASCII is followed by a slash and its
// folded form.
type names struct {
	arena []byte
	ends  []uint32 // name n is arena[ends[n-1]:ends[n]]
	seed  maphash.Seed
	table table
}

func newNames() *names {
	n := &names{ends: []uint32{0}, seed: maphash.MakeSeed()}
	n.table = newTable(func(name uint32) uint64 { return maphash.Bytes(n.seed, n.bytes(name)) })
	return n
}

func (n *names) bytes(name uint32) []byte {
	raw, _, _ := bytes.Cut(n.arena[n.ends[name-1]:n.ends[name]], []byte{'/'})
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
	n.arena = append(n.arena, name...)
	if strings.ContainsFunc(name, func(r rune) bool { return r >= utf8.RuneSelf }) {
		n.arena = append(append(n.arena, '/'), query.Fold(name)...)
	}
	number := uint32(len(n.ends))
	n.ends = append(n.ends, uint32(len(n.arena)))
	n.table.add(number)
	return number
}

// mayContain returns at least the names whose folded form contains hint.
func (n *names) mayContain(hint string) *bitset.BitSet {
	const block = 32 << 10
	found := bitset.New(uint(len(n.ends)))
	needle := blur(nil, []byte(hint))
	var haystack []byte
	name := 0
	for base := 0; base < len(n.arena); base += block {
		haystack = blur(haystack, n.arena[base:min(base+block+len(needle)-1, len(n.arena))])
		for at := 0; ; at++ {
			i := bytes.Index(haystack[at:], needle)
			if i < 0 {
				break
			}
			at += i
			skipped, _ := slices.BinarySearch(n.ends[name:], uint32(base+at+1))
			name += skipped
			found.Set(uint(name))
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
