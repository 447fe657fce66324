package archive

import (
	"encoding/binary"
	"errors"
	"io"
	"io/fs"

	"github.com/bodgit/sevenzip"
	"github.com/stangelandcl/ppmd"
	"github.com/ulikunitz/xz/lzma"
	"golang.org/x/text/encoding/charmap"

	"dowsefs/index/internal/extract/document"
)

// SevenZip reads a 7z file. A member's key is its number in the list of files.
func SevenZip(d *document.Document) error {
	const emptySize = 32
	d.Collects()
	file, err := d.Whole()
	if err != nil {
		return err
	}
	var start [emptySize]byte
	_, err = file.ReadAt(start[:], 0)
	if err == nil && file.Size() == emptySize && binary.LittleEndian.Uint64(start[20:]) == 0 {
		return nil // its list has the size 0, which the library takes for damage
	}
	archive, err := sevenzip.NewReader(file, file.Size())
	if err != nil {
		return explain(err)
	}
	s := sevenZipFile{d: d, last: map[int]*sevenzip.File{}, broken: map[int]bool{}}
	for _, f := range archive.File {
		if f.UncompressedSize > 0 {
			s.last[f.Stream] = f
		}
	}
	for key := max(d.Start(), 1); key <= uint64(len(archive.File)); key++ {
		s.member(archive.File[key-1], key)
	}
	return nil
}

// sevenZipFile is one that is being read. The files of a solid stream share a decoder, which the
// library keeps from the closing of one to the opening of the next.
type sevenZipFile struct {
	d *document.Document
	// last has the last file of each stream, and broken the streams that cannot be decoded further.
	last   map[int]*sevenzip.File
	broken map[int]bool
}

func (s sevenZipFile) member(f *sevenzip.File, key uint64) {
	isInStream := f.UncompressedSize > 0
	if f.Mode().IsDir() || isInStream && s.broken[f.Stream] {
		s.d.Mention(f.Name)
		return
	}
	r, err := f.Open()
	if err != nil {
		s.broken[f.Stream] = true
		s.d.Mention(f.Name)
		s.d.Report(explain(err))
		return
	}
	defer r.Close()
	m := document.Member{Name: f.Name, Key: key, Declared: declare(f.UncompressedSize, f.CRC32)}
	content := &watched{Reader: checking(s.d.Unpacking(r), m.Declared), d: s.d}
	switch {
	case isAppleDouble(f.Name):
	case f.Mode()&fs.ModeSymlink != 0:
		mentionLink(s.d, &names{given: s.d.Encoding, standard: charmap.ISO8859_1}, f.Name, content)
	default:
		s.d.Member(m, content)
	}
	content.finish()
	if isInStream && s.last[f.Stream] != f {
		content.drain() // the library would too, but past the limit on unpacking
	}
	var failure *sevenzip.ReadError
	if errors.As(content.end, &failure) {
		s.broken[f.Stream] = true
	}
}

// The library's own decoders allocate whatever a header states, and try the empty password.
func init() {
	for method, decode := range map[string]func(properties []byte, size uint64, packed io.Reader) (io.Reader, error){
		"\x21": newLZMA2,
		"\x03\x01\x01": func(properties []byte, size uint64, packed io.Reader) (io.Reader, error) {
			return newLZMA(properties, size, false, packed)
		},
		"\x03\x04\x01":     newPPMd,
		"\x04\xf7\x11\x01": func(_ []byte, _ uint64, packed io.Reader) (io.Reader, error) { return newZstd(packed) },
		"\x06\xf1\x07\x01": func([]byte, uint64, io.Reader) (io.Reader, error) { return nil, document.Encrypted },
	} {
		sevenzip.RegisterDecompressor([]byte(method), func(properties []byte, size uint64, packed []io.ReadCloser) (io.ReadCloser, error) {
			if len(packed) != 1 {
				return nil, document.Damaged
			}
			r, err := decode(properties, size, packed[0])
			return io.NopCloser(r), err
		})
	}
}

// newLZMA2 takes one byte of properties, which counts the window in half steps from 4 KB.
func newLZMA2(properties []byte, size uint64, packed io.Reader) (io.Reader, error) {
	if len(properties) != 1 || properties[0] > 40 {
		return nil, document.Damaged
	}
	window, err := windowFor(uint64(2+properties[0]%2)<<(11+properties[0]/2), size)
	if err != nil {
		return nil, err
	}
	return lzma.Reader2Config{DictCap: window}.NewReader2(packed)
}

// newPPMd takes the model's order and its memory as properties.
func newPPMd(properties []byte, size uint64, packed io.Reader) (io.Reader, error) {
	if len(properties) != 5 {
		return nil, document.Damaged
	}
	memory := binary.LittleEndian.Uint32(properties[1:])
	if memory > document.MaxMember {
		return nil, document.LargeMember
	}
	r, err := ppmd.NewH7zReader(packed, int(properties[0]), int(memory), int(size))
	return &r, err
}
