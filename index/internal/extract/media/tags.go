// Package media reads the tags of audio files and the metadata of pictures: what
// people search for, and not the numbers that describe the recording.
//
// It walks the containers itself. The libraries for them run the values of one tag
// together or keep only the last, and drop line ends and UTF-16.
package media

import (
	"bytes"
	"cmp"
	"compress/zlib"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"dowsefs/index/internal/extract/document"
)

// maxTag is the size of the largest block of tags, which may hold cover pictures.
const maxTag = 64 << 20

// LargeTag is the problem of a block of tags above maxTag.
const LargeTag document.Problem = "it has a tag of more than 64 MB, so some of its tags are not searched; remove the pictures from its tags"

// tags writes each value once, as files repeat theirs in several standards.
type tags struct {
	*document.Document
	// seen has a bit for each role in which a value has been written.
	seen    map[string]uint8
	hasDate bool
}

// read hands a parser the file, and its head padded to 16 bytes.
func read(d *document.Document, parser func(t *tags, file *io.SectionReader, head string) error) error {
	file, err := d.Whole()
	if err != nil {
		return err
	}
	head := make([]byte, 16)
	if _, err := file.ReadAt(head, 0); err != nil && file.Size() >= 16 {
		return err
	}
	return parser(&tags{Document: d, seen: map[string]uint8{}}, file, string(head))
}

// addAs writes the values of a tag, between which are NULs.
func (t *tags) addAs(r role, values string) {
	for value := range strings.SplitSeq(strings.ToValidUTF8(values, " "), "\x00") {
		value = strings.Trim(value, " \t\r\n\ufeff")
		if value != "" && t.seen[value]&(1<<r) == 0 {
			t.seen[value] |= 1<<r | 1<<plain
			t.write(r, value)
		}
	}
}

func (t *tags) add(values string) { t.addAs(plain, values) }

func (t *tags) addLegacy(value []byte) { t.add(t.legacy(value)) }

// legacy decodes what should be ASCII or Latin-1, and is often UTF-8.
func (t *tags) legacy(value []byte) string {
	if utf8.Valid(value) {
		return string(value)
	}
	return decode(cmp.Or[encoding.Encoding](t.Encoding, charmap.Windows1252), value)
}

func decode(e encoding.Encoding, value []byte) string {
	decoded, _ := e.NewDecoder().Bytes(value) // decoders replace, and do not fail
	return string(decoded)
}

func (t *tags) inflate(packed []byte) []byte {
	r, err := zlib.NewReader(bytes.NewReader(packed))
	if t.Report(err); err != nil {
		return nil
	}
	data, err := io.ReadAll(io.LimitReader(t.Unpacking(r), maxTag+1))
	if t.Report(err); len(data) > maxTag {
		t.Report(LargeTag)
	}
	return data
}

var (
	utf16LE = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	utf16BE = unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
)

// at returns size bytes of a file. If it has fewer, it returns those and reports that.
func (t *tags) at(file *io.SectionReader, offset, size int64) []byte {
	if min(size, file.Size()-offset) > maxTag {
		t.Report(LargeTag)
	}
	data := make([]byte, max(0, min(size, file.Size()-offset, maxTag)))
	n, _ := file.ReadAt(data, offset)
	if t.Unpacked(int64(n)); int64(n) < size { // many tags may point at the same bytes
		t.Report(document.Damaged)
	}
	return data[:n]
}

func section(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}

// after returns data without its first n bytes, of which it may have fewer.
func after(data []byte, n int) []byte { return data[min(n, len(data)):] }

func bigEndian(data []byte) (n int64) {
	for _, b := range data {
		n = n<<8 | int64(b)
	}
	return n
}
