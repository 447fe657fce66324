package pdf

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"

	"github.com/klauspost/compress/zlib"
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
	// noText marks images, font programs and attached files.
	noText = regexp.MustCompile(`/Subtype\s*/([^F]|F[^o])|/Length1|/EmbeddedFile`)
)

// hasBrokenStream reports whether a stream that may hold text fails to unpack. PDFium
// takes what comes before the damage for all there is, and says nothing.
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
	var inflater io.ReadCloser
	for objects.Scan() {
		before, data, _ := bytes.Cut(objects.Bytes(), []byte("stream"))
		dictionary := before[max(0, bytes.LastIndex(before, []byte(" obj"))):]
		data = bytes.Trim(data, "\r\n")
		if len(dictionary) > 4<<10 || !deflated.Match(dictionary) || noText.Match(dictionary) || !bytes.HasSuffix(bytes.TrimSpace(dictionary), []byte(">>")) {
			continue
		}
		var err error
		if inflater == nil {
			inflater, err = zlib.NewReader(bytes.NewReader(data))
		} else {
			err = inflater.(zlib.Resetter).Reset(bytes.NewReader(data), nil)
		}
		if err == nil {
			_, err = io.Copy(io.Discard, r.Unpacking(inflater))
		}
		// Some programs leave out the last block or the checksum, and no text with them.
		if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) && !errors.Is(err, io.EOF) {
			return true
		}
	}
	return false
}
