package archive

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"io"
	"math"

	"dowsefs/index/internal/extract/document"
)

// The signatures of the records in a zip file, by section 4.3 of PKWARE's APPNOTE.
const (
	localSignature   = "PK\x03\x04"
	centralSignature = "PK\x01\x02"
	endSignature     = "PK\x05\x06"
	end64Signature   = "PK\x06\x06"
	locatorSignature = "PK\x06\x07"
	// descriptorSignature also starts the first piece of a split archive.
	descriptorSignature = "PK\x07\x08"
)

type signature [4]byte

func (s signature) is(text string) bool { return string(s[:]) == text }

func signatureAt(file io.ReaderAt, offset int64) (s signature) {
	_, _ = file.ReadAt(s[:], offset) // a short read leaves no signature
	return s
}

func readAt(file io.ReaderAt, offset int64, record any) error {
	return binary.Read(io.NewSectionReader(file, offset, int64(binary.Size(record))), binary.LittleEndian, record)
}

// directory is where a zip file lists its members. It is read a record at a time, and from any
// record on. archive/zip would hold it all, and read it all again to open one member.
type directory struct {
	start, size int64
	// shift is what to add to a member's offset, for bytes that were put before the archive or are lost.
	shift int64
	// disk is this file's number among the pieces of a split archive, from 0.
	disk    uint32
	comment string
}

type endRecord struct {
	Signature                              signature
	Disk, DirectoryDisk, OnThisDisk, Total uint16
	Size, Offset                           uint32
	CommentSize                            uint16
}

type end64Record struct {
	Signature                       signature
	RecordSize                      uint64
	Creator, Version                uint16
	Disk, DirectoryDisk             uint32
	OnThisDisk, Total, Size, Offset int64
}

// findDirectory reports whether the file has one.
func findDirectory(file *io.SectionReader) (directory, bool) {
	const endSize, longestComment = 22, math.MaxUint16
	tail := make([]byte, min(file.Size(), endSize+longestComment))
	tailAt := file.Size() - int64(len(tail))
	n, _ := file.ReadAt(tail, tailAt) // a short read shows as damage
	at := bytes.LastIndex(tail[:n], []byte(endSignature))
	var end endRecord
	if at < 0 || readAt(bytes.NewReader(tail), int64(at), &end) != nil {
		return directory{}, false
	}
	comment := tail[at+endSize:]
	comment = comment[:min(len(comment), int(end.CommentSize))]
	wide, endAt := widen(file, end, tailAt+int64(at))
	dir := directory{start: endAt - wide.Size, size: wide.Size, disk: wide.Disk, comment: string(comment)}
	if signatureAt(file, wide.Offset).is(centralSignature) {
		dir.start = wide.Offset
	}
	dir.shift = dir.start - wide.Offset
	// So ends a file that was cut short just after a zip that is stored in it.
	isOfAMember := dir.shift > 0 && signatureAt(file, 0).is(localSignature)
	return dir, 0 <= dir.size && dir.size <= file.Size() && dir.start >= 0 && !isOfAMember
}

// widen returns the Zip64 record that stands before an end record, or else the same in that form, with its offset.
func widen(file io.ReaderAt, end endRecord, endAt int64) (wide end64Record, at int64) {
	const locatorSize, end64Size = 20, 56
	at = endAt - locatorSize - end64Size
	err := readAt(file, at, &wide)
	if err == nil && wide.Signature.is(end64Signature) && signatureAt(file, endAt-locatorSize).is(locatorSignature) {
		return wide, at
	}
	return end64Record{Disk: uint32(end.Disk), Size: int64(end.Size), Offset: int64(end.Offset)}, endAt
}

type centralRecord struct {
	Signature                              signature
	Creator, Version, Flags, Method        uint16
	Time, CRC, Packed, Size                uint32
	NameSize, ExtraSize, CommentSize, Disk uint16
	Internal                               uint16
	External, Offset                       uint32
}

// entry is what a directory says of a member.
type entry struct {
	zip.FileHeader
	// offset is that of its local header, on its disk.
	offset uint64
	disk   uint32
}

// readEntry also returns the size of the record.
func readEntry(records io.Reader) (e entry, size int64, err error) {
	const fixedSize = 46
	var c centralRecord
	if err := binary.Read(records, binary.LittleEndian, &c); err != nil {
		return e, 0, err
	}
	if !c.Signature.is(centralSignature) {
		return e, 0, document.Damaged
	}
	rest := make([]byte, int(c.NameSize)+int(c.ExtraSize)+int(c.CommentSize))
	if _, err := io.ReadFull(records, rest); err != nil {
		return e, 0, err
	}
	e = entry{offset: uint64(c.Offset), disk: uint32(c.Disk), FileHeader: zip.FileHeader{
		Name: string(rest[:c.NameSize]), Extra: rest[c.NameSize:][:c.ExtraSize],
		CreatorVersion: c.Creator, ExternalAttrs: c.External, Flags: c.Flags, Method: c.Method, CRC32: c.CRC,
		UncompressedSize64: uint64(c.Size), CompressedSize64: uint64(c.Packed),
	}}
	readZip64(e.Extra, &e.UncompressedSize64, &e.CompressedSize64, &e.offset)
	return e, fixedSize + int64(len(rest)), nil
}

// readZip64 replaces those numbers that did not fit into 32 bits.
func readZip64(extra []byte, numbers ...*uint64) {
	field := extraField(extra, 1)
	for _, number := range numbers {
		if *number == math.MaxUint32 && len(field) >= 8 {
			*number, field = binary.LittleEndian.Uint64(field), field[8:]
		}
	}
}

func extraField(extra []byte, id uint16) []byte {
	for len(extra) >= 4 {
		end := min(4+int(binary.LittleEndian.Uint16(extra[2:])), len(extra))
		if binary.LittleEndian.Uint16(extra) == id {
			return extra[4:end]
		}
		extra = extra[end:]
	}
	return nil
}
