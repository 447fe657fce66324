package legacy

import (
	"bytes"
	"strings"

	"dowsefs/index/internal/extract/document"
)

const oleSignature = "\xd0\xcf\x11\xe0"

// Wrapper reads an OLE file of any kind: its properties, and the document or the
// file that it holds.
func Wrapper(d *document.Document) error {
	return parse(d, func(*storage, block) error { return document.Damaged })
}

// parse reads an OLE file by the streams that it has. Any other file goes to bare, as
// the oldest formats are one stream with no container.
func parse(d *document.Document, bare func(*storage, block) error) error {
	file, err := d.Whole()
	if err != nil {
		return err
	}
	root, err := openStorage(d, file)
	if err == nil {
		root.read()
		return nil
	}
	data := make(block, min(file.Size(), document.MaxMember))
	n, _ := file.ReadAt(data, 0) // a short read shows as damage
	root, data = &storage{Document: d}, data[:n]
	if !bytes.HasPrefix(data, []byte(oleSignature)) {
		return bare(root, data)
	}
	root.salvage(data)
	return err
}

// salvage reads a file that has lost its directory, which tends to be at the end.
// The main stream tends to come first, and in one piece.
func (s *storage) salvage(file block) {
	s.report(document.Damaged)
	for at := 512; at < min(len(file), 64<<10); at += 512 {
		switch stream := file[at:]; {
		case stream.u16(0) == word97 || stream.u16(0) == word6:
			s.report(readWord(s, stream, western))
		case stream.u16(0) == recBOF && stream.u16(6) == 5:
			s.report(readWorkbook(s, stream))
		case stream.u32(0) == rtDocument<<16|0xf:
			(&presentation{storage: s, stream: stream}).salvage()
		default:
			continue
		}
		return
	}
}

// read writes the text of a file's root, or of an embedded object.
func (s *storage) read() {
	page := s.summary()
	// Under rights management, the usual streams hold only a notice.
	if s.has("EncryptedPackage") || s.has("DRMContent") || s.has("\tDRMContent") {
		s.report(document.Encrypted)
		return
	}
	switch s.mime() {
	case word:
		s.report(readWord(s, s.stream("WordDocument"), page))
	case excel:
		name := "Workbook"
		if !s.has(name) {
			name = "Book"
		}
		s.report(readWorkbook(s, s.stream(name)))
	case powerPoint:
		s.report(readPresentation(s, page))
	default:
		s.wrapped(page)
	}
	s.unplaced()
	for _, child := range s.children {
		switch {
		case strings.EqualFold(child.name, "ObjectPool"):
			for _, object := range child.children {
				object.read()
			}
		case strings.HasPrefix(child.name, "MBD"):
			child.read()
		}
	}
}

// wrapped reads the streams in which an object keeps a whole file.
func (s *storage) wrapped(page codePage) {
	for _, name := range []string{"Package", "package_stream", "CONTENTS"} {
		s.ifDocument(s.stream(name))
	}
	if s.has("Ole10Native") {
		s.native(s.stream("Ole10Native").from(4), page)
	}
}

// ifDocument reads an object's data if it starts as a document does. Mostly it is a
// program's own, such as a bare bitmap, which could pass for text.
func (s *storage) ifDocument(data block) {
	for _, signature := range []string{"%PDF-", "PK\x03\x04", `{\rtf`, oleSignature} {
		if bytes.HasPrefix(data, []byte(signature)) {
			s.Embed("", bytes.NewReader(data))
		}
	}
}

// native reads the data of an OLE 1 object. That of the Packager, which embeds any
// file, is a label, two paths and the content, then the first three again in UTF-16.
func (s *storage) native(data block, page codePage) {
	const packaged, linked, embedded = 2, 1, 3
	label, rest := data.from(2).terminated()
	_, rest = rest.terminated()
	kind := rest.u16(2)
	if data.u16(0) != packaged || kind != linked && kind != embedded {
		s.ifDocument(data)
		return
	}
	name := page.decode(label)
	if kind == linked {
		s.line(name)
		return
	}
	rest = rest.from(8 + rest.u32(4))
	size := rest.u32(0)
	if !rest.holds(4, size) {
		s.report(document.Damaged.Inside())
	}
	names := rest.from(4 + size)
	if names = names.from(4 + 2*names.u32(0)); names.u32(0) > 0 && names.holds(4, 2*names.u32(0)) {
		name = names.cut(4, 2*names.u32(0)).unicode(2)
	}
	content := bytes.NewReader(rest.cut(4, size))
	if name == "" {
		s.Embed("", content)
		return
	}
	s.Member(document.Member{Name: name}, content)
}
