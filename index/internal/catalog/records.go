package catalog

import (
	"encoding/binary"
	"errors"

	"dowsefs/index/internal/outline"
	"dowsefs/index/internal/textstore"
	"dowsefs/index/internal/tree"
	"dowsefs/query"
)

// The first byte of each key. Numbers in keys are big-endian; a value is its
// fields in order, numbers as varints and strings behind their length.
const (
	pathKey    = 'p' // and a path: an Entry
	contentKey = 'c' // and a document number: a Content
	digestKey  = 'h' // and a hash and a method: their document number. See also [Catalog.Retire]
	pageKey    = 's' // and the digest of a PDF or picture, and the number of a scanned page: a Page
	outboxKey  = 'o' // and a sequence number: a Row
	moveKey    = 'm' // the two paths of an unfinished folder move
	epochKey   = 'e' // the catalog's own random number
	staleKey   = 'w' // the document number below which the text index may have the words of format 1
	numbersKey = 'n' // and a counter's name: a number above all that it gave out
)

// ErrDamaged is the error for a catalog that cannot be understood.
var ErrDamaged = errors.New("the catalog is damaged")

// Entry is an entry of the tree, with its note and tags spelled out.
type Entry struct {
	tree.Entry
	Details tree.Note
	TagList string
}

// Content is the record of one distinct content, and way of reading it. The text of a large archive
// or mailbox is cut into sections. The content has the last, and each other has a record and a document
// of its own, which a later content of a growing mailbox shares.
type Content struct {
	// Hash is the BLAKE3 hash of the bytes; for a section with a Next, of those that it depends on.
	Hash     [32]byte
	Doc      uint32
	Note     tree.Note
	Text     textstore.Place
	TextSize int64 // 0 when the content has no text
	// OutlineLength is how much of the end of Text is the outline. It and the rest came with format 2.
	OutlineLength       int64
	HasParts, IsSection bool
	// Next is the key from which the file can be read on after a section, or 0.
	Next uint64
	// Originals has the PDFs and pictures that the scanned pages of its own section are from.
	Originals []outline.Digest
	// Sections has the documents of the earlier ones, in order.
	Sections []uint32
}

// Row of the outbox: bring this document up to date in the text index.
type Row struct {
	Sequence uint64
	Doc      uint32
	// Rejection is why the text index would not take it, the last time.
	Rejection string
}

func keyOfPath(path string) []byte { return append([]byte{pathKey}, path...) }

func keyOfDoc(doc uint32) []byte { return binary.BigEndian.AppendUint32([]byte{contentKey}, doc) }

func keyOfRow(sequence uint64) []byte {
	return binary.BigEndian.AppendUint64([]byte{outboxKey}, sequence)
}

func keyOfDigest(hash [32]byte, method string) []byte {
	return append(append([]byte{digestKey}, hash[:]...), method...)
}

func encode(numbers []uint64, texts ...string) []byte {
	value := make([]byte, 0, 80)
	for _, n := range numbers {
		value = binary.AppendUvarint(value, n)
	}
	for _, s := range texts {
		value = append(binary.AppendUvarint(value, uint64(len(s))), s...)
	}
	return value
}

// decoder reads the fields of a value and remembers whether one was missing.
type decoder struct {
	rest []byte
	err  error
}

func (d *decoder) number() uint64 {
	n, size := binary.Uvarint(d.rest)
	if size <= 0 {
		d.err = ErrDamaged
		return 0
	}
	d.rest = d.rest[size:]
	return n
}

func (d *decoder) text() string {
	n := d.number()
	if n > uint64(len(d.rest)) {
		d.err = ErrDamaged
		return ""
	}
	s := string(d.rest[:n])
	d.rest = d.rest[n:]
	return s
}

func bit(isSet bool) uint64 {
	if isSet {
		return 1
	}
	return 0
}

// The flags that start a note. Its scans follow it only if it has any.
const hasThumbnail, hasScans = 1, 2

