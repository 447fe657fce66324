package archive

import (
	"archive/tar"
	"bufio"
	"errors"
	"io"
	"path"
	"strings"

	"golang.org/x/text/encoding/charmap"

	"dowsefs/index/internal/extract/document"
)

// Tar reads a tar file as it comes.
func Tar(d *document.Document) error {
	d.Collects()
	file := &tracked{Reader: bufio.NewReaderSize(d, 32<<10)}
	archive := tar.NewReader(file)
	for {
		header, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF) && file.ranOut:
			return document.Damaged
		case errors.Is(err, io.EOF):
			return nil
		case err != nil && !errors.Is(err, tar.ErrInsecurePath):
			return err
		}
		name := decodeName(d, header.Name, charmap.ISO8859_1)
		var content io.Reader = archive
		if isSparse(header) {
			content = d.Unpacking(archive)
		}
		switch {
		case header.Typeflag == tar.TypeXGlobalHeader || isAppleDouble(name):
		case header.Size == 0:
			d.Line(name)
			d.Line(decodeName(d, header.Linkname, charmap.ISO8859_1))
		default:
			d.Member(document.Member{Name: name}, &watched{Reader: content, d: d})
		}
	}
}

// tracked tells whether a tar file ran out before its closing zeros, which
// archive/tar takes for a proper end.
type tracked struct {
	io.Reader
	ranOut bool
}

func (t *tracked) Read(p []byte) (int, error) {
	n, err := t.Reader.Read(p)
	t.ranOut = n == 0 && err != nil
	return n, err
}

func isSparse(header *tar.Header) bool {
	return header.Typeflag == tar.TypeGNUSparse || header.PAXRecords["GNU.sparse.major"] != "" || header.PAXRecords["GNU.sparse.numblocks"] != ""
}

// isAppleDouble reports whether a member is the Finder's notes on another.
func isAppleDouble(name string) bool {
	return strings.HasPrefix(name, "__MACOSX/") || strings.HasPrefix(path.Base(name), "._")
}
