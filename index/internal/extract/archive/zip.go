package archive

import (
	"archive/zip"
	"bufio"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"strings"

	"golang.org/x/text/encoding/charmap"

	"dowsefs/index/internal/extract/document"
)

// The flags of a member.
const (
	encrypted   = 1 << 0
	sizeFollows = 1 << 3
)

// Zip reads a zip file by its directory, or without it if that is lost.
func Zip(d *document.Document) error {
	d.Collects()
	file, err := d.Whole()
	if err != nil {
		return err
	}
	archive, err := zip.NewReader(file, file.Size())
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		d.Report(err)
		salvage(d, bufio.NewReader(io.NewSectionReader(file, 0, file.Size())))
		return nil
	}
	d.Line(decodeName(d, archive.Comment, charmap.CodePage437))
	// Members that share their bytes are a bomb, even if they unpack to nothing.
	room := uint64(file.Size())
	for _, f := range archive.File {
		packed, err := f.OpenRaw()
		switch {
		case f.CompressedSize64 > room || err != nil:
			d.Report(document.Damaged)
			d.Line(memberName(d, &f.FileHeader))
		default:
			room -= f.CompressedSize64
			if content := member(d, &f.FileHeader, packed); content != nil {
				content.finish()
			}
		}
	}
	return nil
}

// member reads the name and the text of a member. It returns what is left of its
// content, or nil if that was not opened.
func member(d *document.Document, h *zip.FileHeader, packed io.Reader) *watched {
	name := memberName(d, h)
	if isAppleDouble(name) {
		return nil
	}
	switch {
	case strings.HasSuffix(name, "/") || h.CompressedSize64 == 0:
		d.Mention(name)
	case h.Flags&encrypted != 0:
		d.Mention(name)
		d.Report(document.Encrypted)
	default:
		r, err := unpackMember(h, packed)
		if err != nil {
			d.Mention(name)
			d.Report(err)
			return nil
		}
		content := &watched{Reader: &checked{Reader: d.Unpacking(r), want: h.CRC32}, d: d}
		d.Member(document.Member{Name: name}, content)
		return content
	}
	return nil
}

// checked fails at the end of a content whose checksum is wrong.
type checked struct {
	io.Reader
	sum, want uint32
}

func (c *checked) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	// A local header may leave the checksum for later.
	if c.sum = crc32.Update(c.sum, crc32.IEEETable, p[:n]); errors.Is(err, io.EOF) && c.sum != c.want && c.want != 0 {
		err = zip.ErrChecksum
	}
	return n, err
}

func memberName(d *document.Document, h *zip.FileHeader) string {
	// Info-ZIP's Unicode path holds while the plain name is the one it was made for.
	if field := extraField(h.Extra, 0x7075); len(field) > 5 && binary.LittleEndian.Uint32(field[1:]) == crc32.ChecksumIEEE([]byte(h.Name)) {
		return string(field[5:])
	}
	return decodeName(d, h.Name, charmap.CodePage437)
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
