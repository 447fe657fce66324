package pst

import (
	"bytes"
	"io"
	"iter"
)

// Property is one of [MS-OXPROPS]. Its value is read when it is asked for.
type Property struct {
	Tag, Type uint16

	owner *Node
	// inline is a value that lies in its record or row. Any other is in the item of the
	// heap, or in the subnode, with the id in place.
	inline []byte
	place  uint32
}

const typeObject = 0x0d

// fixedSizes has the types of numbers and times.
var fixedSizes = map[uint16]int{0x02: 2, 0x03: 4, 0x04: 4, 0x05: 8, 0x06: 8, 0x07: 8, 0x0a: 4, 0x0b: 1, 0x14: 8, 0x40: 8}

// property takes the bytes that a record or a row has for a value, which are at least
// four unless the value fits.
func (n *Node) property(tag, kind uint16, field []byte) (Property, bool) {
	p := Property{Tag: tag, Type: kind, owner: n}
	size, isFixed := fixedSizes[kind]
	switch {
	case isFixed && size <= len(field):
		p.inline = bytes.Clone(field[:size])
	case len(field) >= 4:
		p.place = le.Uint32(field)
	default:
		return p, false
	}
	return p, true
}

// Properties gives those of a folder, a message or an attachment.
func (n Node) Properties() iter.Seq[Property] {
	return func(yield func(Property) bool) {
		for key, value := range n.records(n.root(propertyHeap), 2, 6) {
			p, _ := n.property(le.Uint16(key), le.Uint16(value), value[2:6])
			if !yield(p) {
				return
			}
		}
	}
}

// Open gives the bytes of the value. Those of an object are an OLE file, unless it is a message.
func (p Property) Open() io.Reader {
	s := p.owner.s
	switch {
	case p.inline != nil:
		return bytes.NewReader(p.inline)
	case p.Type == typeObject:
		return s.data(p.Object().data)
	case p.place&typeMask == 0:
		item := p.owner.item(p.place)
		s.d.Unpacked(int64(len(item)))
		return bytes.NewReader(item)
	}
	return s.data(p.owner.requiredSubnode(p.place).data)
}

// Object returns the message that is the value of an attachment's data.
func (p Property) Object() Node {
	var id [4]byte
	copy(id[:], p.owner.item(p.place))
	return p.owner.requiredSubnode(le.Uint32(id[:]))
}

// requiredSubnode returns an empty node for one that is lost.
func (n Node) requiredSubnode(id uint32) Node {
	inner, found := n.subnode(id)
	if !found {
		n.s.damaged()
		return Node{s: n.s}
	}
	return inner
}

// Values splits a property that has many strings, or many runs of bytes.
func (p Property) Values() [][]byte {
	const maxSize = 1 << 20
	data, _ := io.ReadAll(io.LimitReader(p.Open(), maxSize)) // it has no errors
	if len(data) < 4 {
		return nil
	}
	count := int64(le.Uint32(data))
	if 4+4*count > int64(len(data)) {
		p.owner.s.damaged()
		return nil
	}
	values, end := make([][]byte, count), uint32(len(data))
	for i := count - 1; i >= 0; i-- {
		start := le.Uint32(data[4+4*i:])
		if start > end {
			p.owner.s.damaged()
			continue
		}
		values[i], end = data[start:end], start
	}
	return values
}
