package office

import (
	"cmp"

	"dowsefs/index/internal/extract/document"
)

// Pptx reads a PowerPoint presentation, show or template.
func Pptx(d *document.Document) error {
	return readOOXML(d, func(c *container, main string, links []relationship) {
		authors := rules{"cmAuthor": labelled("name"), "author": labelled("name")}
		parts := partsWith(map[string]rules{
			"notesSlide":     drawingRules,
			"handoutMaster":  drawingRules.with(rules{"fld": skip, "cNvPr": skip}),
			"comments":       drawingRules.with(rules{"text": escapedLine}),
			"commentAuthors": authors,
			"authors":        authors,
		})
		var slides []string
		byID := targets(links)
		d.Report(c.scan(main, func(e element) {
			// Sections list the slides again, without links.
			if e.Name.Local == "sldId" && e.link() != "" {
				slides = append(slides, byID[e.link()])
			}
		}))
		for i, slide := range slides {
			d.OnSlide(i + 1)
			c.slide(slide, drawingRules, parts, "slideLayout", "slideMaster")
		}
		d.Unplaced()
		c.follow(links, parts)
	})
}

// slide writes a slide, a layout or a master, and then the parts of the kinds
// beneath it, as far as they show through.
func (c *container) slide(name string, r rules, parts map[string]rules, beneath ...string) {
	if !c.take(name) {
		return
	}
	showsBeneath := true
	c.d.Report(c.stream(name, r.with(rules{"sld sldLayout": func(s *streamer, e element) {
		showsBeneath = isTrue(cmp.Or(e.attr("showMasterSp"), "1"))
		s.children()
	}})))
	links, err := c.relationships(name)
	c.d.Report(err)
	c.follow(links, parts)
	for _, l := range links {
		if showsBeneath && len(beneath) > 0 && l.kind == beneath[0] && c.has(l.target) {
			c.slide(l.target, backgroundRules, parts, beneath[1:]...)
		}
	}
}

// backgroundRules read the shapes of a layout or a master that appear on its slides.
// A placeholder does not: it holds a prompt, such as "Click to edit the title".
var backgroundRules = drawingRules.with(rules{
	"cNvPr": skip,
	"sp": func(s *streamer, _ element) {
		do := s.apply
		var find func(element)
		find = func(e element) {
			if e.Name.Local == "ph" {
				do = func(element) { s.skip() }
			}
			s.each(find)
		}
		s.each(func(e element) {
			if e.Name.Local == "nvSpPr" {
				find(e)
			} else {
				do(e)
			}
		})
	},
})
