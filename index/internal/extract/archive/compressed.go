// Package archive reads the names and the contents of what is inside zip, tar, 7z and
// rar files, and the one content of a compressed file.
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

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
	"golang.org/x/text/encoding/charmap"

	"dowsefs/index/internal/extract/document"
)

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
	stored := names{given: d.Encoding, standard: charmap.ISO8859_1}
	name := stored.decode(raw)
	d.Mention(name)
	unpack(d, name, gzipStreams{r, packed})
	return stored.problem()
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
func Bzip2(d *document.Document) error {
	unpack(d, "", bzip2.NewReader(d))
	return nil
}

// XZ reads an xz file.
func XZ(d *document.Document) error {
	r, err := newXZ(d)
	if err != nil {
		return err
	}
	unpack(d, "", r)
	return nil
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
	unpack(d, "", r)
	return nil
}

// newZstd starts no goroutine, so its reader needs no closing.
func newZstd(r io.Reader) (io.Reader, error) {
	return zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
}

// unpack reads the content of a compressed file.
func unpack(d *document.Document, name string, r io.Reader) {
	content := &watched{Reader: d.Unpacking(r), d: d}
	d.Unwrap(cmp.Or(name, strings.TrimSuffix(d.Name, path.Ext(d.Name))), content)
	content.finish()
}