func encodeNote(note tree.Note) []byte {
	scans := note.Scans
	flags := hasThumbnail*bit(note.HasThumbnail) | hasScans*bit(scans.Pages > 0)
	value := encode([]uint64{flags}, note.MIME, note.Method, note.Problem)
	if scans.Pages == 0 {
		return value
	}
	return append(value, encode([]uint64{uint64(scans.Pages), uint64(scans.Read), uint64(scans.Lack)}, scans.Languages, scans.Problem)...)
}

func (d *decoder) note() tree.Note {
	flags := d.number()
	note := tree.Note{HasThumbnail: flags&hasThumbnail != 0, MIME: d.text(), Method: d.text(), Problem: d.text()}
	if flags&hasScans != 0 {
		note.Scans = outline.Scans{
			Pages: uint32(d.number()), Read: uint32(d.number()), Lack: outline.Lack(d.number()), Languages: d.text(), Problem: d.text(),
		}
	}
	return note
}

func (e Entry) encode() []byte {
	return append(encode([]uint64{
		e.Serial, e.Inode, uint64(e.Size), uint64(e.Modified), uint64(e.Changed), uint64(e.Born),
		uint64(e.Owner), uint64(e.Doc), uint64(e.Skipped), uint64(e.Kind), uint64(e.Flags),
	}, e.TagList), encodeNote(e.Details)...)
}

func decodeEntry(value []byte) (Entry, error) {
	d := decoder{rest: value}
	e := Entry{
		Entry: tree.Entry{
			Serial: d.number(), Inode: d.number(), Size: int64(d.number()), Modified: int64(d.number()),
			Changed: uint32(d.number()), Born: uint32(d.number()), Owner: uint32(d.number()),
			Doc: uint32(d.number()), Skipped: uint32(d.number()), Kind: query.Kind(d.number()), Flags: tree.Flags(d.number()),
		},
		TagList: d.text(), Details: d.note(),
	}
	return e, d.err
}

func (c Content) encode() []byte {
	value := append(encode([]uint64{
		uint64(c.Doc), uint64(c.Text.Pack), uint64(c.Text.Offset), uint64(c.Text.Length), uint64(c.TextSize),
	}, string(c.Hash[:])), encodeNote(c.Note)...)
	if c.OutlineLength == 0 && !c.IsSection && len(c.Sections) == 0 {
		return value
	}
	value = append(value, encode([]uint64{uint64(c.OutlineLength), bit(c.HasParts), bit(c.IsSection), c.Next})...)
	if c.Note.Scans.Pages > 0 {
		digests, _ := binary.Append(nil, binary.BigEndian, c.Originals) // fails only on other types
		value = append(value, encode(nil, string(digests))...)
	}
	var numbers []uint64
	var before uint32
	for _, doc := range c.Sections {
		numbers, before = append(numbers, uint64(doc-before)), doc
	}
	return append(value, encode(numbers)...)
}

func decodeContent(value []byte) (Content, error) {
	d := decoder{rest: value}
	c := Content{
		Doc:      uint32(d.number()),
		Text:     textstore.Place{Pack: uint32(d.number()), Offset: int64(d.number()), Length: int64(d.number())},
		TextSize: int64(d.number()),
	}
	copy(c.Hash[:], d.text())
	c.Note = d.note()
	if len(d.rest) > 0 {
		c.OutlineLength, c.HasParts, c.IsSection, c.Next = int64(d.number()), d.number() == 1, d.number() == 1, d.number()
	}
	if c.Note.Scans.Pages > 0 {
		digests := []byte(d.text())
		c.Originals = make([]outline.Digest, len(digests)/len(outline.Digest{}))
		_, _ = binary.Decode(digests, binary.BigEndian, c.Originals) // there are enough
	}
	for doc := uint32(0); len(d.rest) > 0 && d.err == nil; {
		doc += uint32(d.number())
		c.Sections = append(c.Sections, doc)
	}
	return c, d.err
}
