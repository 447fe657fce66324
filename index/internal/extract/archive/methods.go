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

	"dowsefs/index/internal/extract/document"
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
		return newZipLZMA(h, packed)
	case methodZstd:
		return newZstd(packed)
	case methodXZ:
		return newXZ(packed)
	}
	return nil, Unsupported
}

// newZipLZMA reads a member whose five bytes of properties follow a version and their count.
func newZipLZMA(h *zip.FileHeader, packed io.Reader) (io.Reader, error) {
	const endMark = 1 << 1
	header := make([]byte, 4+5)
	if _, err := io.ReadFull(packed, header); err != nil {
		return nil, err
	}
	return newLZMA(header[4:], h.UncompressedSize64, h.Flags&endMark != 0, packed)
}

// newLZMA gives data the header of an .lzma file: its properties, and its size unless a mark ends it.
func newLZMA(properties []byte, size uint64, hasEndMark bool, packed io.Reader) (io.Reader, error) {
	if len(properties) != 5 {
		return nil, document.Damaged
	}
	window, err := windowFor(uint64(binary.LittleEndian.Uint32(properties[1:])), size)
	if err != nil {
		return nil, err
	}
	if hasEndMark {
		size = math.MaxUint64
	}
	header := binary.LittleEndian.AppendUint32([]byte{properties[0]}, uint32(window))
	header = binary.LittleEndian.AppendUint64(header, size)
	return lzma.ReaderConfig{DictCap: window}.NewReader(bufio.NewReader(io.MultiReader(bytes.NewReader(header), packed)))
}

// windowFor bounds an LZMA window, which is allocated at once, and need not be larger than the data.
func windowFor(stated, size uint64) (int, error) {
	window := max(min(stated, size), lzma.MinDictCap)
	if window > document.MaxMember {
		return 0, document.LargeMember
	}
	return int(window), nil
}
