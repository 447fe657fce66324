package media

import (
	"bytes"
	"encoding/binary"
	"io"
	"slices"

	"golang.org/x/text/encoding/japanese"

	"dowsefs/index/internal/extract/document"
)

// exifTexts are the tags that hold plain text.
var exifTexts = []uint16{
	0x010d, 0x010e, 0x011d, 0xa436, // the document's name, description, page name, title
	0x013b, 0x8298, 0xa430, 0xa437, // artist, copyright, the camera's owner, photographer
	0x010f, 0x0110, 0xa433, 0xa434, // make and model, of the camera and of the lens
	0x9003, // the date taken
}

// The tags that need more than that.
const (
	tagPlace     = 0x001c
	tagXMP       = 0x02bc
	tagIPTC      = 0x83bb
	tagPhotoshop = 0x8649
	tagExif      = 0x8769
	tagGPS       = 0x8825
	tagComment   = 0x9286
	tagXPTitle   = 0x9c9b
	tagXPSubject = 0x9c9f
)

// tiffFile is a TIFF structure, which EXIF is too.
type tiffFile struct {
	*tags
	file  *io.SectionReader
	order binary.ByteOrder
	// word is the size of an offset, which BigTIFF doubles.
	word int64
}

func (t *tags) tiff(file *io.SectionReader) {
	f, first := t.openTIFF(file)
	f.directory(first, true)
}

// openTIFF also returns the offset of the first directory, or 0.
func (t *tags) openTIFF(file *io.SectionReader) (_ tiffFile, first int64) {
	header := t.at(file, 0, 8)
	if len(header) < 8 || string(header[:2]) != "II" && string(header[:2]) != "MM" {
		t.Report(document.Damaged)
		return tiffFile{}, 0
	}
	f := tiffFile{t, file, binary.LittleEndian, 4}
	if header[0] == 'M' {
		f.order = binary.BigEndian
	}
	if f.order.Uint16(header[2:]) == 43 {
		f.word = 8
	}
	return f, f.number(t.at(file, f.word, f.word))
}

func (f tiffFile) number(data []byte) int64 {
	switch len(data) {
	case 2:
		return int64(f.order.Uint16(data))
	case 4:
		return int64(f.order.Uint32(data))
	case 8:
		return int64(f.order.Uint64(data) % (1 << 48)) // so that sums cannot overflow
	}
	return 0
}

// entries returns those of a directory, and the offset of the next one or 0.
func (f tiffFile) entries(offset int64) (entries [][]byte, next int64) {
	countSize, entrySize := max(2, 2*f.word-8), 4+2*f.word
	count := min(f.number(f.at(f.file, offset, countSize)), 1<<12)
	table := f.at(f.file, offset+countSize, count*entrySize)
	table = table[:int64(len(table))/entrySize*entrySize]
	link := make([]byte, f.word)
	n, _ := f.file.ReadAt(link, offset+countSize+count*entrySize) // EXIF often ends before it
	return slices.Collect(slices.Chunk(table, int(entrySize))), f.number(link[:n])
}

// directory reads the tags at an offset. Only the first leads on to others.
func (f tiffFile) directory(offset int64, first bool) {
	if offset == 0 {
		return
	}
	entries, _ := f.entries(offset)
	for _, entry := range entries {
		size, place := f.number(entry[4:4+f.word]), entry[4+f.word:]
		if f.order.Uint16(entry[2:]) == 4 { // Photoshop counts IPTC in LONGs
			size *= 4
		}
		value := func() []byte {
			if size <= f.word {
				return place[:size]
			}
			return f.at(f.file, f.number(place), size)
		}
		switch tag := f.order.Uint16(entry); {
		case slices.Contains(exifTexts, tag):
			f.addAs(exifRoles[tag], f.legacy(value()))
		case tag >= tagXPTitle && tag <= tagXPSubject:
			f.addAs(exifRoles[tag], decode(utf16LE, value()))
		case tag == tagComment || tag == tagPlace && !first:
			f.comment(value())
		case !first:
		case tag == tagExif || tag == tagGPS:
			if size == 4 {
				place = place[:4]
			}
			f.directory(f.number(place), false)
		case tag == tagXMP:
			f.xmp(value())
		case tag == tagIPTC:
			f.iptc(value())
		case tag == tagPhotoshop:
			f.photoshop(value())
		}
	}
}

// comment reads a text that starts with eight bytes for the name of its encoding.
func (f tiffFile) comment(value []byte) {
	switch text := after(value, 8); {
	case bytes.HasPrefix(bytes.ToUpper(value[:len(value)-len(text)]), []byte("UNICODE")):
		// Programs that rewrite a file in the other byte order leave this text as it
		// was. The zero of a first letter in ASCII shows that.
		if little := f.order == binary.LittleEndian; len(text) > 1 && (text[0] != 0 && (little || text[1] == 0)) {
			f.add(decode(utf16LE, text))
		} else {
			f.add(decode(utf16BE, text))
		}
	case bytes.HasPrefix(value, []byte("JIS")):
		f.add(decode(japanese.ISO2022JP, text))
	case bytes.HasPrefix(value, []byte("ASCII")) || bytes.HasPrefix(value, []byte{0}):
		// Cameras leave their own data after the end.
		text, _, _ = bytes.Cut(text, []byte{0})
		f.addLegacy(text)
	default:
		f.addLegacy(value)
	}
}
