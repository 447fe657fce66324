package office

import (
	"cmp"
	"regexp"
	"strings"
	"unicode"
)

// listLabels finds the words that Word puts before numbered paragraphs, such as
// "Article". Documents define many that they do not use.
type listLabels struct {
	levels map[listLevel]bool
	styles map[string]bool
}

type listLevel struct{ list, level string }

// note is the rule for the properties of a paragraph.
func (l listLabels) note(s *streamer, _ element) {
	s.each(func(e element) {
		switch e.Name.Local {
		case "pStyle":
			l.styles[e.attr("val")] = true
		case "numPr":
			values := s.values()
			l.levels[listLevel{values["numId"], cmp.Or(values["ilvl"], "0")}] = true
			return
		}
		s.skip()
	})
}

// values reads to the end of the current element, and returns its children's values by name.
func (s *streamer) values() map[string]string {
	values := map[string]string{}
	s.each(func(e element) {
		values[e.Name.Local] = e.attr("val")
		s.skip()
	})
	return values
}

var counter = regexp.MustCompile(`%\d`)

// write reads the numbering part. There a list has levels of its own, and takes the
// rest from an abstract one.
func (l listLabels) write(c *container, name string) error {
	const levels = "012345678"
	var abstract, list string
	labels := map[listLevel]string{}
	return c.stream(name, rules{
		"abstractNum": func(s *streamer, e element) {
			abstract, list = e.attr("abstractNumId"), ""
			s.children()
		},
		"num": func(s *streamer, e element) {
			abstract, list = "", e.attr("numId")
			s.children()
		},
		"lvl": func(s *streamer, e element) {
			values := s.values()
			label := counter.ReplaceAllString(values["lvlText"], " ")
			switch {
			case values["numFmt"] == "bullet" || !strings.ContainsFunc(label, unicode.IsLetter):
			case values["pStyle"] != "" && l.styles[values["pStyle"]], l.levels[listLevel{list, e.attr("ilvl")}]:
				s.put(label)
			default:
				labels[listLevel{abstract, e.attr("ilvl")}] = label
			}
		},
		"abstractNumId": func(s *streamer, e element) {
			for _, level := range levels {
				if l.levels[listLevel{list, string(level)}] {
					s.put(labels[listLevel{e.attr("val"), string(level)}])
				}
			}
			s.skip()
		},
	})
}
