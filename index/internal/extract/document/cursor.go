package document

import "encoding/binary"

// Cursor reads little-endian data in order, and gives what is left where that is too short.
type Cursor struct {
	Rest []byte
	// Short is set once more was asked for than was left.
	Short bool
}

// Take returns the next bytes.
func (c *Cursor) Take(size uint32) (taken []byte) {
	n := min(uint64(size), uint64(len(c.Rest)))
	taken, c.Rest, c.Short = c.Rest[:n], c.Rest[n:], c.Short || n < uint64(size)
	return taken
}

// Number returns the next 32 bits.
func (c *Cursor) Number() uint32 {
	var n [4]byte
	copy(n[:], c.Take(4))
	return binary.LittleEndian.Uint32(n[:])
}
