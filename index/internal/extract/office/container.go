// Package office reads the documents that are parts in a zip, mostly of XML: Office Open XML,
// OpenDocument, EPUB and iWork.
//
// A [container] finds the parts. One [streamer] walks each of them, led by a table
// of [rules] that says which elements hold text and where words end.
package office

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"path"
	"strings"

	"dowsefs/index/internal/extract/document"
)

// container is an open zip. Its parts are named without a leading slash, and in any case.
type container struct {
	// d is nil while the file is only being identified.
	d     *document.Document
	files map[string]*zip.File
	taken map[*zip.File]bool
}

func newContainer(d *document.Document, file *io.SectionReader) (*container, error) {
	archive, err := zip.NewReader(file, file.Size())
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, err
	}
	c := &container{d: d, files: map[string]*zip.File{}, taken: map[*zip.File]bool{}}
	for _, f := range archive.File {
		c.files[partKey(f.Name)] = f
	}
	return c, nil
}

func openContainer(d *document.Document) (*container, error) {
	file, err := d.Whole()
	if err != nil {
		return nil, err
	}
	return newContainer(d, file)
}

// partKey evens out what writers differ in: case, slashes and percent escapes.
func partKey(name string) string {
	if plain, err := url.PathUnescape(name); err == nil {
		name = plain
	}
	return strings.ToLower(path.Clean("/" + strings.ReplaceAll(name, `\`, "/"))[1:])
}

// resolve returns the name of the part that a link in another part leads to.
func resolve(from, link string) string {
	link, _, _ = strings.Cut(strings.ReplaceAll(link, `\`, "/"), "#")
	if !path.IsAbs(link) {
		link = path.Join("/", path.Dir(from), link)
	}
	return path.Clean(link)[1:]
}

func (c *container) has(name string) bool { return c.files[partKey(name)] != nil }

// take reports whether a part is yet to be read, which ends cycles and repeats. A
// part that is missing always is, so that reading it fails.
func (c *container) take(name string) bool {
	f := c.files[partKey(name)]
	taken := f != nil && c.taken[f]
	c.taken[f] = true
	return !taken
}

// read hands the bytes of a part to use.
func (c *container) read(name string, use func(io.Reader) error) error {
	f := c.files[partKey(name)]
	if f == nil {
		return fmt.Errorf("%s: %w", name, fs.ErrNotExist)
	}
	if f.Flags&1 != 0 {
		return document.Encrypted
	}
	content, err := f.Open()
	if err == nil {
		defer content.Close()
		err = use(c.unpack(content, f.UncompressedSize64))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// glance is how much of a part is unpacked to identify a file, or before its size is checked.
const glance = 1 << 20

// unpack counts a part against the limit on expansion. XML is slow to read, so all
// that follows the start counts at once, and a bomb ends there. The zip reader holds
// a part to its declared size.
func (c *container) unpack(content io.Reader, size uint64) io.Reader {
	switch {
	case c.d == nil:
		return io.LimitReader(content, glance)
	case size <= glance:
		return c.d.Unpacking(content)
	}
	return io.MultiReader(io.LimitReader(c.d.Unpacking(content), glance), toll{c.d, int64(min(size, 1<<60)) - glance}, content)
}

// toll is an empty reader that counts bytes as unpacked.
type toll struct {
	d     *document.Document
	bytes int64
}

func (t toll) Read([]byte) (int, error) {
	t.d.Unpacked(t.bytes)
	return 0, io.EOF
}

// stream writes the text of an XML part.
func (c *container) stream(name string, r rules) error {
	return c.read(name, func(content io.Reader) error { return stream(c.d, content, r) })
}

// scan shows each element of an XML part to visit.
func (c *container) scan(name string, visit func(element)) error {
	return c.stream(name, rules{"*": func(s *streamer, e element) {
		visit(e)
		s.children()
	}})
}

// embed writes the text of a part that is a file of its own.
func (c *container) embed(name string) error {
	return c.read(name, func(content io.Reader) error {
		c.d.Embed(path.Base(name), content)
		return nil
	})
}
