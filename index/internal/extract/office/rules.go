package office

import (
	"encoding/xml"
	"maps"
	"strings"
)

type element xml.StartElement

// attr returns the attribute with a local name, in whatever namespace.
func (e element) attr(name string) string {
	for _, a := range e.Attr {
		if a.Name.Local == name && a.Name.Space != "xmlns" {
			return a.Value
		}
	}
	return ""
}

// rule reads an element to its end.
type rule func(*streamer, element)

// rules has the rule for an element under "vocabulary:name", "name", "vocabulary:*"
// or "*", in that order. One without a rule is only a wrapper of its children.
//
// Most rules go by the name alone, and so serve all versions of a format's namespaces.
type rules map[string]rule

// with returns the rules of r and more, whose keys may be lists of names.
func (r rules) with(more rules) rules {
	all := rules{}
	maps.Copy(all, r)
	for names, do := range more {
		for name := range strings.FieldsSeq(names) {
			all[name] = do
		}
	}
	return all
}

// vocabularies are the namespaces that rules have to tell apart, each in its versions.
var vocabularies = map[string]string{
	"http://purl.org/dc/elements/1.1/":                         "dc:",
	"urn:oasis:names:tc:opendocument:xmlns:drawing:1.0":        "draw:",
	"http://openoffice.org/2000/drawing":                       "draw:",
	"urn:oasis:names:tc:opendocument:xmlns:form:1.0":           "form:",
	"http://openoffice.org/2000/form":                          "form:",
	"urn:oasis:names:tc:opendocument:xmlns:svg-compatible:1.0": "svg:",
	"http://www.w3.org/2000/svg":                               "svg:",
	"http://schemas.openxmlformats.org/drawingml/2006/diagram": "diagram:",
	"http://purl.oclc.org/ooxml/drawingml/diagram":             "diagram:",
	"http://www.w3.org/1998/Math/MathML":                       "math:",
}

func (r rules) lookUp(name xml.Name) rule {
	keys := []string{name.Local, "*"}
	if vocabulary := vocabularies[name.Space]; vocabulary != "" {
		keys = []string{vocabulary + name.Local, name.Local, vocabulary + "*", "*"}
	}
	for _, key := range keys {
		if do := r[key]; do != nil {
			return do
		}
	}
	return wrapper
}

func wrapper(s *streamer, _ element) { s.children() }

func skip(s *streamer, _ element) { s.skip() }

// text is for an element whose character data continues the line.
func text(s *streamer, _ element) {
	keep := s.keep
	s.keep = true
	s.children()
	s.keep = keep
}

// block is for an element that no word runs into or out of.
func block(s *streamer, _ element) { s.block(s.children) }

// line is block and text in one.
func line(s *streamer, e element) { s.block(func() { text(s, e) }) }

// gap is for an element that ends words, but not the line.
func gap(s *streamer, _ element) {
	s.space()
	s.children()
	s.space()
}

// labelled is for an element whose text is in attributes.
func labelled(names ...string) rule {
	return func(s *streamer, e element) {
		for _, name := range names {
			s.put(e.attr(name))
		}
		s.children()
	}
}

// using reads an element's children by other rules.
func using(r rules) rule {
	return func(s *streamer, _ element) {
		outer := s.rules
		s.rules = r
		s.children()
		s.rules = outer
	}
}
