package pst_test

import (
	"bytes"
	"cmp"
	"compress/zlib"
	"encoding/binary"
	"hash/crc32"
	"slices"

	"dowsefs/index/internal/extract/mail/pst"
)

var le = binary.LittleEndian

// pack writes numbers and bytes in a row.
func pack(fields ...any) (data []byte) {
	for _, f := range fields {
		data, _ = binary.Append(data, le, f)
	}
	return data
}

// variant is a version of the format with an encoding.
type variant struct {
	name     string
	version  uint16
	encoding byte
}

const ansiVersion, unicodeVersion, largeVersion = 14, 23, 36

// builder writes the blocks and B-trees of a store.
type builder struct {
	variant
	file          []byte
	lastID        uint64
	nodes, blocks []row
	// fanOut is how many rows a page or a list of blocks gets. It is low, so that trees are deep.
	fanOut int
	// nodePages has the offsets of the pages that list nodes: the leaves first, the root last.
	nodePages, blockPages []int
}

type row struct {
	key  uint64
	data []byte
}

func byKey(a, b row) int { return cmp.Compare(a.key, b.key) }

func newBuilder(v variant) *builder {
	return &builder{variant: v, file: make([]byte, 4096), fanOut: 4}
}

// by returns what applies to the version.
func by[T any](b *builder, ansi, unicode, large T) T {
	return map[uint16]T{ansiVersion: ansi, unicodeVersion: unicode, largeVersion: large}[b.version]
}

func (b *builder) ids(values ...uint64) (data []byte) {
	for _, v := range values {
		data = append(data, pack(v)[:by(b, 4, 8, 8)]...)
	}
	return data
}

func (b *builder) blockSize() int { return by(b, 8180, 8176, 65512) }

func padTo(data []byte, size int) []byte { return append(data, make([]byte, size-len(data))...) }

func roundUp(n, unit int) int { return (n + unit - 1) / unit * unit }

func checksum(data []byte) uint32 { return ^crc32.Update(0xffffffff, crc32.IEEETable, data) }

// trailer ends a page or a block that starts at the end of the file.
func (b *builder) trailer(first uint16, id uint64, data []byte) []byte {
	mixed := id ^ uint64(len(b.file))
	start := pack(first, uint16(mixed>>16)^uint16(mixed))
	sum := checksum(data)
	if b.version == ansiVersion {
		return pack(start, uint32(id), sum)
	}
	return pack(start, sum, id)
}

func (b *builder) encode(plain []byte, id uint64) []byte {
	data := bytes.Clone(plain)
	const permuted = 1
	if b.encoding != permuted {
		pst.Decode(data, b.encoding, uint32(id)) // it is its own inverse
		return data
	}
	var decoded, encoded [256]byte
	for i := range decoded {
		decoded[i] = byte(i)
	}
	pst.Decode(decoded[:], permuted, 0)
	for i, c := range decoded {
		encoded[c] = byte(i)
	}
	for i, c := range data {
		data[i] = encoded[c]
	}
	return data
}

func (b *builder) block(data []byte, isInternal bool) uint64 {
	b.lastID += 4
	id, size := b.lastID, len(data)
	if isInternal {
		id |= 2
	} else {
		data = b.encode(data, id)
	}
	if b.version == largeVersion && size > 200 {
		var packed bytes.Buffer
		w := zlib.NewWriter(&packed)
		_, _ = w.Write(data)
		_ = w.Close()
		if packed.Len() < size {
			data = packed.Bytes()
		}
	}
	trailer, counts := b.trailer(uint16(len(data)), id, data), pack(uint16(len(data)), uint16(2))
	if b.version == largeVersion {
		trailer, counts = pack(trailer, uint16(2), uint16(size), uint32(0)), pack(uint16(len(data)), uint16(size), uint16(2))
	}
	b.blocks = append(b.blocks, row{id, padTo(pack(b.ids(id, uint64(len(b.file))), counts), by(b, 12, 24, 24))})
	stored := roundUp(len(data)+len(trailer), by(b, 64, 64, 512))
	b.file = append(append(b.file, padTo(data, stored-len(trailer))...), trailer...)
	return id
}

