package pst

import (
	"bytes"
	"iter"
	"slices"
)

// What a heap holds.
const tableHeap, propertyHeap = 0x7c, 0xbc

// root returns the item of a node's heap from which the others are reached, or nil.
func (n Node) root(content byte) []byte {
	const heapSignature = 0xec
	header := n.s.dataBlock(n.data, 0)
	if len(header) < 8 || header[2] != heapSignature || header[3] != content {
		n.s.damaged()
		return nil
	}
	return n.item(le.Uint32(header[4:]))
}

// item returns an item of a node's heap. The id 0 stands for an empty one.
func (n Node) item(id uint32) []byte {
	const typeBits = 5
	if id == 0 {
		return nil
	}
	number := int(id>>typeBits) & (1<<n.s.itemBits - 1)
	item, found := itemIn(n.s.dataBlock(n.data, int(id>>(typeBits+n.s.itemBits))), number)
	if !found {
		n.s.damaged()
	}
	return item
}

// itemIn goes by a block's map of its items, which count from 1.
func itemIn(block []byte, number int) (item []byte, found bool) {
	if len(block) < 2 || number == 0 {
		return nil, false
	}
	itemMap := block[min(int(le.Uint16(block)), len(block)):]
	if len(itemMap) < 6+2*number || number > int(le.Uint16(itemMap)) {
		return nil, false
	}
	start, end := int(le.Uint16(itemMap[2+2*number:])), int(le.Uint16(itemMap[4+2*number:]))
	if start > end || end > len(block) {
		return nil, false
	}
	return block[start:end], true
}

// heapTree is a walk over a B-tree whose pages are the items of a heap.
type heapTree struct {
	Node
	keySize, valueSize int
	seen               map[uint32]bool
}

// records gives the keys and values of the B-tree with that header, if they are large enough.
func (n Node) records(header []byte, keySize, minValueSize int) iter.Seq2[[]byte, []byte] {
	const treeSignature = 0xb5
	return func(yield func(key, value []byte) bool) {
		if len(header) < 8 || !bytes.HasPrefix(header, []byte{treeSignature, byte(keySize)}) || int(header[2]) < minValueSize {
			n.s.damaged()
			return
		}
		t := heapTree{n, keySize, int(header[2]), map[uint32]bool{}}
		t.walk(le.Uint32(header[4:]), int(header[3]), yield)
	}
}

func (t heapTree) walk(id uint32, level int, yield func(key, value []byte) bool) (goOn bool) {
	if t.seen[id] || len(t.seen) == maxRows {
		t.s.damaged()
		return false
	}
	t.seen[id] = true
	size := t.keySize + t.valueSize
	if level > 0 {
		size = t.keySize + 4
	}
	item := t.item(id)
	t.s.d.Unpacked(int64(len(item)))
	for record := range slices.Chunk(item[:len(item)-len(item)%size], size) {
		key, value := record[:t.keySize], record[t.keySize:]
		if level > 0 {
			goOn = t.walk(le.Uint32(value), level-1, yield)
		} else {
			goOn = yield(key, value)
		}
		if !goOn {
			return false
		}
	}
	return true
}
