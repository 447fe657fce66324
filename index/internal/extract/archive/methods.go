package archive

import (
	"archive/zip"
	"bufio"
	"bytes"
	"compress/bzip2"
	"encoding/binary"
	"io"
	"math"

	"github.com/klauspost/compress/flate"
	"github.com/ulikunitz/xz/lzma"
)

// The methods of compression in a zip file that archive/zip has no names for.
const (
	methodBzip2 = 12
	methodLZMA  = 14
	methodZstd  = 93
	methodXZ    = 95
)

func unpackMember(h *zip.FileHeader, packed io.Reader) (io.Reader, error) {
	switch h.Method {
	case zip.Store:
		return packed, nil
	case zip.Deflate:
		return flate.NewReader(packed), nil
	case methodBzip2:
		return bzip2.NewReader(packed), nil
	case methodLZMA:
		return newLZMA(h, packed)
	case methodZstd:
		return newZstd(packed)
	case methodXZ:
		return newXZ(packed)
	}
	return nil, Unsupported
}

// newLZMA gives a member the header of an .lzma file: five bytes of properties,
// which here follow a version and their count, and the size unless a mark ends the data.
func newLZMA(h *zip.FileHeader, packed io.Reader) (io.Reader, error) {
	const endMark = 1 << 1
	header := make([]byte, 4+5)
	if _, err := io.ReadFull(packed, header); err != nil {
		return nil, err
	}
	size := h.UncompressedSize64
	// The window is allocated at once, and need not be larger than the member.
	binary.LittleEndian.PutUint32(header[5:], uint32(min(uint64(binary.LittleEndian.Uint32(header[5:])), max(size, lzma.MinDictCap))))
	if h.Flags&endMark != 0 {
		size = math.MaxUint64
	}
	header = binary.LittleEndian.AppendUint64(header[4:], size)
	return lzma.ReaderConfig{DictCap: maxWindow}.NewReader(bufio.NewReader(io.MultiReader(bytes.NewReader(header), packed)))
}
