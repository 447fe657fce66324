package office

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"strings"

	"dowsefs/index/internal/extract/document"
)

// relationship is a link from one part of an Office Open XML file to another.
type relationship struct {
	id string
	// kind is the last word of the type, which the transitional, the strict and
	// Microsoft's own namespaces have in common.
	kind   string
	target string
}

// relationships returns the links of a part, or with "" those of the file.
func (c *container) relationships(part string) (links []relationship, err error) {
	dir, base := path.Split(part)
	name := dir + "_rels/" + base + ".rels"
	if !c.has(name) {
		return nil, nil
	}
	err = c.scan(name, func(e element) {
		// PowerPoint writes NULL for a link that leads nowhere.
		if target := e.attr("Target"); target != "" && target != "NULL" && e.attr("TargetMode") != "External" {
			links = append(links, relationship{e.attr("Id"), path.Base(e.attr("Type")), resolve(part, target)})
		}
	})
	return links, err
}

// link returns the id of the relationship that an element names. A slide has an id of its own too.
func (e element) link() string {
	for _, a := range e.Attr {
		if a.Name.Local == "id" && a.Name.Space != "" {
			return a.Value
		}
	}
	return ""
}

// targets maps the ids of links to their parts.
func targets(links []relationship) map[string]string {
	parts := map[string]string{}
	for _, l := range links {
		parts[l.id] = l.target
	}
	return parts
}

// mainPart finds the document, workbook, presentation or drawing, and the file's other links.
func (c *container) mainPart() (string, []relationship, error) {
	links, err := c.relationships("")
	for _, l := range links {
		if l.kind == "officeDocument" || l.kind == "document" { // the latter is Visio's
			return l.target, links, err
		}
	}
	name, _ := c.declaredMain()
	return name, links, cmp.Or(err, errors.New("no link leads to the main part"))
}

// declaredMain finds the main part by its content type.
func (c *container) declaredMain() (name, contentType string) {
	_ = c.scan("[Content_Types].xml", func(e element) { // what is legible will do
		t := e.attr("ContentType")
		if contentType == "" && (strings.HasSuffix(t, ".main+xml") || strings.EqualFold(t, xlsbMain)) {
			name, contentType = resolve("", e.attr("PartName")), t
		}
	})
	return name, contentType
}

// readOOXML writes the properties of a file, and then has read write the rest.
func readOOXML(d *document.Document, read func(c *container, main string, links []relationship)) error {
	c, err := openContainer(d)
	if err != nil {
		return err
	}
	main, links, err := c.mainPart()
	d.Report(err)
	for _, l := range links {
		if l.kind == "core-properties" && c.has(l.target) && c.take(l.target) {
			d.Report(c.stream(l.target, coreProperties))
		}
	}
	links, err = c.relationships(main)
	d.Report(err)
	c.take(main)
	read(c, main, links)
	return nil
}

// follow writes the parts that links lead to, and those that they lead to in turn,
// if byKind has rules for them or they are VML or embedded files.
func (c *container) follow(links []relationship, byKind map[string]rules) {
	for queue := slices.Clone(links); len(queue) > 0; queue = queue[1:] {
		l := queue[0]
		r, embedded := byKind[l.kind], l.kind == "oleObject" || l.kind == "package" || l.kind == "aFChunk"
		switch {
		case r == nil && !embedded && l.kind != "vmlDrawing", !c.take(l.target):
		case l.kind == "vmlDrawing":
			c.d.Report(c.vml(l.target))
		case embedded:
			c.d.Report(c.embed(l.target))
		default:
			c.d.Report(c.stream(l.target, r))
			more, err := c.relationships(l.target)
			c.d.Report(err)
			// A chart has a copy of what it shows of the workbook behind it.
			isChart := l.kind == "chart" || l.kind == "chartEx"
			queue = append(queue, slices.DeleteFunc(more, func(m relationship) bool { return isChart && m.kind != "chartUserShapes" })...)
		}
	}
}
