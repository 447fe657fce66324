package office

import (
	"cmp"
	"strings"

	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/extract/markup/charset"
)

// Vsdx reads a drawing, a template or a stencil of Visio 2013 and later.
func Vsdx(d *document.Document) error {
	return readOOXML(d, func(c *container, main string, links []relationship) {
		v := diagram{container: c, masters: map[string]*master{}, pageNumbers: map[string]int{}}
		d.Report(c.stream(main, visioHeaders))
		// A drawing also keeps masters that none of its pages shows.
		_, contentType := c.declaredMain()
		for _, entry := range v.entries(links, "masters") {
			v.masters[entry.attr("ID")] = &master{part: entry.part}
			if strings.Contains(contentType, "stencil") {
				v.sheet(entry)
			}
		}
		v.pages(v.entries(links, "pages"))
		for _, l := range links {
			if l.kind == "comments" && c.take(l.target) {
				d.Report(c.stream(l.target, v.commentRules()))
			}
		}
	})
}

var visioHeaders = rules{}.with(rules{"HeaderLeft HeaderCenter HeaderRight FooterLeft FooterCenter FooterRight": line})

// diagram is a Visio file, with the names of [MS-VSDX].
type diagram struct {
	*container
	// These go by ids.
	masters     map[string]*master
	pageNumbers map[string]int
}

// entry is a page or a master in the list of them.
type entry struct {
	element
	part string
}

// entries reads the list that a link of some kind leads to.
func (v diagram) entries(links []relationship, kind string) (entries []entry) {
	for _, l := range links {
		if l.kind != kind || !v.take(l.target) {
			continue
		}
		more, err := v.relationships(l.target)
		v.d.Report(err)
		byID := targets(more)
		v.d.Report(v.stream(l.target, rules{}.with(rules{"Page Master": func(s *streamer, e element) {
			found := entry{element: e}
			s.each(func(child element) {
				if child.Name.Local == "Rel" {
					found.part = byID[child.link()]
				}
				s.skip()
			})
			entries = append(entries, found)
		}})))
	}
	return entries
}

// pages numbers all but the backgrounds, which show behind others.
func (v diagram) pages(pages []entry) {
	count := 0
	for _, page := range pages {
		if !isTrue(page.attr("Background")) {
			count++
			v.pageNumbers[page.attr("ID")] = count
		}
		v.onPage(page.attr("ID"))
		v.sheet(page)
	}
}

func (v diagram) onPage(id string) {
	if number := v.pageNumbers[id]; number > 0 {
		v.d.OnPage(number)
	} else {
		v.d.Unplaced()
	}
}

// sheet writes the name and the shapes of a page or a master.
func (v diagram) sheet(e entry) {
	charset.Line(v.d, []byte(cmp.Or(e.attr("Name"), e.attr("NameU"))))
	if e.part == "" || !v.take(e.part) {
		return
	}
	v.d.Report(v.stream(e.part, rules{"Shape": func(s *streamer, shape element) { v.shape(s, shape, "") }}))
	links, err := v.relationships(e.part)
	v.d.Report(err)
	v.follow(links, nil)
}

// shape writes a shape's own text, or else that of its master. The shapes in a group have the group's master.
func (v diagram) shape(s *streamer, shape element, masterID string) {
	if isTrue(shape.attr("Del")) {
		s.skip()
		return
	}
	masterID = cmp.Or(shape.attr("Master"), masterID)
	var shown label
	if m := v.masters[masterID]; m != nil && shape.attr("Master")+shape.attr("MasterShape") != "" {
		shown = m.label(v.container, shape.attr("MasterShape"))
	}
	s.each(func(e element) {
		switch {
		case e.Name.Local == "Shapes":
			s.each(func(member element) { v.shape(s, member, masterID) })
		case e.Name.Local == "Section" && e.attr("N") == "Property":
			using(shapeData)(s, e)
		default:
			shown.read(s, e)
		}
	})
	if !shown.isHidden {
		s.put(shown.text)
	}
}

// label is the text of a shape.
type label struct {
	text     string
	isHidden bool
}

// read takes in a child of the shape.
func (l *label) read(s *streamer, e element) {
	if e.Name.Local == "Text" {
		l.text = strings.TrimSpace(s.content())
		return
	}
	if e.attr("N") == "HideText" {
		l.isHidden = isTrue(e.attr("V"))
	}
	s.skip()
}

// shapeData reads the strings that were entered as a shape's data.
var shapeData = rules{"Cell": func(s *streamer, e element) {
	if e.attr("N") == "Value" && e.attr("U") == "STR" {
		s.put(e.attr("V"))
	}
	s.skip()
}}

// master is a shape that others are copies of.
type master struct {
	part string
	// labels has those of its shapes by their ids, and that of the first under "". It is nil until one is needed.
	labels map[string]label
}

func (m *master) label(c *container, shapeID string) label {
	if m.labels == nil {
		m.labels = map[string]label{}
		c.d.Report(c.stream(m.part, rules{"Shape": m.readShape}))
	}
	return m.labels[shapeID]
}

func (m *master) readShape(s *streamer, shape element) {
	isFirst := len(m.labels) == 0
	m.labels[shape.attr("ID")] = label{}
	var own label
	s.each(func(e element) {
		if e.Name.Local == "Shapes" {
			s.children()
		} else {
			own.read(s, e)
		}
	})
	m.labels[shape.attr("ID")] = own
	if isFirst {
		m.labels[""] = own
	}
}

func (v diagram) commentRules() rules {
	return rules{
		"AuthorEntry": func(s *streamer, e element) {
			v.d.Unplaced()
			labelled("Name")(s, e)
		},
		"CommentEntry": func(s *streamer, e element) {
			v.onPage(e.attr("PageID"))
			line(s, e)
		},
	}
}
