package archive

import (
	"errors"
	"io"

	"dowsefs/index/internal/extract/document"
)

// watched is a content whose failure is that of the archive around it. Its parser
// sees a plain end, and keeps the text so far.
type watched struct {
	io.Reader
	d *document.Document
	// end is io.EOF or the failure, once either is met.
	end error
}

func (w *watched) Read(p []byte) (n int, _ error) {
	if w.end == nil {
		n, w.end = w.Reader.Read(p)
	}
	if w.end == nil {
		return n, nil
	}
	if w.end != io.EOF { //nolint:errorlint // a wrapped EOF is a failure
		w.d.Report(explain(w.end))
	}
	return n, io.EOF
}

// maxLeftover is how much a parser may leave unread for the checksum to be still
// worth reaching. More is a film or a program, whose damage hides no text.
const maxLeftover = 256 << 10

func (w *watched) finish() { _, _ = io.CopyN(io.Discard, w, maxLeftover) } // Read reports

func (w *watched) drain() { _, _ = io.Copy(io.Discard, w) } // Read reports

var errChecksum = errors.New("a member is not as its header says")

// checked fails at the end of a content whose size or checksum is wrong.
type checked struct {
	io.Reader
	sum, want document.Checksum
}

// checking takes nil for a content of which nothing is declared.
func checking(content io.Reader, declared *document.Checksum) io.Reader {
	if declared == nil {
		return content
	}
	return &checked{Reader: content, want: *declared}
}

func (c *checked) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	_, _ = c.sum.Write(p[:n]) // it does not fail
	if errors.Is(err, io.EOF) && c.sum != c.want {
		err = errChecksum
	}
	return n, err
}

// declare returns nil for a header that leaves the checksum out.
func declare(size uint64, crc uint32) *document.Checksum {
	if crc == 0 && size > 0 || int64(size) < 0 {
		return nil
	}
	return &document.Checksum{Size: int64(size), CRC: crc}
}

// counted knows how far a file has been read.
type counted struct {
	io.Reader
	offset int64
	// ranOut is set if the last read got nothing.
	ranOut bool
}

func (c *counted) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.offset += int64(n)
	c.ranOut = n == 0 && err != nil
	return n, err
}
