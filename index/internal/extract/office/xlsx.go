package office

import (
	"strconv"
	"strings"

	"dowsefs/index/internal/extract/cells"
	"dowsefs/index/internal/extract/document"
)

// Xlsx reads an Excel workbook or template.
func Xlsx(d *document.Document) error {
	return readOOXML(d, func(c *container, main string, links []relationship) {
		w := newWorkbook(c)
		w.write(xmlParts{w}, main, links)
	})
}

// xmlParts reads those of a workbook in XML.
type xmlParts struct{ *workbook }

func (w xmlParts) readStrings(name string) error {
	return w.stream(name, rules{}.with(rules{"si sstItem": func(s *streamer, _ element) {
		if err := w.shared.add(richText(s)); err != nil {
			s.err = err
		}
	}}))
}

func (w xmlParts) readSheetList(name string) (sheets []sheet, err error) {
	err = w.scan(name, func(e element) {
		if e.Name.Local == "sheet" {
			sheets = append(sheets, sheet{name: unescape(e.attr("name")), link: e.link()})
		} else if e.Name.Local == "workbookPr" && e.attr("date1904") != "" {
			w.date1904 = isTrue(e.attr("date1904"))
		}
	})
	return sheets, err
}

func (w xmlParts) readComments(name string) error { return w.stream(name, commentRules()) }

func (w xmlParts) readStyles(name string) error {
	id := func(e element) int {
		n, _ := strconv.Atoi(e.attr("numFmtId"))
		return n
	}
	return w.stream(name, rules{
		"AlternateContent": firstAlternative,
		"cellStyleXfs":     skip,
		"dxfs":             skip,
		"extLst":           skip,
		"numFmt": func(s *streamer, e element) {
			w.codes[id(e)] = e.attr("formatCode")
			s.skip()
		},
		"xf": func(s *streamer, e element) {
			w.styles = append(w.styles, id(e))
			s.skip()
		},
	})
}

func (w xmlParts) formatOf(cell element) cells.Format {
	style, _ := strconv.Atoi(cell.attr("s"))
	return w.format(style)
}

func (w xmlParts) readSheet(name string) error {
	return w.stream(name, rules{}.with(rules{
		"c":                w.cell,
		"AlternateContent": firstAlternative,
		"dataValidation":   labelled("promptTitle", "prompt"),
		"oddHeader oddFooter evenHeader evenFooter firstHeader firstFooter": func(s *streamer, _ element) {
			s.put(cells.HeaderText(unescape(s.content())))
		},
	}))
}

func (w xmlParts) cell(s *streamer, cell element) {
	s.each(func(e element) {
		switch e.Name.Local {
		case "is":
			s.put(richText(s))
		case "v":
			s.put(w.value(cell, s.content()))
		default:
			s.skip()
		}
	})
}

func (w xmlParts) value(cell element, stored string) string {
	trimmed := strings.TrimSpace(stored)
	if trimmed == "" {
		return ""
	}
	switch cell.attr("t") {
	case "s":
		index, err := strconv.Atoi(trimmed)
		if err != nil {
			index = -1
		}
		return w.sharedString(index)
	case "b":
		return cells.Boolean(isTrue(trimmed))
	case "d":
		if serial, ok := serialOf(trimmed); ok {
			if spelled := w.formatOf(cell).Text(serial, false); spelled != (cells.Format{}).Text(serial, false) {
				return spelled
			}
		}
		return isoDate(trimmed)
	case "n", "":
		return number(trimmed, w.formatOf(cell), w.date1904)
	}
	return unescape(stored)
}
