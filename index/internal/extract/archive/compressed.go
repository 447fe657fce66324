// Package archive reads the names and the contents of what is inside zip and tar
// files, and the one content of a compressed file.
package archive

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/bzip2"
	"errors"
	"io"
	"path"
	"strings"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"

	"dowsefs/index/internal/extract/document"
)

// Unsupported is the problem of data that is sound, but packed in a rare way.
const Unsupported document.Problem = "it is compressed by a method that cannot be read, so some text is missing; unpack it, or pack it again as a plain zip"

// maxWindow is how much memory a decompressor may ask for.
const maxWindow = 256 << 20

// Gzip reads a gzip file, or several that were joined.
func Gzip(d *document.Document) error {
	packed := bufio.NewReaderSize(d, 32<<10)
	r, err := gzip.NewReader(packed)
	if err != nil {
		return err
	}
	r.Multistream(false)
	// The reader takes the name for Latin-1, but gzip stores the file system's bytes.
	raw, _ := charmap.ISO8859_1.NewEncoder().String(r.Name)
	name := decodeName(d, raw, charmap.ISO8859_1)
	d.Line(name)
	return unpack(d, name, gzipStreams{r, packed})
}

// gzipStreams ends where no further stream begins. Like gzip, it ignores the
// padding or the signature that may follow.
type gzipStreams struct {
	stream *gzip.Reader
	packed *bufio.Reader
}

func (g gzipStreams) Read(p []byte) (int, error) {
	for {
		n, err := g.stream.Read(p)
		if !errors.Is(err, io.EOF) {
			return n, err
		}
		if next, _ := g.packed.Peek(2); !bytes.Equal(next, []byte{0x1f, 0x8b}) {
			return n, io.EOF
		}
		err = g.stream.Reset(g.packed)
		if g.stream.Multistream(false); n > 0 || err != nil {
			return n, err
		}
	}
}

// Bzip2 reads a bzip2 file.
func Bzip2(d *document.Document) error { return unpack(d, "", bzip2.NewReader(d)) }

// XZ reads an xz file.
func XZ(d *document.Document) error {
	r, err := newXZ(d)
	if err != nil {
		return err
	}
	return unpack(d, "", r)
}

func newXZ(r io.Reader) (io.Reader, error) {
	return xz.ReaderConfig{DictCap: maxWindow}.NewReader(bufio.NewReader(r))
}

// Zstd reads a Zstandard file.
func Zstd(d *document.Document) error {
	r, err := newZstd(d)
	if err != nil {
		return err
	}
	return unpack(d, "", r)
}

// newZstd starts no goroutine, so its reader needs no closing.
func newZstd(r io.Reader) (io.Reader, error) {
	return zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
}

// unpack reads the content of a compressed file.
func unpack(d *document.Document, name string, r io.Reader) error {
	content := &watched{Reader: d.Unpacking(r), d: d}
	d.Unwrap(cmp.Or(name, strings.TrimSuffix(d.Name, path.Ext(d.Name))), content)
	content.finish()
	return nil
}

// watched is a content whose failure is that of the archive around it. Its parser
// sees a plain end, and keeps the text so far.
type watched struct {
	io.Reader
	d     *document.Document
	ended bool
}

func (w *watched) Read(p []byte) (int, error) {
	if w.ended {
		return 0, io.EOF
	}
	n, err := w.Reader.Read(p)
	if w.ended = err != nil; !w.ended {
		return n, nil
	}
	if err != io.EOF { // a wrapped EOF is a failure
		w.d.Report(explain(err))
	}
	return n, io.EOF
}

// maxLeftover is how much a parser may leave unread for the checksum to be still
// worth reaching. More is a film or a program, whose damage hides no text.
const maxLeftover = 256 << 10

func (w *watched) finish() { _, _ = io.CopyN(io.Discard, w, maxLeftover) } // Read reports

// explain tells what a decompressor cannot do from what is damaged.
func explain(err error) error {
	// Of xz's filters, only LZMA2 is known to its package.
	if errors.Is(err, zstd.ErrWindowSizeExceeded) || errors.Is(err, zstd.ErrUnknownDictionary) ||
		strings.Contains(err.Error(), "unsupported filter") {
		return Unsupported
	}
	return err
}

// decodeName decodes a name whose encoding is not declared: as UTF-8 if it is that,
// or else by what the user said, or by the format's own default.
func decodeName(d *document.Document, name string, standard encoding.Encoding) string {
	if utf8.ValidString(name) {
		return name
	}
	decoded, _ := cmp.Or(d.Encoding, standard).NewDecoder().String(name) // decoders replace, and do not fail
	return decoded
}
