package office

import (
	"archive/zip"
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"

	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/extract/iwa"
)

const (
	pages   = "application/vnd.apple.pages"
	numbers = "application/vnd.apple.numbers"
	keynote = "application/vnd.apple.keynote"
	// iWork is the type of a document whose program cannot be told, as when it has a password.
	iWork = "application/x-iwork"
)

// IWork reads a document of Pages, Numbers or Keynote. One that is saved as a folder has its text in
// a file Index.zip or index.xml, which is read too.
func IWork(d *document.Document) error {
	head, err := d.Head(2)
	if err != nil {
		return err
	}
	if string(head) != "PK" {
		return readAPXL(d, d)
	}
	c, err := openContainer(d)
	if err != nil {
		return err
	}
	c = c.bundle()
	if c.hasPassword() {
		return document.Encrypted
	}
	if index := c.xmlIndex(); index != "" {
		return c.readXMLIndex(index, func(content io.Reader) error { return readAPXL(d, content) })
	}
	c, err = c.components()
	if err != nil {
		return err
	}
	var objects iwa.Objects
	for _, name := range slices.Sorted(maps.Keys(c.files)) {
		if strings.HasPrefix(name, "index/") && path.Ext(name) == ".iwa" {
			d.Report(c.read(name, objects.Load))
		}
	}
	d.Unpacked(objects.Size())
	objects.Write(d)
	return nil
}

var bundleExtensions = document.Set(".pages .numbers .key .template .nmbtemplate .kth")

// bundle returns what is in the document's folder, if the zip has nothing else. That is how mail
// programs send one. A zip with more in it is an archive.
func (c *container) bundle() *container {
	inside := &container{d: c.d, files: map[string]*zip.File{}, taken: c.taken}
	only := ""
	for name, f := range c.files {
		folder, rest, _ := strings.Cut(name, "/")
		switch {
		case folder == "__macosx" || folder == ".ds_store":
		case !bundleExtensions[path.Ext(folder)] || only != "" && folder != only:
			return c
		default:
			only, inside.files[rest] = folder, f
		}
	}
	return inside
}

func (c *container) hasPassword() bool {
	// iWork '09 marks its members with methods of its own, whose high byte is this.
	const encryptedMethods = 0x63
	index := c.files[c.xmlIndex()]
	return c.has(".iwph") || c.has(".iwpv2") || index != nil && index.Method>>8 == encryptedMethods
}

// xmlIndex returns the name of the part that has all the text of a document from before 2013, or "".
func (c *container) xmlIndex() string {
	for _, name := range []string{"index.xml", "index.apxl", "index.xml.gz", "index.apxl.gz"} {
		if c.has(name) {
			return name
		}
	}
	return ""
}

func (c *container) readXMLIndex(name string, use func(io.Reader) error) error {
	return c.read(name, func(content io.Reader) error {
		if path.Ext(name) != ".gz" {
			return use(content)
		}
		unpacked, err := gzip.NewReader(bufio.NewReader(content))
		if err != nil {
			return err
		}
		if c.d == nil {
			return use(unpacked)
		}
		return use(c.d.Unpacking(unpacked))
	})
}

const nestedIndex, rootComponent = "index.zip", "index/document.iwa"

// components returns the zip that has the folder Index, which may be one inside this one.
func (c *container) components() (*container, error) {
	f := c.files[nestedIndex]
	if f == nil || c.has(rootComponent) {
		return c, nil
	}
	// Its members are compressed already, so zip gains little on them.
	const maxRatio = 100
	if f.UncompressedSize64 > document.MaxMember || f.UncompressedSize64/maxRatio > f.CompressedSize64 {
		return nil, document.LargeMember
	}
	content, err := f.Open()
	if err != nil {
		return nil, err
	}
	defer content.Close()
	data, err := io.ReadAll(content)
	if err != nil && !errors.Is(err, zip.ErrChecksum) { // each member has a checksum of its own
		return nil, err
	}
	return newContainer(c.d, io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))))
}

var byProgram = map[iwa.Program]string{iwa.Pages: pages, iwa.Numbers: numbers, iwa.Keynote: keynote}

// iWorkType returns "" for a zip that is no document of iWork.
func (c *container) iWorkType() (mime string) {
	c = c.bundle()
	if c.hasPassword() {
		return iWork
	}
	// What cannot be read has no type, or gives what is legible.
	if index := c.xmlIndex(); index != "" {
		_ = c.readXMLIndex(index, func(content io.Reader) error {
			head, err := bufio.NewReader(content).Peek(2 << 10)
			mime = IdentifyXML(head)
			return err
		})
		return mime
	}
	c, _ = c.components()
	if c == nil || !c.has(rootComponent) {
		return ""
	}
	var objects iwa.Objects
	_ = c.read(rootComponent, objects.Load)
	return cmp.Or(byProgram[objects.Program()], iWork)
}

var (
	apxlRoot = regexp.MustCompile(`^\s*(?:<\?xml[^>]*>\s*)?<(sl:document|ls:document|key:presentation)\s[^>]*` +
		`"http://developer\.apple\.com/namespaces/`)
	byAPXLRoot = map[string]string{"sl:document": pages, "ls:document": numbers, "key:presentation": keynote}
)

// IdentifyXML returns the MIME type of the iWork document whose XML starts with head, or "".
func IdentifyXML(head []byte) string {
	match := apxlRoot.FindSubmatch(head)
	if match == nil {
		return ""
	}
	return byAPXLRoot[string(match[1])]
}
