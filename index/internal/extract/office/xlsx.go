package office

import (
	"errors"
	"strconv"
	"strings"

	"dowsefs/index/internal/extract/cells"
	"dowsefs/index/internal/extract/document"
)

// Xlsx reads an Excel workbook or template.
func Xlsx(d *document.Document) error {
	return readOOXML(d, func(c *container, main string, links []relationship) {
		var w workbook
		for _, l := range links {
			switch {
			case !c.has(l.target): // a cell that needs it says so
			case l.kind == "sharedStrings" && c.take(l.target):
				d.Report(c.stream(l.target, rules{"si": w.shared.add, "sstItem": w.shared.add}))
			case l.kind == "styles" && c.take(l.target):
				d.Report(w.readStyles(c, l.target))
			}
		}
		var sheets []element
		d.Report(c.scan(main, func(e element) {
			if e.Name.Local == "sheet" {
				sheets = append(sheets, e)
			} else if e.Name.Local == "workbookPr" && e.attr("date1904") != "" {
				w.date1904 = isTrue(e.attr("date1904"))
			}
		}))
		parts := partsWith(map[string]rules{
			"drawing":         drawingRules,
			"comments":        commentRules(),
			"threadedComment": {"text": escapedLine},
			"person":          {"person": labelled("displayName")},
		})
		byID, sheetRules, whole := targets(links), w.sheetRules(), len(sheets) > 0
		for _, sheet := range sheets {
			d.Line(unescape(sheet.attr("name")))
			// The macro modules of Excel 5 are sheets without a part.
			if name := byID[sheet.link()]; sheet.link() != "" && c.take(name) {
				err := c.stream(name, sheetRules)
				d.Report(err)
				whole = whole && err == nil
				more, err := c.relationships(name)
				d.Report(err)
				c.follow(more, parts)
			}
		}
		c.follow(links, parts)
		if !whole {
			w.shared.writeUnused(d)
		}
	})
}

// workbook has what the cells of all sheets refer to.
type workbook struct {
	shared sharedStrings
	// styles has the id of each cell style's number format.
	styles   []int
	codes    map[int]string
	formats  map[int]cells.Format
	date1904 bool
}

func (w *workbook) readStyles(c *container, name string) error {
	w.codes, w.formats = map[int]string{}, map[int]cells.Format{}
	id := func(e element) int {
		n, _ := strconv.Atoi(e.attr("numFmtId"))
		return n
	}
	return c.stream(name, rules{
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

func (w *workbook) format(style string) cells.Format {
	i, _ := strconv.Atoi(style)
	if i < 0 || i >= len(w.styles) {
		return cells.Format{}
	}
	id := w.styles[i]
	f, ok := w.formats[id]
	if !ok {
		f = cells.ParseFormat(id, w.codes[id])
		w.formats[id] = f
	}
	return f
}

func (w *workbook) sheetRules() rules {
	return rules{}.with(rules{
		"c":                w.cell,
		"AlternateContent": firstAlternative,
		"dataValidation":   labelled("promptTitle", "prompt"),
		"oddHeader oddFooter evenHeader evenFooter firstHeader firstFooter": func(s *streamer, _ element) {
			s.put(cells.HeaderText(unescape(s.content())))
		},
	})
}

func (w *workbook) cell(s *streamer, cell element) {
	s.each(func(e element) {
		switch e.Name.Local {
		case "is":
			s.put(richText(s))
		case "v":
			s.put(w.value(s, cell, s.content()))
		default:
			s.skip()
		}
	})
}

func (w *workbook) value(s *streamer, cell element, stored string) string {
	trimmed := strings.TrimSpace(stored)
	if trimmed == "" {
		return ""
	}
	switch cell.attr("t") {
	case "s":
		text, ok := w.shared.use(trimmed)
		if !ok {
			s.d.Report(errors.New("a cell names a shared string that is missing"))
		}
		return text
	case "b":
		return strings.ToUpper(strconv.FormatBool(isTrue(trimmed)))
	case "d":
		if serial, ok := serialOf(trimmed); ok {
			if spelled := w.format(cell.attr("s")).Text(serial, false); spelled != (cells.Format{}).Text(serial, false) {
				return spelled
			}
		}
		return isoDate(trimmed)
	case "n", "":
		return number(trimmed, w.format(cell.attr("s")), w.date1904)
	}
	return unescape(stored)
}
