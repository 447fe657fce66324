package pdf

import (
	"bufio"
	"bytes"
	"hash/adler32"
	"io"
	"regexp"

	"github.com/klauspost/compress/flate"
)

// isCutShort reports whether the file lacks its end mark, which PDFium does without.
// A linearized or updated file has earlier marks, and objects after those.
func isCutShort(file *io.SectionReader) bool {
	tail := make([]byte, min(file.Size(), 128<<10))
	n, _ := file.ReadAt(tail, file.Size()-int64(len(tail)))
	end := bytes.LastIndex(tail[:n], []byte("%%EOF"))
	return end < 0 || bytes.Contains(tail[end:], []byte(" 0 obj"))
}

// maxStream is the size of the largest stream that is checked.
const maxStream = 16 << 20

var (
	deflated = regexp.MustCompile(`/Filter\s*\[?\s*/FlateDecode`)
	// noText marks images and attached files.
	noText     = regexp.MustCompile(`/Subtype\s*/Image|/EmbeddedFile`)
	lostSector = make([]byte, 512)
)

// hasBrokenStream reports whether a stream that text may depend on fails to unpack,
// or zeros stand where objects were. PDFium reads past both and says nothing.
func (r *reader) hasBrokenStream() bool {
	objects := bufio.NewScanner(io.NewSectionReader(r.file, 0, r.file.Size()))
	objects.Buffer(make([]byte, 256<<10), 2*maxStream)
	objects.Split(func(data []byte, _ bool) (int, []byte, error) {
		if end := bytes.Index(data, []byte("endstream")); end >= 0 {
			return end + len("endstream"), data[:end], nil
		}
		if len(data) >= maxStream {
			return len(data), data[:0], nil
		}
		return 0, nil, nil
	})
	inflater := flate.NewReader(nil)
	for objects.Scan() {
		before, data, _ := bytes.Cut(objects.Bytes(), []byte("stream"))
		if bytes.HasPrefix(bytes.TrimSpace(before), []byte("endobj")) && bytes.Contains(before, lostSector) {
			return true
		}
		dictionary := bytes.TrimSpace(before[max(0, bytes.LastIndex(before, []byte(" obj"))):])
		if len(dictionary) < 4<<10 && bytes.HasSuffix(dictionary, []byte(">>")) && deflated.Match(dictionary) &&
			!noText.Match(dictionary) && !r.unpacks(inflater, bytes.TrimLeft(data, " \r\n")) {
			return true
		}
	}
	return false
}

// unpacks reports whether zlib data is sound. Some programs leave out the last block
// or the checksum, and no text with them.
func (r *reader) unpacks(inflater io.Reader, data []byte) bool {
	const header, flush = 2, "\x00\x00\xff\xff"
	trimmed := bytes.TrimRight(data, " \r\n")
	if len(trimmed) <= header {
		return true
	}
	packed, sum := bytes.NewBuffer(data[header:]), adler32.New()
	_ = inflater.(flate.Resetter).Reset(packed, nil) // cannot fail
	if _, err := io.Copy(sum, r.Unpacking(inflater)); err != nil {
		return bytes.HasSuffix(trimmed, []byte(flush))
	}
	return len(bytes.TrimSpace(packed.Bytes())) < adler32.Size || bytes.HasPrefix(packed.Bytes(), sum.Sum(nil))
}
