package office

import (
	"errors"

	"dowsefs/index/internal/extract/cells"
	"dowsefs/index/internal/extract/markup/charset"
)

// workbook has what the cells of all sheets refer to.
type workbook struct {
	*container
	shared sharedStrings
	// styles has the id of each cell style's number format.
	styles   []int
	codes    map[int]string
	formats  map[int]cells.Format
	date1904 bool
}

func newWorkbook(c *container) *workbook {
	return &workbook{container: c, codes: map[int]string{}, formats: map[int]cells.Format{}}
}

// sheet is an entry in a workbook's list. Its link is the id of a relationship.
type sheet struct{ name, link string }

// workbookParts reads the parts in which xlsx and xlsb differ.
type workbookParts interface {
	readStrings(part string) error
	readStyles(part string) error
	readSheetList(part string) ([]sheet, error)
	readSheet(part string) error
	readComments(part string) error
}

func (w *workbook) write(p workbookParts, main string, links []relationship) {
	for _, l := range links {
		switch {
		case !w.has(l.target): // a cell that needs it says so
		case l.kind == "sharedStrings" && w.take(l.target):
			w.d.Report(p.readStrings(l.target))
		case l.kind == "styles" && w.take(l.target):
			w.d.Report(p.readStyles(l.target))
		}
	}
	sheets, err := p.readSheetList(main)
	w.d.Report(err)
	others := partsWith(map[string]rules{
		"drawing":         drawingRules,
		"threadedComment": {"text": escapedLine},
		"person":          {"person": labelled("displayName")},
	})
	byID, whole := targets(links), len(sheets) > 0
	for _, sheet := range sheets {
		name := charset.Clean(w.d, []byte(sheet.name))
		w.d.OnSheet(name)
		w.d.Line(name)
		// The macro modules of Excel 5 are sheets without a part.
		if part := byID[sheet.link]; sheet.link != "" && w.take(part) {
			err := p.readSheet(part)
			w.d.Report(err)
			whole = whole && err == nil
			w.annotations(p, part, others)
		}
	}
	w.d.Unplaced()
	w.follow(links, others)
	if !whole {
		w.shared.writeUnused(w.d)
	}
}

// annotations writes the comments and the drawings of a sheet.
func (w *workbook) annotations(p workbookParts, sheet string, others map[string]rules) {
	links, err := w.relationships(sheet)
	w.d.Report(err)
	for _, l := range links {
		if l.kind == "comments" && w.take(l.target) {
			w.d.Report(p.readComments(l.target))
		}
	}
	w.follow(links, others)
}

func (w *workbook) format(style int) cells.Format {
	if style < 0 || style >= len(w.styles) {
		return cells.Format{}
	}
	id := w.styles[style]
	f, ok := w.formats[id]
	if !ok {
		f = cells.ParseFormat(id, w.codes[id])
		w.formats[id] = f
	}
	return f
}

func (w *workbook) sharedString(index int) string {
	text, ok := w.shared.use(index)
	if !ok {
		w.d.Report(errors.New("a cell names a shared string that is missing"))
	}
	return text
}
