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
	Signature               signature
	Version, Flags, Method  uint16
	Time, CRC, Packed, Size uint32
	NameSize, ExtraSize     uint16
}

const localSize = 30

// salvage reads the members from an offset on without the directory, in one pass.
func (z *zipFile) salvage(from int64) {
	rest := &counted{Reader: io.NewSectionReader(z.file, from, max(z.file.Size()-from, 0)), offset: from}
	file := bufio.NewReader(rest)
	for skipTo(file, []byte(localSignature)) {
		key := uint64(z.size+rest.offset) - uint64(file.Buffered()) + 1
		var local localHeader
		if binary.Read(file, binary.LittleEndian, &local) != nil {
			return
		}
		if local.Version&0xff > 63 { // the signature, by chance
			continue
		}
		fields := make([]byte, int(local.NameSize)+int(local.ExtraSize))
		if _, err := io.ReadFull(file, fields); err != nil {
			return
		}
		h := &zip.FileHeader{
			Name: string(fields[:local.NameSize]), Extra: fields[local.NameSize:], Flags: local.Flags, Method: local.Method,
			UncompressedSize64: uint64(local.Size), CompressedSize64: uint64(local.Packed),
		}
		readZip64(h.Extra, &h.UncompressedSize64, &h.CompressedSize64)
		z.salvaged(document.Member{Key: key}, h, file)
	}
}

// salvaged declares and checks nothing, as the file is known to be damaged.
func (z *zipFile) salvaged(m document.Member, h *zip.FileHeader, file *bufio.Reader) {
	switch {
	case h.Flags&sizeFollows == 0 || h.CompressedSize64 > 0:
		packed := io.LimitReader(file, int64(h.CompressedSize64))
		z.member(m, h, packed)
		_, _ = io.Copy(io.Discard, packed) // the next read meets the error again
	case h.Method == zip.Deflate:
		// Deflate knows its own end, and takes no byte past it from a bufio.Reader.
		h.CompressedSize64 = math.MaxInt64
		z.member(m, h, file)
	default:
		z.untilDescriptor(m, h, file)
	}
}

// untilDescriptor reads a member whose end shows only by the record that follows it.
func (z *zipFile) untilDescriptor(m document.Member, h *zip.FileHeader, file *bufio.Reader) {
	h.CompressedSize64, h.UncompressedSize64 = math.MaxInt64, math.MaxInt64
	packed := &described{file: file}
	z.member(m, h, packed)
	_, _ = io.Copy(io.Discard, packed) // the next read meets the error again
}

// described ends at a data descriptor that states the number of bytes before it.
type described struct {
	file *bufio.Reader
	size uint32
}

func (d *described) Read(p []byte) (int, error) {
	const sizeAt, descriptorSize = 8, 12
	window, _ := d.file.Peek(max(d.file.Buffered(), descriptorSize)) // the read meets the error again
	isDescriptor := len(window) >= descriptorSize && bytes.HasPrefix(window, []byte(descriptorSignature))
	if isDescriptor && binary.LittleEndian.Uint32(window[sizeAt:]) == d.size {
		return 0, io.EOF
	}
	// Stop before whatever may start the next one.
	plain := len(window)
	if next := bytes.IndexByte(window[min(1, plain):], descriptorSignature[0]); next >= 0 {
		plain = 1 + next
	}
	n, err := d.file.Read(p[:min(len(p), max(plain, 1))])
	d.size += uint32(n)
	return n, err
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
