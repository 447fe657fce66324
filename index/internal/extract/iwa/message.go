package iwa

import (
	"iter"
	"math"

	"google.golang.org/protobuf/encoding/protowire"
)

// message is a protocol buffer. A field that it lacks is empty or zero, and it ends where it is damaged.
type message []byte

// values gives each value of a field, as it is on the wire.
func (m message) values(field protowire.Number, wire protowire.Type) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for rest := m; len(rest) > 0; {
			number, kind, tagSize := protowire.ConsumeTag(rest)
			if tagSize < 0 {
				return
			}
			size := protowire.ConsumeFieldValue(number, kind, rest[tagSize:])
			if size < 0 {
				return
			}
			if number == field && kind == wire && !yield(rest[tagSize:tagSize+size]) {
				return
			}
			rest = rest[tagSize+size:]
		}
	}
}

func (m message) first(field protowire.Number, wire protowire.Type) []byte {
	for value := range m.values(field, wire) {
		return value
	}
	return nil
}

// children gives the messages or strings of a repeated field.
func (m message) children(field protowire.Number) iter.Seq[message] {
	return func(yield func(message) bool) {
		for value := range m.values(field, protowire.BytesType) {
			child, _ := protowire.ConsumeBytes(value)
			if !yield(child) {
				return
			}
		}
	}
}

// child returns a message, a string or bytes.
func (m message) child(field protowire.Number) message {
	child, _ := protowire.ConsumeBytes(m.first(field, protowire.BytesType))
	return child
}

// super returns the base class's part of a message, which most have first.
func (m message) super() message { return m.child(1) }

func (m message) number(field protowire.Number) uint64 {
	value, _ := protowire.ConsumeVarint(m.first(field, protowire.VarintType))
	return value
}

func (m message) flag(field protowire.Number) bool { return m.number(field) != 0 }

func (m message) float(field protowire.Number) (value float64, isSet bool) {
	bits, size := protowire.ConsumeFixed64(m.first(field, protowire.Fixed64Type))
	return math.Float64frombits(bits), size > 0
}

// reference returns the object that a field leads to.
func (m message) reference(field protowire.Number) id { return id(m.child(field).number(1)) }

// references is reference for a repeated field.
func (m message) references(field protowire.Number) iter.Seq[id] {
	return func(yield func(id) bool) {
		for child := range m.children(field) {
			if !yield(id(child.number(1))) {
				return
			}
		}
	}
}
