package iwa

import (
	"unicode/utf16"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"
)

// A storage is a text, and tables that give objects to its ranges. An entry holds from its index,
// which counts units of UTF-16, to that of the next.
const attributeEntries, attributeIndex, attributeObject = 1, 1, 2

func (w *walker) storage(m message) {
	const pieces, deletions = 3, 22
	const attachments, footnotes, sections, readings, highlights, overlappingHighlights = 9, 16, 17, 18, 23, 25
	var text []byte
	for piece := range m.children(pieces) {
		text = append(text, piece...)
	}
	deleted := rangesOf(m.child(deletions), func(change id) bool { return change != 0 })
	w.line(shownText(text, deleted))
	for _, table := range []protowire.Number{attachments, footnotes, readings, highlights, overlappingHighlights, sections} {
		w.followEntries(m.child(table), attributeEntries, attributeObject)
	}
}

// ranges has the indexes at which ranges start and end, in turn.
type ranges []uint64

func rangesOf(table message, isWanted func(id) bool) (r ranges) {
	for entry := range table.children(attributeEntries) {
		isInside := len(r)%2 == 1
		if isWanted(entry.reference(attributeObject)) != isInside {
			r = append(r, entry.number(attributeIndex))
		}
	}
	return r
}

// rangeCursor tells whether indexes, which rise, lie in the ranges.
type rangeCursor struct {
	ranges ranges
	passed int
}

func (c *rangeCursor) covers(index uint64) bool {
	for c.passed < len(c.ranges) && c.ranges[c.passed] <= index {
		c.passed++
	}
	return c.passed%2 == 1
}

// shownText leaves out tracked deletions, and the characters that stand for objects. A template's sample
// text stays, as it is printed.
func shownText(text []byte, deleted ranges) []byte {
	const objectMark, lineSeparator, paragraphSeparator = '\ufffc', '\u2028', '\u2029'
	shown := make([]byte, 0, len(text))
	deletion := rangeCursor{ranges: deleted}
	var index uint64
	for _, r := range string(text) {
		switch {
		case deletion.covers(index):
		case r < ' ' && r != '\t', r == lineSeparator, r == paragraphSeparator:
			shown = separated(shown, '\n')
		case r == objectMark:
			shown = separated(shown, ' ')
		default:
			shown = utf8.AppendRune(shown, r)
		}
		index += uint64(utf16.RuneLen(r))
	}
	return shown
}

func separated(text []byte, separator byte) []byte {
	if len(text) == 0 || text[len(text)-1] == '\n' {
		return text
	}
	return append(text, separator)
}
