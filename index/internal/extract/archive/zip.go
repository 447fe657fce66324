package archive

import (
	"archive/zip"
	"bufio"
	"encoding/binary"
	"hash/crc32"
	"io"
	"io/fs"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"dowsefs/index/internal/extract/document"
)

// The flags of a member.
const (
	encrypted   = 1 << 0
	sizeFollows = 1 << 3
)

// zipFile is one that is being read. A member's key is one more than the offset of its record in the
// directory. The keys of salvaged members go on from there, by their offsets in the file.
type zipFile struct {
	d    *document.Document
	file *io.SectionReader
	directory
	names names
	// room is what members may still take of the file. Those that share their bytes are a bomb, even
	// if they unpack to nothing.
	room uint64
	// reached is where the furthest member so far ends.
	reached int64
}

// Zip reads a zip file by its directory, and without it where that is lost.
func Zip(d *document.Document) error {
	d.Collects()
	file, err := d.Whole()
	if err != nil {
		return err
	}
	z := zipFile{d: d, file: file, room: uint64(file.Size()), names: names{given: d.Encoding, standard: charmap.CodePage437}}
	dir, hasDirectory := findDirectory(file)
	if dir.disk > 0 || !hasDirectory && signatureAt(file, 0).is(descriptorSignature) {
		d.Report(Split)
	}
	if hasDirectory {
		z.directory = dir
	}
	// A comment is often a drawing in the letters of DOS, which is no reason for a problem.
	comments := z.names
	d.Mention(comments.decode(z.comment))
	start := int64(min(max(d.Start(), 1)-1, uint64(z.size+file.Size())))
	isListed := hasDirectory && (start < z.size || start == 0) && z.list(start) == nil
	if !isListed {
		d.Report(document.Damaged)
		z.salvage(max(z.reached, start-z.size))
	}
	return z.names.problem()
}

// list reads the members whose records lie from an offset in the directory on.
func (z *zipFile) list(at int64) error {
	records := bufio.NewReaderSize(io.NewSectionReader(z.file, z.start+at, z.size-at), 32<<10)
	for at < z.size {
		e, size, err := readEntry(records)
		if err != nil {
			return err
		}
		z.listed(&e, uint64(at)+1)
		at += size
	}
	return nil
}

func (z *zipFile) listed(e *entry, key uint64) {
	var local localHeader
	at := int64(e.offset) + z.shift
	err := readAt(z.file, at, &local)
	if err != nil || !local.Signature.is(localSignature) || e.CompressedSize64 > z.room || z.disk > 0 && e.disk != z.disk {
		z.d.Report(document.Damaged)
		z.d.Mention(z.nameOf(&e.FileHeader))
		return
	}
	at += localSize + int64(local.NameSize) + int64(local.ExtraSize)
	z.room -= e.CompressedSize64
	z.reached = max(z.reached, at+int64(e.CompressedSize64))
	m := document.Member{Key: key, Declared: declare(e.UncompressedSize64, e.CRC32)}
	z.member(m, &e.FileHeader, io.NewSectionReader(z.file, at, int64(e.CompressedSize64)))
}

// member gives m its name, and reads it.
func (z *zipFile) member(m document.Member, h *zip.FileHeader, packed io.Reader) {
	m.Name = z.nameOf(h)
	switch {
	case isAppleDouble(m.Name):
		return
	case isFolder(m.Name, h):
		z.d.Mention(m.Name)
		return
	}
	r, err := openMember(h, packed)
	if err != nil {
		z.d.Mention(m.Name)
		z.d.Report(explain(err))
		return
	}
	content := &watched{Reader: checking(z.d.Unpacking(r), m.Declared), d: z.d}
	if h.Mode()&fs.ModeSymlink != 0 {
		mentionLink(z.d, &z.names, m.Name, content)
		return
	}
	z.d.Member(m, content)
	content.finish()
}

func isFolder(name string, h *zip.FileHeader) bool {
	return strings.HasSuffix(name, "/") || h.Mode().IsDir() && h.UncompressedSize64 == 0
}

func openMember(h *zip.FileHeader, packed io.Reader) (io.Reader, error) {
	switch {
	case h.CompressedSize64 == 0:
		return packed, nil
	case h.Flags&encrypted != 0:
		return nil, document.Encrypted
	}
	return unpackMember(h, packed)
}

func (z *zipFile) nameOf(h *zip.FileHeader) string {
	const unicodePath = 0x7075
	name := h.Name
	// Info-ZIP's Unicode path holds while the plain name is the one it was made for.
	field := extraField(h.Extra, unicodePath)
	if len(field) > 5 && binary.LittleEndian.Uint32(field[1:]) == crc32.ChecksumIEEE([]byte(name)) && utf8.Valid(field[5:]) {
		name = string(field[5:])
	}
	return withSlashes(z.names.decode(name))
}
