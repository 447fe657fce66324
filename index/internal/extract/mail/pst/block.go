package pst

import (
	"bytes"
	"io"
	"math"

	"github.com/klauspost/compress/zlib"
)

// The lowest bits of a block's id. An internal block lists other blocks.
const reservedBit, internalBit = 1, 2

// The types of internal blocks.
const dataList, subnodeList = 1, 2

// storedSize is how much of the file a block takes.
func (l *layout) storedSize(size int) int {
	return (size + l.blockTrailer + l.blockUnit - 1) / l.blockUnit * l.blockUnit
}

// block returns the decoded bytes of a block, or nil if it is lost.
func (s *Store) block(id uint64) []byte {
	id &^= reservedBit
	data, known := s.blocks.held[id]
	if !known {
		data = s.readBlock(id)
		s.blocks.put(id, data, cap(data))
	}
	if data == nil {
		s.damaged()
	}
	return data
}

func (s *Store) readBlock(id uint64) []byte {
	e, found := s.find(s.blockTree, id)
	if !found {
		return nil
	}
	stored := s.read(e.first, s.storedSize(int(e.second)))
	if stored == nil {
		return nil
	}
	data, trailer := stored[:e.second], stored[len(stored)-s.blockTrailer:]
	if s.id(trailer[s.idAt:], 0)&^reservedBit != id {
		return nil
	}
	if checksum(data) != le.Uint32(trailer[s.checksumAt:]) {
		s.damaged() // most of it may still be right
	}
	const inflatedSizeAt = 18
	if s.layout == largePages && int(le.Uint16(trailer[inflatedSizeAt:])) != len(data) {
		data = s.inflate(data)
	}
	if id&internalBit == 0 {
		decode(data, s.encoding, uint32(id))
	}
	return data
}

func (s *Store) inflate(packed []byte) []byte {
	var err error
	if s.inflater == nil {
		s.inflater, err = zlib.NewReader(bytes.NewReader(packed))
	} else {
		err = s.inflater.(zlib.Resetter).Reset(bytes.NewReader(packed), nil)
	}
	if err != nil {
		s.inflater = nil
		return nil
	}
	data, err := io.ReadAll(io.LimitReader(s.inflater, math.MaxUint16))
	if err != nil {
		s.damaged()
	}
	return data
}

// list is the content of an internal block: rows of ids, which at level 1 of subnodes
// and level 2 of data lead to further lists.
type list struct {
	level, rowSize int
	rows           []byte
}

func (l list) len() int         { return len(l.rows) / max(l.rowSize, 1) }
func (l list) row(i int) []byte { return l.rows[i*l.rowSize:] }

// list returns an empty one for a block that is not of that type, or is above that level.
func (s *Store) list(id uint64, listType byte, maxLevel int) list {
	data := s.block(id)
	if len(data) < 4 || data[0] != listType || int(data[1]) > maxLevel {
		s.damaged()
		return list{}
	}
	l, headerSize := list{level: int(data[1]), rowSize: s.idSize}, 8
	if listType == subnodeList {
		l.rowSize, headerSize = (3-l.level)*s.idSize, s.idSize
	}
	size := int(le.Uint16(data[2:])) * l.rowSize
	if headerSize+size > len(data) {
		s.damaged()
		return list{}
	}
	l.rows = data[headerSize:][:size]
	return l
}

// dataBlock returns the nth block of a node's data, or nil.
func (s *Store) dataBlock(id uint64, n int) []byte {
	if id&internalBit == 0 {
		if n > 0 {
			return nil
		}
		return s.block(id)
	}
	top := s.list(id, dataList, 2)
	if top.level < 2 && n < top.len() {
		return s.block(s.id(top.row(n), 0))
	}
	for i := 0; top.level == 2 && i < top.len(); i++ {
		inner := s.list(s.id(top.row(i), 0), dataList, 1)
		if n < inner.len() {
			return s.block(s.id(inner.row(n), 0))
		}
		n -= inner.len()
	}
	return nil
}

// dataReader gives a node's data block by block, less the blocks that are lost.
type dataReader struct {
	s *Store
	// pending is a stack of the blocks and lists that are yet to be read.
	pending []pendingBlock
	ready   []byte
}

type pendingBlock struct {
	id       uint64
	maxLevel int
}

func (s *Store) data(id uint64) io.Reader {
	r := &dataReader{s: s}
	if id != 0 {
		r.pending = []pendingBlock{{id, 2}}
	}
	return r
}

func (r *dataReader) Read(p []byte) (int, error) {
	for len(r.ready) == 0 {
		if len(r.pending) == 0 {
			return 0, io.EOF
		}
		r.advance()
	}
	n := copy(p, r.ready)
	r.ready = r.ready[n:]
	return n, nil
}

func (r *dataReader) advance() {
	s, last := r.s, len(r.pending)-1
	next := r.pending[last]
	r.pending = r.pending[:last]
	if next.id&internalBit == 0 {
		r.ready = s.block(next.id)
		// Lists may name one block many times, and so be far larger than their file.
		s.d.Unpacked(int64(s.storedSize(len(r.ready))))
		return
	}
	l := s.list(next.id, dataList, next.maxLevel)
	s.d.Unpacked(int64(s.storedSize(len(l.rows))))
	for i := l.len() - 1; i >= 0; i-- {
		r.pending = append(r.pending, pendingBlock{s.id(l.row(i), 0), l.level - 1})
	}
}
