package archive

import (
	"archive/tar"
	"bufio"
	"errors"
	"io"
	"math"

	"golang.org/x/text/encoding/charmap"

	"dowsefs/index/internal/extract/document"
)

const tarBlock = 512

// Tar reads a tar file as it comes. A member's key is one more than the offset of its first header.
func Tar(d *document.Document) error {
	d.Collects()
	start := int64(min(max(d.Start(), 1)-1, math.MaxInt64))
	rest, err := skip(d, start)
	if err != nil {
		return err
	}
	stored := names{given: d.Encoding, standard: charmap.ISO8859_1}
	file := &counted{Reader: bufio.NewReaderSize(rest, 32<<10), offset: start}
	archive := tar.NewReader(file)
	for {
		padding := -file.offset & (tarBlock - 1)
		key := uint64(file.offset+padding) + 1
		header, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF) && file.ranOut: // before its closing zeros, which archive/tar takes for a proper end
			return document.Damaged
		case errors.Is(err, io.EOF):
			return stored.problem()
		case errors.Is(err, tar.ErrHeader):
			// Any later block may be a header again.
			d.Report(err)
			_, _ = io.CopyN(io.Discard, file, -file.offset&(tarBlock-1)) // the next read meets the error again
			archive = tar.NewReader(file)
		case err != nil && !errors.Is(err, tar.ErrInsecurePath):
			return err
		default:
			tarMember(d, &stored, key, header, archive)
		}
	}
}

// skip returns a file from an offset on.
func skip(d *document.Document, offset int64) (io.Reader, error) {
	if !d.IsSeekable() {
		_, err := io.CopyN(io.Discard, d, offset)
		return d, err
	}
	file, _ := d.Whole() // it is seekable
	_, err := file.Seek(offset, io.SeekStart)
	return file, err
}

// tarMember reads a member to its end, which tells the next one's key.
func tarMember(d *document.Document, stored *names, key uint64, header *tar.Header, r io.Reader) {
	const gnuFolder, gnuLabel, gnuContinuation = 'D', 'V', 'M'
	const solarisACL, solarisAttributes, solarisHeader = 'A', 'E', 'X'
	if isSparse(header) {
		r = d.Unpacking(r)
	}
	content := &watched{Reader: r, d: d}
	name, kind := stored.decode(header.Name), header.Typeflag
	switch {
	case kind == tar.TypeXGlobalHeader || isAppleDouble(name):
	case kind == solarisACL || kind == solarisAttributes || kind == solarisHeader:
	case kind == gnuContinuation:
		d.Mention(name)
		d.Report(Split)
	case tar.TypeLink <= kind && kind <= tar.TypeFifo, kind == gnuFolder, kind == gnuLabel:
		d.Mention(name)
		d.Mention(stored.decode(header.Linkname))
	default:
		d.Member(document.Member{Name: name, Key: key}, content)
	}
	content.drain()
}

func isSparse(header *tar.Header) bool {
	return header.Typeflag == tar.TypeGNUSparse || header.PAXRecords["GNU.sparse.major"] != "" || header.PAXRecords["GNU.sparse.numblocks"] != ""
}
