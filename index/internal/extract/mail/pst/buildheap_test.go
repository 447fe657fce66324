package pst_test

import (
	"maps"
	"slices"
	"time"
	"unicode/utf16"

	"golang.org/x/text/encoding/charmap"
)

// properties have values of the types uint32, time.Time, string, []string, []byte and object.
type properties map[uint16]any

// object is the subnode that holds an attached message or an OLE file.
type object uint32

// heap gathers the items and the subnodes of a node.
type heap struct {
	*builder
	items    [][][]byte
	subnodes []node
}

const largestItem = 3580

func (b *builder) heap() *heap { return &heap{builder: b, items: make([][][]byte, 1)} }

func (h *heap) item(data []byte) uint32 {
	used := 100
	for _, item := range h.items[len(h.items)-1] {
		used += len(item) + 2
	}
	if used+len(data) > 8176 {
		h.items = append(h.items, nil)
	}
	last := len(h.items) - 1
	h.items[last] = append(h.items[last], data)
	return uint32(last<<by(h.builder, 16, 16, 19) | len(h.items[last])<<5)
}

// place puts data in an item, or else in a subnode whose blocks hold whole units.
func (h *heap) place(data []byte, unit int) uint32 {
	if len(data) == 0 {
		return 0
	}
	if len(data) <= largestItem {
		return h.item(data)
	}
	id := uint32(0x400+len(h.subnodes))<<5 | 0x1f
	blocks := slices.Collect(slices.Chunk(data, h.blockSize()/unit*unit))
	h.subnodes = append(h.subnodes, node{id: uint64(id), data: h.data(blocks)})
	return id
}

// heapTree returns the item that is the header of a B-tree of records.
func (h *heap) heapTree(keySize, valueSize int, records [][]byte) uint32 {
	var root uint32
	levels := -1
	for len(records) > 0 && (levels < 0 || len(records) > 1) {
		var above [][]byte
		for group := range slices.Chunk(records, largestItem/8) {
			root = h.item(slices.Concat(group...))
			above = append(above, pack(group[0][:keySize], root))
		}
		records, levels = above, levels+1
	}
	return h.item(pack([]byte{0xb5, byte(keySize), byte(valueSize), byte(max(levels, 0))}, root))
}

func (h *heap) node(id uint64, content byte, root uint32) node {
	var blocks [][]byte
	for i, items := range h.items {
		block := make([]byte, 2)
		if i == 0 {
			block = pack(block, []byte{0xec, content}, root, uint32(0))
		}
		offsets := []uint16{uint16(len(block))}
		for _, item := range items {
			block = append(block, item...)
			offsets = append(offsets, uint16(len(block)))
		}
		block = padTo(block, roundUp(len(block), 2))
		le.PutUint16(block, uint16(len(block)))
		blocks = append(blocks, pack(block, uint16(len(items)), uint16(0), offsets))
	}
	return node{id, h.data(blocks), h.builder.subnodes(h.subnodes)}
}

func wide(text string) []byte { return pack(utf16.Encode([]rune(text))) }

// text is in the Cyrillic code page in an ANSI store.
func (h *heap) text(s string) (kind uint16, data []byte) {
	if h.version != ansiVersion {
		return 0x1f, wide(s)
	}
	data, _ = charmap.Windows1251.NewEncoder().Bytes([]byte(s))
	return 0x1e, data
}

// value returns the type of a value, and the four bytes that stand for it.
func (h *heap) value(v any) (kind uint16, field uint32) {
	var data []byte
	switch v := v.(type) {
	case uint32:
		return 0x03, v
	case time.Time:
		kind, data = 0x40, pack((v.Unix()+11_644_473_600)*10_000_000)
	case object:
		kind, data = 0x0d, pack(v, uint32(0))
	case []byte:
		kind, data = 0x102, v
	case string:
		kind, data = h.text(v)
	case []string:
		var texts []byte
		data = pack(uint32(len(v)))
		for _, s := range v {
			single, text := h.text(s)
			kind, data, texts = 0x1000|single, pack(data, uint32(4+4*len(v)+len(texts))), append(texts, text...)
		}
		data = append(data, texts...)
	}
	return kind, h.place(data, 1)
}

func (b *builder) object(id uint64, values properties, subnodes ...node) node {
	h := b.heap()
	h.subnodes = subnodes
	var records [][]byte
	for _, tag := range slices.Sorted(maps.Keys(values)) {
		kind, field := h.value(values[tag])
		records = append(records, pack(tag, kind, field))
	}
	return h.node(id, 0xbc, h.heapTree(2, 6, records))
}

const tagRowID = 0x67f2

