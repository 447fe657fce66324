package archive

import (
	"archive/zip"
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"math"

	"dowsefs/index/internal/extract/document"
)

// localHeader is what stands before each member of a zip file.
type localHeader struct {
	Signature               uint32
	Version, Flags, Method  uint16
	Time, CRC, Packed, Size uint32
	NameSize, ExtraSize     uint16
}

// salvage reads the members of a zip file that has lost its directory, in one pass.
func salvage(d *document.Document, file *bufio.Reader) {
	for skipTo(file, []byte("PK\x03\x04")) {
		var local localHeader
		if binary.Read(file, binary.LittleEndian, &local) != nil {
			return
		}
		if local.Version&0xff > 63 { // the signature, by chance
			continue
		}
		rest := make([]byte, int(local.NameSize)+int(local.ExtraSize))
		if _, err := io.ReadFull(file, rest); err != nil {
			return
		}
		h := &zip.FileHeader{
			Name: string(rest[:local.NameSize]), Extra: rest[local.NameSize:],
			Flags: local.Flags, Method: local.Method, CRC32: local.CRC,
			UncompressedSize64: uint64(local.Size), CompressedSize64: uint64(local.Packed),
		}
		if zip64 := extraField(h.Extra, 1); local.Packed == math.MaxUint32 && len(zip64) >= 16 {
			h.CompressedSize64 = binary.LittleEndian.Uint64(zip64[8:])
		}
		if h.Flags&sizeFollows != 0 && h.CompressedSize64 == 0 && h.Method == zip.Deflate {
			// Deflate knows its own end, and takes no byte past it from a bufio.Reader.
			h.CompressedSize64 = math.MaxInt64
			if content := member(d, h, file); content != nil {
				content.finish()
			}
			continue
		}
		packed := io.LimitReader(file, int64(h.CompressedSize64))
		member(d, h, packed)
		_, _ = io.Copy(io.Discard, packed) // the file is known to be damaged
	}
}

// skipTo reports whether it found the signature, which is then next to be read.
func skipTo(file *bufio.Reader, signature []byte) bool {
	for {
		window, _ := file.Peek(max(file.Buffered(), len(signature)))
		if len(window) < len(signature) {
			return false
		}
		if at := bytes.Index(window, signature); at >= 0 {
			_, err := file.Discard(at)
			return err == nil
		}
		_, _ = file.Discard(len(window) - len(signature) + 1) // these are buffered
	}
}
