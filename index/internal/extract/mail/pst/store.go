// Package pst reads Outlook's mail stores, PST and OST, by [MS-PST].
//
// A store is a set of nodes, such as folders and messages. One B-tree leads from a node's
// id to the ids of its blocks, and another from a block's id to its place in the file. A
// node's data is a heap, which holds properties or a table. What is too large for the
// heap, and a message's recipients and attachments, are subnodes.
//
// Nothing is read before it is asked for, and only two small caches are kept. What is
// damaged is reported to the document and left out, so only [Open] returns an error.
package pst

import (
	"encoding/binary"
	"io"
	"iter"

	"dowsefs/index/internal/extract/document"
)

// The problems of a store that cannot be read at all.
const (
	Protected document.Problem = "it is encrypted by Windows Information Protection, so its messages cannot be read; " +
		"export them from Outlook to a file that is not protected"
	UnknownVersion document.Problem = "it is an Outlook data file of an unknown version, so its messages are not searched; " +
		"export them from Outlook to a .pst file"
)

var le = binary.LittleEndian

// layout has what differs between the versions of the format.
type layout struct {
	// idSize is the size of a block's id and of an offset in the file.
	idSize int
	// The header has the roots of the two B-trees, and the encoding, at these offsets.
	rootsAt, encodingAt int
	// A page ends in its counts and a trailer.
	pageSize, countsAt, trailerAt int
	// A block and its trailer fill a multiple of blockUnit.
	blockUnit, blockTrailer int
	// Both kinds of trailer have an id and a checksum at these offsets.
	idAt, checksumAt int
	// itemBits is how many bits of a heap id number the items of one block.
	itemBits int
}

var (
	ansi = &layout{
		idSize: 4, rootsAt: 184, encodingAt: 461, pageSize: 512, countsAt: 496, trailerAt: 500,
		blockUnit: 64, blockTrailer: 12, idAt: 4, checksumAt: 8, itemBits: 11,
	}
	unicode = &layout{
		idSize: 8, rootsAt: 216, encodingAt: 513, pageSize: 512, countsAt: 488, trailerAt: 496,
		blockUnit: 64, blockTrailer: 16, idAt: 8, checksumAt: 4, itemBits: 11,
	}
	// largePages is the OST of Outlook 2013 and later. Microsoft has not published it; the
	// numbers are those of the libpff project's notes.
	largePages = &layout{
		idSize: 8, rootsAt: 216, encodingAt: 513, pageSize: 4096, countsAt: 4056, trailerAt: 4072,
		blockUnit: 512, blockTrailer: 24, idAt: 8, checksumAt: 4, itemBits: 14,
	}
)

var layouts = map[uint16]*layout{14: ansi, 15: ansi, 21: unicode, 23: unicode, 36: largePages, 37: largePages}

// id returns the nth of a row of ids and offsets.
func (l *layout) id(row []byte, n int) uint64 {
	if l.idSize == 4 {
		return uint64(le.Uint32(row[4*n:]))
	}
	return le.Uint64(row[8*n:])
}

// Store is an open PST or OST file.
type Store struct {
	*layout
	d                   *document.Document
	file                *io.SectionReader
	encoding            byte
	nodeTree, blockTree tree

	pages    cache[pageKey, *page]
	blocks   cache[uint64, []byte]
	inflater io.ReadCloser
	// salvaged is nil until a lost page of a B-tree is needed.
	salvaged *salvage
}

// Open reads the header of a store. A password needs no attention: only Outlook asks for it.
func Open(d *document.Document) (*Store, error) {
	const headerSize, sizeBeforeRoots = 514, 4
	file, err := d.Whole()
	if err != nil {
		return nil, err
	}
	header := make([]byte, headerSize)
	n, _ := file.ReadAt(header, 0)
	if n < headerSize || string(header[:4]) != "!BDN" {
		return nil, document.Damaged
	}
	l := layouts[le.Uint16(header[10:])]
	if l == nil {
		return nil, UnknownVersion
	}
	s := &Store{layout: l, d: d, file: file, encoding: header[l.encodingAt]}
	switch s.encoding {
	case unencoded, permuted, cyclic:
	case protected:
		return nil, Protected
	default:
		return nil, UnknownVersion
	}
	roots := header[l.rootsAt:]
	s.nodeTree = tree{nodePage, reference{l.id(roots, 0), l.id(roots, 1)}}
	s.blockTree = tree{blockPage, reference{l.id(roots, 2), l.id(roots, 3)}}
	claimedSize := l.id(header[l.rootsAt-sizeBeforeRoots*l.idSize:], 0)
	if claimedSize > uint64(file.Size()) {
		s.damaged()
	}
	return s, nil
}

func (s *Store) damaged() { s.d.Report(document.Damaged) }

// read returns nil unless all of the bytes are in the file.
func (s *Store) read(offset uint64, size int) []byte {
	if offset > uint64(s.file.Size()) {
		return nil
	}
	data := make([]byte, size)
	n, _ := s.file.ReadAt(data, int64(offset))
	if n < size {
		return nil
	}
	return data
}

// Messages gives the messages, contacts, appointments and the like in rising order of
// their ids, from the given one on. Outlook's hidden items are of another type.
func (s *Store) Messages(from uint64) iter.Seq[Node] {
	return func(yield func(Node) bool) {
		for e := range s.nodeEntries(from) {
			if e.key&typeMask == messageType && !yield(s.nodeOf(e)) {
				return
			}
		}
	}
}

// cache forgets all that it holds when it is full.
type cache[K comparable, V any] struct {
	held map[K]V
	size int
}

func (c *cache[K, V]) put(key K, value V, size int) {
	const capacity, overhead = 8 << 20, 64
	if c.held == nil || c.size > capacity {
		c.held, c.size = map[K]V{}, 0
	}
	c.held[key] = value
	c.size += size + overhead
}
