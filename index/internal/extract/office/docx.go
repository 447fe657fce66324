package office

import (
	"cmp"
	"strconv"

	"dowsefs/index/internal/extract/document"
)

// Docx reads a Word document or template.
func Docx(d *document.Document) error {
	return readOOXML(d, func(c *container, main string, links []relationship) {
		lists := listLabels{levels: map[listLevel]bool{}, styles: map[string]bool{}}
		r := wordRules.with(rules{"pPr": lists.note})
		d.Report(c.stream(main, r))
		c.follow(links, partsWith(map[string]rules{
			"header": r, "footer": r, "footnotes": r, "endnotes": r, "comments": r,
		}))
		for _, l := range links {
			if l.kind == "numbering" && c.has(l.target) && c.take(l.target) {
				d.Report(lists.write(c, l.target))
			}
		}
	})
}

// wordRules need none for field codes, which are not in t elements.
var wordRules = drawingRules.with(rules{
	"t": text,
	"cr tab ptab sym noBreakHyphen inline object": gap,
	"del moveFrom":              skip,
	"rt":                        block, // the reading above a word
	"comment":                   labelled("author"),
	"tblCaption tblDescription": labelled("val"),
	"ddList":                    dropDown,
})

// dropDown reads the chosen entry of a form field, which no run repeats.
func dropDown(s *streamer, _ element) {
	var entries []string
	var result, preset string
	s.each(func(e element) {
		switch e.Name.Local {
		case "result":
			result = e.attr("val")
		case "default":
			preset = e.attr("val")
		case "listEntry":
			entries = append(entries, e.attr("val"))
		}
		s.skip()
	})
	if i, _ := strconv.Atoi(cmp.Or(result, preset)); i >= 0 && i < len(entries) {
		s.add([]byte(" " + entries[i] + " "))
	}
}