// table has a column for each tag of the rows, which all have their id.
func (b *builder) table(id uint64, rows []properties) node {
	h, kinds := b.heap(), map[uint16]uint16{}
	tags := []uint16{tagRowID}
	for _, r := range rows {
		for _, tag := range slices.Sorted(maps.Keys(r)) {
			if !slices.Contains(tags, tag) {
				tags = append(tags, tag)
			}
		}
	}
	bitsAt, rowSize := 4*len(tags), 4*len(tags)+(len(tags)+7)/8
	var matrix, columns []byte
	var index [][]byte
	for i, r := range rows {
		cells := make([]byte, rowSize)
		for column, tag := range tags {
			if r[tag] != nil {
				kind, field := h.value(r[tag])
				kinds[tag] = kind
				le.PutUint32(cells[4*column:], field)
				cells[bitsAt+column/8] |= 0x80 >> (column % 8)
			}
		}
		matrix, index = append(matrix, cells...), append(index, pack(cells[:4], uint32(i))[:by(b, 6, 8, 8)])
	}
	for column, tag := range tags {
		columns = pack(columns, kinds[tag], tag, uint16(4*column), byte(4), byte(column))
	}
	ends := []uint16{uint16(bitsAt), uint16(bitsAt), uint16(bitsAt), uint16(rowSize)}
	header := pack([]byte{0x7c, byte(len(tags))}, ends, h.heapTree(4, by(b, 2, 4, 4), index), h.place(matrix, rowSize), uint32(0), columns)
	return h.node(id, 0x7c, h.item(header))
}

// The properties that the tests give values.
const (
	tagClass, tagSubject, tagSent, tagSenderName, tagSenderAddress = 0x001a, 0x0037, 0x0039, 0x0042, 0x0065
	tagRecipientType, tagBody, tagHTML, tagName, tagAddress        = 0x0c15, 0x1000, 0x1013, 0x3001, 0x3003
	tagData, tagMethod, tagFileName, tagCompany, tagPage           = 0x3701, 0x3705, 0x3707, 0x3a16, 0x3ffd
	// These have names, which newStore gives them.
	tagLocation, tagCategories, tagUnseen = 0x8000, 0x8001, 0x8002
)

type message struct {
	values      properties
	recipients  []properties
	attachments []attachment
}

// attachment is a file, or else a message.
type attachment struct {
	name    string
	content []byte
	message *message
}

func (b *builder) message(id uint64, m message) node {
	const firstAttachment, inner, recipientTable, attachmentTable = 0x8025, 0x200044, 0x692, 0x671
	var subnodes []node
	var recipients, attachments []properties
	for i, r := range m.recipients {
		recipients = append(recipients, maps.Clone(r))
		recipients[i][tagRowID] = uint32(i + 1)
	}
	for i, a := range m.attachments {
		id := uint32(firstAttachment + i<<5)
		values := properties{tagFileName: a.name, tagMethod: uint32(1), tagData: a.content}
		var below []node
		if a.message != nil {
			values[tagMethod], values[tagData], below = uint32(5), object(inner), []node{b.message(inner, *a.message)}
		}
		subnodes = append(subnodes, b.object(uint64(id), values, below...))
		attachments = append(attachments, properties{tagRowID: id, tagMethod: values[tagMethod]})
	}
	if len(recipients) > 0 {
		subnodes = append(subnodes, b.table(recipientTable, recipients))
	}
	if len(attachments) > 0 {
		subnodes = append(subnodes, b.table(attachmentTable, attachments))
	}
	values := properties{tagClass: "IPM.Note", tagPage: uint32(1251)}
	maps.Copy(values, m.values)
	return b.object(id, values, subnodes...)
}

const rootFolder, topFolder = 0x122, 0x8022

func folderID(n int) uint64  { return uint64(0x402+n)<<5 | 2 }
func messageID(n int) uint64 { return uint64(0x10001+n)<<5 | 4 }

func (b *builder) addFolder(id, parent uint64, name string) {
	const tagCount = 0x3602
	b.add(b.object(id, properties{tagName: name, tagCount: uint32(1)}), parent)
}

func (b *builder) addMessage(n int, folder uint64, m message) {
	b.add(b.message(messageID(n), m), folder)
}

// newStore has no folder but the top one, and has a password.
func newStore(v variant) *builder {
	const tagSubtree, tagPassword = 0x35e0, 0x67ff
	b := newBuilder(v)
	b.add(b.object(0x21, properties{tagName: "Store", tagSubtree: pack([20]byte{}, uint32(topFolder)), tagPassword: uint32(7)}), 0)
	entries := pack([]uint32{0x8208, 6, 0, 1<<16 | 5, 0x8554, 2<<16 | 6})
	b.add(b.object(0x61, properties{2: make([]byte, 16), 3: entries, 4: pack(uint32(16), wide("Keywords"))}), 0)
	b.addFolder(rootFolder, rootFolder, "")
	b.addFolder(topFolder, rootFolder, "Top of Outlook data file")
	return b
}
