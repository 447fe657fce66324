package archive

import (
	"errors"
	"io"
	"io/fs"
	"strings"
	"unicode/utf8"

	"github.com/nwaples/rardecode/v2"
	"golang.org/x/text/encoding/charmap"

	"dowsefs/index/internal/extract/document"
)

// Rar reads a rar file as it comes. A member's key is its number. On the way to one, the library seeks
// from header to header, and decodes only what a solid archive needs.
func Rar(d *document.Document) error {
	d.Collects()
	file, err := skip(d, 0)
	if err != nil {
		return err
	}
	archive, err := rardecode.NewReader(file, rardecode.MaxDictionarySize(document.MaxMember))
	if err != nil {
		return explain(err)
	}
	stored := names{given: d.Encoding, standard: charmap.CodePage437}
	for key := uint64(1); ; key++ {
		header, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF):
			return stored.problem()
		case errors.Is(err, rardecode.ErrInvalidFileBlock) && key == 1: // the rest of a member of the volume before
			d.Report(Split)
		case err != nil:
			return explain(err)
		case key >= d.Start():
			rarMember(d, &stored, key, header, archive)
		}
	}
}

func rarMember(d *document.Document, stored *names, key uint64, header *rardecode.FileHeader, r io.Reader) {
	name := header.Name
	if !utf8.ValidString(name) {
		// The library has made a slash of each byte that could be a backslash.
		name = withSlashes(stored.decode(strings.ReplaceAll(name, "/", `\`)))
	}
	content := &watched{Reader: d.Unpacking(r), d: d}
	switch {
	case isAppleDouble(name):
		content.drain() // the library might too, but past the limit on unpacking
	case header.IsDir || header.LinkType != rardecode.LinkTypeNone:
		d.Mention(name)
		d.Mention(header.LinkTarget)
	case header.Encrypted:
		d.Mention(name)
		d.Report(document.Encrypted)
	case header.Mode()&fs.ModeSymlink != 0:
		mentionLink(d, stored, name, content)
		content.drain()
	default:
		d.Member(document.Member{Name: name, Key: key}, content)
	}
}