// data writes the blocks of a node, under as many levels of lists as they need.
func (b *builder) data(blocks [][]byte) uint64 {
	if len(blocks) == 1 {
		return b.block(blocks[0], false)
	}
	level, perRow := byte(1), 1
	if len(blocks) > b.fanOut {
		level, perRow = 2, b.fanOut
	}
	var ids []uint64
	for group := range slices.Chunk(blocks, perRow) {
		if level == 2 && len(group) == 1 {
			ids = append(ids, b.dataList(1, len(group[0]), b.data(group)))
		} else {
			ids = append(ids, b.data(group))
		}
	}
	return b.dataList(level, len(slices.Concat(blocks...)), ids...)
}

func (b *builder) dataList(level byte, size int, ids ...uint64) uint64 {
	return b.block(pack(byte(1), level, uint16(len(ids)), uint32(size), b.ids(ids...)), true)
}

// node is one whose blocks are written.
type node struct{ id, data, subnodes uint64 }

func (b *builder) subnodes(nodes []node) uint64 {
	list := func(level byte, count int, rows []byte) uint64 {
		return b.block(pack(padTo(pack(byte(2), level, uint16(count)), by(b, 4, 8, 8)), rows), true)
	}
	if len(nodes) == 0 {
		return 0
	}
	slices.SortFunc(nodes, func(a, b node) int { return cmp.Compare(a.id, b.id) })
	var rows []byte
	if len(nodes) <= b.fanOut {
		for _, n := range nodes {
			rows = append(rows, b.ids(n.id, n.data, n.subnodes)...)
		}
		return list(0, len(nodes), rows)
	}
	count := 0
	for group := range slices.Chunk(nodes, b.fanOut) {
		rows, count = append(rows, b.ids(group[0].id, b.subnodes(group))...), count+1
	}
	return list(1, count, rows)
}

func (b *builder) add(n node, parent uint64) {
	b.nodes = append(b.nodes, row{n.id, padTo(pack(b.ids(n.id, n.data, n.subnodes), uint32(parent)), by(b, 16, 32, 32))})
}

// tree returns the id and offset of the root, and adds the offset of each page to a list.
func (b *builder) tree(pageType uint16, rows []row, level byte, offsets *[]int) []byte {
	size, countsAt, trailerAt := by(b, 512, 512, 4096), by(b, 496, 488, 4056), by(b, 500, 496, 4072)
	slices.SortFunc(rows, byKey)
	var above []row
	for group := range slices.Chunk(rows, b.fanOut) {
		var page []byte
		for _, r := range group {
			page = append(page, r.data...)
		}
		rowSize := len(group[0].data)
		counts := pack(byte(len(group)), byte(countsAt/rowSize))
		if b.version == largeVersion {
			counts = pack(uint16(len(group)), uint16(countsAt/rowSize))
		}
		page = padTo(pack(padTo(page, countsAt), counts, byte(rowSize), level), trailerAt)
		b.lastID += 4
		b.file = padTo(b.file, roundUp(len(b.file), size))
		*offsets = append(*offsets, len(b.file))
		above = append(above, row{group[0].key, b.ids(group[0].key, b.lastID, uint64(len(b.file)))})
		b.file = append(b.file, padTo(pack(page, b.trailer(pageType<<8|pageType, b.lastID, page)), size)...)
	}
	if len(above) == 1 {
		return above[0].data[by(b, 4, 8, 8):]
	}
	return b.tree(pageType, above, level+1, offsets)
}

// finish writes the B-trees and the header. More may be added after it, as Outlook would.
func (b *builder) finish() []byte {
	b.nodePages, b.blockPages = nil, nil
	nodes := b.tree(0x81, b.nodes, 0, &b.nodePages)
	blocks := b.tree(0x80, b.blocks, 0, &b.blockPages)
	copy(b.file, pack([]byte("!BDN\x00\x00\x00\x00"), []byte(by(b, "SM", "SM", "SO")), b.version, uint16(19), []byte{1, 1}))
	copy(b.file[by(b, 168, 184, 184):], pack(b.ids(uint64(len(b.file)), 0, 0, 0), nodes, blocks))
	copy(b.file[by(b, 460, 512, 512):], []byte{0x80, b.encoding})
	le.PutUint32(b.file[4:], checksum(b.file[8:][:471]))
	le.PutUint32(b.file[524:], checksum(b.file[8:524]))
	return bytes.Clone(b.file)
}
