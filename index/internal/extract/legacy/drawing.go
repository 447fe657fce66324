package legacy

import (
	"iter"
	"strings"
)

// The types of OfficeArt records.
const (
	artShape      = 0xf004
	artProperties = 0xf00b
)

// atom is a record of PowerPoint, or of the OfficeArt drawings of all three formats.
type atom struct {
	kind, instance int
	container      bool
	// short tells that the body has less than its header claims.
	short bool
	body  block
}

const atomHeader = 8

func (b block) atom() atom {
	return atom{
		kind: b.u16(2), instance: b.u16(0) >> 4, container: b.u16(0)&0xf == 0xf,
		short: !b.holds(atomHeader, b.u32(4)), body: b.cut(atomHeader, b.u32(4)),
	}
}

// atoms gives the records that lie side by side in the block.
func (b block) atoms() iter.Seq[atom] {
	return func(yield func(atom) bool) {
		for rest := b; len(rest) >= atomHeader && yield(rest.atom()); {
			rest = rest.from(atomHeader + rest.u32(4))
		}
	}
}

// allAtoms gives the records at any depth, each container before its content.
func (b block) allAtoms() iter.Seq[atom] {
	return func(yield func(atom) bool) {
		for rest := b; len(rest) >= atomHeader; {
			a := rest.atom()
			if !yield(a) {
				return
			}
			// The blob of a tag is not marked as a container, but holds records.
			if rest = rest[atomHeader:]; !a.container && a.kind != rtBinaryTagData {
				rest = rest[len(a.body):]
			}
		}
	}
}

// drawing writes the WordArt of a drawing, which is also what a watermark is.
func (s *storage) drawing(records block) {
	for a := range records.allAtoms() {
		if a.kind == artProperties {
			s.line(wordArt(a))
		}
	}
}

// wordArt returns the text in a table of properties. The long values follow the
// table, in its order.
func wordArt(properties atom) string {
	const gtextUNICODE, fComplex, size = 0xc0, 0x8000, 6
	at := size * properties.instance
	for table := properties.body.cut(0, at); len(table) >= size; table = table[size:] {
		if table.u16(0)&fComplex == 0 {
			continue
		}
		if table.u16(0)&0x3fff == gtextUNICODE {
			text, _, _ := strings.Cut(properties.body.cut(at, table.u32(2)).unicode(2), "\x00")
			return text
		}
		at += table.u32(2)
	}
	return ""
}
