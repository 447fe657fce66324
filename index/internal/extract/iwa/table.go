package iwa

import (
	"encoding/binary"
	"maps"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"dowsefs/index/internal/extract/cells"
)

// The fields of a data list, and of its entries.
const (
	listEntries, listSegments                                                    = 3, 4
	entryKey, entryString, entryObject, entryFormat, entryRichText, entryComment = 1, 3, 4, 6, 9, 10
)

// list has what the cells of a table refer to by a key.
type list map[uint32]message

func (w *walker) list(name id) list {
	l := list{}
	add := func(m message) {
		for entry := range m.children(listEntries) {
			l[uint32(entry.number(entryKey))] = entry
		}
	}
	whole := w.get(name).message
	add(whole)
	for segment := range whole.references(listSegments) {
		add(w.get(segment).message)
	}
	return l
}

func (w *walker) followList(l list, field protowire.Number) {
	for _, key := range slices.Sorted(maps.Keys(l)) {
		w.follow(l[key], field)
	}
}

// table is one whose cells are being read.
type table struct {
	*walker
	strings             map[uint32][]byte
	richTexts           map[uint32]id
	formats, oldFormats map[uint32]cells.Format
	// menus has the choices of a pop-up menu by the key of its old format.
	menus map[uint32][]string
}

func (w *walker) table(model message) {
	const dataStore, name, showsName = 4, 8, 22
	const tileStorage, strings, oldFormats, menus, richTexts, comments, formats = 3, 4, 11, 16, 17, 19, 22
	const tiles, tile, rows = 1, 2, 5
	// Numbers lists the names of all tables beside their sheets.
	if model.flag(showsName) || w.objects.Program() == Numbers {
		w.line(model.child(name))
	}
	store := model.child(dataStore)
	rich := w.list(store.reference(richTexts))
	old := w.list(store.reference(oldFormats))
	choices := convert(w.list(store.reference(menus)), w.choices)
	t := table{
		walker:     w,
		strings:    convert(w.list(store.reference(strings)), func(entry message) []byte { return entry.child(entryString) }),
		richTexts:  convert(rich, func(entry message) id { return entry.reference(entryRichText) }),
		formats:    convert(w.list(store.reference(formats)), w.format),
		oldFormats: convert(old, w.format),
		menus:      convert(old, func(entry message) []string { return choices[menuOf(entry)] }),
	}
	for entry := range store.child(tileStorage).children(tiles) {
		for row := range w.take(entry.reference(tile)).children(rows) {
			t.row(row)
		}
	}
	w.followList(rich, entryRichText)
	w.followList(w.list(store.reference(comments)), entryComment)
}

func convert[T any](l list, read func(entry message) T) map[uint32]T {
	values := make(map[uint32]T, len(l))
	for key, entry := range l {
		values[key] = read(entry)
	}
	return values
}

// row reads a buffer of cells, by the offset that each column has in it.
func (t table) row(m message) {
	const oldBuffer, oldOffsets, newBuffer, newOffsets, hasWideOffsets = 3, 4, 6, 7, 8
	const noCell = 0xffff
	buffer, offsets, unit := m.child(newBuffer), m.child(newOffsets), 1
	if offsets == nil {
		buffer, offsets = m.child(oldBuffer), m.child(oldOffsets)
	}
	if m.flag(hasWideOffsets) {
		unit = 4
	}
	for ; len(offsets) >= 2; offsets = offsets[2:] {
		offset := int(binary.LittleEndian.Uint16(offsets))
		if offset == noCell {
			continue
		}
		c, err := parseCell(buffer[min(offset*unit, len(buffer)):])
		if err != nil {
			t.lose(err)
			return
		}
		t.cell(c)
	}
}

func (t table) cell(c cell) {
	format := t.formats[c.format]
	if c.isOld {
		format = t.oldFormats[c.format]
	}
	// An old cell with a menu has only the number of its choice.
	choices := t.menus[c.format]
	if c.isOld && c.kind == numberCell && 0 <= c.number && c.number < float64(len(choices)) {
		t.line([]byte(choices[int(c.number)]))
		return
	}
	switch c.kind {
	case textCell:
		t.line(t.strings[c.text]) // healthy files name strings that they lack
	case richTextCell:
		t.visit(t.richTexts[c.richText])
	case numberCell, currencyCell:
		t.d.Line(format.Text(c.number, false))
	case dateCell:
		t.d.Line(format.DateText(c.seconds))
	case durationCell:
		t.d.Line(cells.DurationText(c.number))
	case boolCell:
		t.d.Line(cells.Boolean(c.number != 0))
	}
}
