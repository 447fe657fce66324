package iwa

import (
	"slices"

	"dowsefs/index/internal/extract/cells"
)

// format reads an entry in a table's list of formats.
func (w *walker) format(entry message) cells.Format {
	const customUUID = 41
	m := entry.child(entryFormat)
	if custom, isKnown := w.customFormats[string(m.child(customUUID))]; isKnown {
		return custom
	}
	return parseFormat(m)
}

func (w *walker) readCustomFormats(m message) {
	const uuids, formats, defaultFormat = 1, 2, 3
	names := slices.Collect(m.children(uuids))
	for format := range m.children(formats) {
		if len(names) == 0 {
			return
		}
		w.customFormats[string(names[0])] = parseFormat(format.child(defaultFormat))
		names = names[1:]
	}
}

func parseFormat(m message) cells.Format {
	const formatType, places, isGrouped, datePattern, customPattern = 1, 2, 5, 14, 18
	const decimal, scientific, date, customNumber, customDate, customCurrency = 256, 259, 261, 270, 272, 274
	switch t := m.number(formatType); {
	case decimal <= t && t <= scientific:
		return cells.NumberFormat(cells.Notation(t-decimal), int(m.number(places)), m.flag(isGrouped))
	case t == date:
		return cells.DatePattern(string(m.child(datePattern)))
	case t == customDate:
		return cells.DatePattern(string(m.child(customPattern)))
	case t == customNumber, t == customCurrency:
		return cells.NumberPattern(string(m.child(customPattern)))
	}
	return cells.Format{}
}

// menuOf returns the key of the menu that a format shows, or 0.
func menuOf(entry message) uint32 {
	const multipleChoiceList = 39
	return uint32(entry.child(entryFormat).number(multipleChoiceList))
}

// choices reads an entry in a table's list of menus.
func (w *walker) choices(entry message) (texts []string) {
	const oldItems, items, numberValue, stringValue, value = 1, 2, 4, 5, 1
	menu := w.get(entry.reference(entryObject))
	list := slices.Collect(menu.children(items))
	if len(list) == 0 {
		list = slices.Collect(menu.children(oldItems))
	}
	for _, item := range list {
		text := string(item.child(stringValue).child(value))
		if number, isSet := item.child(numberValue).float(value); isSet {
			text = cells.Format{}.Text(number, false)
		}
		texts = append(texts, text)
	}
	return texts
}
