package pst

import "slices"

// table is a node whose heap holds rows of properties.
type table struct {
	*Node
	rows []row
	// columns has eight bytes for each: a type and a tag, the offset and size in a row, and
	// the number of the bit that says if a row has a value.
	columns []byte
	// matrix is the item or the subnode that holds the rows.
	matrix          uint32
	bitsAt, rowSize int
}

type row struct {
	id    uint32
	index int
}

// table returns an empty one if it is lost.
func (n Node) table() table {
	const headerSize = 22
	t, header := table{Node: &n}, n.root(tableHeap)
	if len(header) < headerSize || len(header) < headerSize+8*int(header[1]) || le.Uint16(header[8:]) == 0 {
		n.s.damaged()
		return t
	}
	t.bitsAt, t.rowSize = int(le.Uint16(header[6:])), int(le.Uint16(header[8:]))
	t.matrix, t.columns = le.Uint32(header[14:]), header[headerSize:][:8*int(header[1])]
	for id, index := range n.records(n.item(le.Uint32(header[10:])), 4, 2) {
		if len(t.rows) == maxRows {
			n.s.damaged()
			break
		}
		t.rows = append(t.rows, row{le.Uint32(id), int(le.Uint16(index))})
	}
	return t
}

// bytesOf returns nil for a row that is lost. No row lies across two blocks.
func (t table) bytesOf(r row) []byte {
	var block []byte
	index := r.index
	if t.matrix&typeMask == 0 {
		block = t.item(t.matrix)
	} else if holder, found := t.subnode(t.matrix); found {
		perBlock := max(len(t.s.dataBlock(holder.data, 0))/t.rowSize, 1)
		block, index = t.s.dataBlock(holder.data, index/perBlock), index%perBlock
	}
	if (index+1)*t.rowSize > len(block) {
		t.s.damaged()
		return nil
	}
	return block[index*t.rowSize:][:t.rowSize]
}

func (t table) cells(r row) []Property {
	var cells []Property
	data := t.bytesOf(r)
	t.s.d.Unpacked(int64(len(data) + len(t.columns)))
	for column := range slices.Chunk(t.columns, 8) {
		at, size, bit := int(le.Uint16(column[4:])), int(column[6]), int(column[7])
		bitAt := t.bitsAt + bit/8
		if at+size > len(data) || bitAt >= len(data) || data[bitAt]&(0x80>>(bit%8)) == 0 {
			continue
		}
		if p, ok := t.property(le.Uint16(column[2:]), le.Uint16(column), data[at:at+size]); ok {
			cells = append(cells, p)
		}
	}
	return cells
}
