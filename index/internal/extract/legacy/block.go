package legacy

import (
	"bytes"
	"encoding/binary"
	"math"
	"unicode/utf16"
)

// block is little-endian data that may be read at any offset that a file claims.
// What lies outside it is empty, or zero.
type block []byte

// holds reports whether a range lies wholly inside the block.
func (b block) holds(at, size int) bool { return at >= 0 && size >= 0 && size <= len(b)-at }

func (b block) from(at int) block {
	if !b.holds(at, 0) {
		return nil
	}
	return b[at:]
}

func (b block) cut(at, size int) block {
	b = b.from(at)
	size = max(0, min(size, len(b)))
	return b[:size:size]
}

func (b block) u8(at int) int {
	if !b.holds(at, 1) {
		return 0
	}
	return int(b[at])
}

func (b block) u16(at int) int {
	if !b.holds(at, 2) {
		return 0
	}
	return int(binary.LittleEndian.Uint16(b[at:]))
}

func (b block) u32(at int) int {
	if !b.holds(at, 4) {
		return 0
	}
	return int(binary.LittleEndian.Uint32(b[at:]))
}

func (b block) float(at int) float64 {
	return math.Float64frombits(uint64(b.u32(at+4))<<32 | uint64(b.u32(at)))
}

// terminated splits the block at its first zero byte.
func (b block) terminated() (text, rest block) {
	text, rest, _ = bytes.Cut(b, []byte{0})
	return text, rest
}

// counted splits the block after a string of UTF-16 that starts with its length.
func (b block) counted() (text, rest block) {
	return b.cut(2, 2*b.u16(0)), b.from(2 + 2*b.u16(0))
}

// appendUnits adds the block to UTF-16 text. If its width is 1, it is UTF-16 whose
// high bytes, all zero, were left out.
func (b block) appendUnits(units []uint16, width int) []uint16 {
	for i := 0; i+width <= len(b); i += width {
		if width == 1 {
			units = append(units, uint16(b[i]))
		} else {
			units = append(units, binary.LittleEndian.Uint16(b[i:]))
		}
	}
	return units
}

func (b block) unicode(width int) string {
	return string(utf16.Decode(b.appendUnits(make([]uint16, 0, len(b)/width), width)))
}
