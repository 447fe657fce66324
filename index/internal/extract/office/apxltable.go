package office

import (
	"cmp"
	"strconv"

	"dowsefs/index/internal/extract/cells"
)

// cellFormats are those that a cell style has for each kind of value.
type cellFormats struct{ number, date cells.Format }

// tableRules know each cell by its short name of iWork '09, and by the long one before that.
func (a *apxl) tableRules() rules {
	return rules{}.with(rules{
		"tabular-model": func(s *streamer, e element) {
			if isTrue(e.attr("name-is-visible")) || a.isOnSheet {
				a.put(s, e.attr("name"))
			}
			s.children()
		},
		"cell-style":                      a.cellStyle,
		"number-format number-format-ref": a.format(&a.current.number, numberFormat),
		"date-format date-format-ref":     a.format(&a.current.date, dateFormat),
		"cf cf-ref":                       a.resultFormat,
		"cell-style-ref":                  a.cellStyleReference,
		"ct":                              a.labelled("s"),
		"cell-text":                       a.labelled("string"),
		"f formula-cell":                  a.cell(func(element) string { return "" }),
		"n rn sl st number-cell result-number-cell": a.cell(a.numberText),
		"d rd date-cell result-date-cell":           a.cell(a.dateText),
		"du":                                        a.cell(durationText),
		"b cb rb bool-cell result-bool-cell":        a.cell(booleanText),
		"fo formula":                                skip,
		"menu-choices":                              a.menu,
		"proxied-cell-ref":                          a.chosen,
	})
}

func (a *apxl) cellStyle(s *streamer, e element) {
	a.current = a.namedStyles[e.attr("parent-ident")]
	s.children()
	a.styles[e.attr("ID")] = a.current
	if name := e.attr("ident"); name != "" {
		a.namedStyles[name] = a.current
	}
}

func (a *apxl) cellStyleReference(s *streamer, e element) {
	a.current = a.styles[e.attr("IDREF")]
	s.skip()
}

// resultFormat reads the format that a formula has taken over from its operands.
func (a *apxl) resultFormat(s *streamer, e element) {
	if known, isKnown := a.styles[e.attr("IDREF")]; isKnown {
		a.current = known
	}
	s.children()
	if id := e.attr("ID"); id != "" {
		a.styles[id] = a.current
	}
}

// format is for an element that defines a format, or refers to one.
func (a *apxl) format(current *cells.Format, parse func(element) cells.Format) rule {
	return func(s *streamer, e element) {
		if id := e.attr("IDREF"); id != "" {
			*current = a.formats[id]
		} else {
			*current = parse(e)
			a.formats[e.attr("ID")] = *current
		}
		s.skip()
	}
}

func numberFormat(e element) cells.Format {
	notation, _ := strconv.Atoi(e.attr("format-type"))
	places, _ := strconv.Atoi(e.attr("format-decimal-places"))
	return cells.NumberFormat(cells.Notation(notation), places, isTrue(e.attr("format-show-thousands-separator")))
}

func dateFormat(e element) cells.Format { return cells.DatePattern(e.attr("fmt")) }

// cell spells a value after its children, which may have its format. A result has its formula's style.
func (a *apxl) cell(spell func(element) string) rule {
	return func(s *streamer, e element) {
		if style := e.attr("s"); style != "" {
			a.current = a.styles[style]
		}
		s.children()
		a.put(s, spell(e))
	}
}

func storedValue(cell element) string { return cmp.Or(cell.attr("v"), cell.attr("value")) }

func (a *apxl) numberText(cell element) string {
	return number(storedValue(cell), a.current.number, false)
}

func (a *apxl) dateText(cell element) string {
	seconds, err := strconv.ParseFloat(cell.attr("cell-date"), 64)
	if err != nil {
		return ""
	}
	return a.current.date.DateText(seconds)
}

func durationText(cell element) string {
	seconds, err := strconv.ParseFloat(cell.attr("du"), 64)
	if err != nil {
		return ""
	}
	return cells.DurationText(seconds)
}

func booleanText(cell element) string { return cells.Boolean(isTrue(storedValue(cell))) }

// menu holds the entries of a pop-up menu, of which its cell shows one.
func (a *apxl) menu(s *streamer, _ element) {
	s.each(func(e element) {
		a.choices[e.attr("ID")] = a.hold(func() { s.apply(e) })
	})
}

func (a *apxl) chosen(s *streamer, e element) {
	if texts := a.choices[e.attr("IDREF")]; len(texts) > 0 {
		s.d.Unpacked(int64(len(texts[0]))) // many cells may show one
		a.put(s, texts[0])
	}
	s.skip()
}
