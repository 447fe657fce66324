package office

import (
	"path"
	"strings"

	"dowsefs/index/internal/extract/cells"
	"dowsefs/index/internal/extract/document"
)

const odfManifest = "META-INF/manifest.xml"

// ODF reads an OpenDocument text, spreadsheet, presentation or drawing.
func ODF(d *document.Document) error {
	c, err := openContainer(d)
	if err != nil {
		return err
	}
	if c.has(odfManifest) {
		encrypted := false
		err := c.scan(odfManifest, func(e element) { encrypted = encrypted || e.Name.Local == "encryption-data" })
		if encrypted {
			return document.Encrypted
		}
		d.Report(err)
	}
	if c.has("meta.xml") {
		d.Report(c.odfProperties())
	}
	// An embedded document is a folder with the same parts as the root.
	for queue := []odfObject{{place: d.Unplaced}}; len(queue) > 0; queue = queue[1:] {
		folder := queue[0].folder
		content, styles := path.Join(folder, "content.xml"), path.Join(folder, "styles.xml")
		queue[0].place()
		switch {
		case folder != "" && !c.has(content):
			if c.has(folder) && c.take(folder) {
				d.Report(c.embed(folder))
			}
		case c.take(content):
			o := openDocument{odfObject: queue[0], content: content, masters: map[string]bool{}}
			d.Report(c.stream(content, o.bodyRules()))
			if c.has(styles) {
				d.Report(c.stream(styles, o.masterRules()))
			}
			queue = append(queue, o.objects...)
		}
	}
	return nil
}

// odfRules keep all character data in a paragraph, but for that of the elements named here.
var odfRules = rules{}.with(rules{
	"p h dc:creator svg:title svg:desc ruby-text header-decl footer-decl date-time-decl":          line,
	"note footnote endnote annotation":                                                            block,
	"s tab tab-stop line-break number":                                                            gap,
	"tracked-changes note-citation footnote-citation endnote-citation binary-data script scripts": skip,
	"dc:date date-string creator-initials":                                                        skip,
	"math:mi math:mn math:mo math:ms math:mtext":                                                  line,
	"math:annotation math:annotation-xml":                                                         skip,
	"form:* form:text":                                                                            labelled("label", "current-value"),
	"hidden-text": func(s *streamer, e element) {
		if isTrue(e.attr("is-hidden")) {
			s.skip()
		} else {
			s.children()
		}
	},
	"table-cell covered-table-cell": odfCell,
	"draw:*":                        odfShape,
})

// odfShape reads a shape, unless it is an empty placeholder that shows a prompt.
func odfShape(s *streamer, e element) {
	if e.attr("anchor-type") == "as-char" {
		s.space()
	}
	if isTrue(e.attr("placeholder")) {
		s.skip()
	} else {
		s.block(s.children)
	}
}

// odfCell adds a cell's value to what it shows. However often the cell or its row is
// repeated, once is enough to find it.
func odfCell(s *streamer, e element) {
	s.last = nil
	s.block(s.children)
	var value string
	switch e.attr("value-type") {
	case "float", "currency":
		value = number(e.attr("value"), cells.Format{}, false)
	case "percentage":
		value = number(e.attr("value"), percentage, false)
	case "date":
		value = isoDate(e.attr("date-value"))
	case "time":
		value = clock.Replace(e.attr("time-value"))
	case "string":
		value = e.attr("string-value")
	}
	shown := string(s.last)
	for spelling := range strings.SplitSeq(value, "\n") {
		if spelling != shown {
			s.put(spelling)
		}
	}
}

var (
	percentage = cells.ParseFormat(0, "General%")
	// clock turns PT13H30M00S into 13:30:00.
	clock = strings.NewReplacer("P", "", "T", "", "D", " ", "H", ":", "M", ":", "S", "")
)

// odfObject is the root or an embedded document.
type odfObject struct {
	folder string
	// place gives the text that follows the sheet, slide or page on which the object lies.
	place func()
}

// openDocument gathers what the content of a document refers to.
type openDocument struct {
	// odfObject is this one. Its place moves on with the sheets or pages of the root.
	odfObject
	content string
	objects []odfObject
	pages   int
	// masters has the master pages in use. Those of a text all count, as styles and
	// other master pages call on them too.
	masters map[string]bool
	// body is the kind of document: text, spreadsheet, chart and so on.
	body string
}

func (o *openDocument) bodyRules() rules {
	return odfRules.with(rules{
		"text spreadsheet presentation drawing chart": func(s *streamer, e element) {
			if o.body == "" && s.depth == 3 {
				o.body = e.Name.Local
			}
			s.children()
		},
		"style": func(s *streamer, e element) {
			o.masters[e.attr("master-page-name")] = true
			s.children()
		},
		"draw:page": o.page,
		"table":     o.table,
		"svg:desc": func(s *streamer, e element) {
			if o.body == "chart" { // the cells that the data came from
				s.skip()
			} else {
				line(s, e)
			}
		},
		"draw:object draw:object-ole": func(s *streamer, e element) {
			if link := e.attr("href"); link != "" {
				o.objects = append(o.objects, odfObject{resolve(o.content, strings.TrimPrefix(link, "#")), o.place})
			}
			s.block(s.children)
		},
	})
}

func (o *openDocument) page(s *streamer, e element) {
	o.masters[e.attr("master-page-name")] = true
	o.pages++
	number, d := o.pages, s.d
	if o.body == "presentation" {
		o.within(func() { d.OnSlide(number) }, s.children)
	} else {
		o.within(func() { d.OnPage(number) }, s.children)
	}
}

func (o *openDocument) table(s *streamer, e element) {
	name, d := e.attr("name"), s.d
	// The name of a copy of another file's sheet is that file's address.
	if o.body != "spreadsheet" || strings.Contains(name, "'#") {
		s.children()
		return
	}
	o.within(func() { d.OnSheet(name) }, func() {
		s.put(name)
		s.children()
	})
}

// within reads a sheet or a page. Those of an embedded document are no places of the file.
func (o *openDocument) within(place, read func()) {
	outer := o.place
	if o.folder == "" {
		o.place = place
	}
	o.place()
	read()
	o.place = outer
	o.place()
}

// masterRules read headers, footers and what a master page shows on every slide.
func (o *openDocument) masterRules() rules {
	page := using(o.bodyRules().with(rules{
		// Fields hold stand-ins here, such as ??? and <number>.
		"notes page-number page-count sheet-name": skip,
		"header footer header-left footer-left header-first footer-first": func(s *streamer, e element) {
			if e.attr("display") == "false" {
				s.skip()
			} else {
				s.children()
			}
		},
		"draw:*": func(s *streamer, e element) {
			switch e.attr("class") {
			case "", "header", "footer", "date-time":
				odfShape(s, e)
			default:
				s.skip()
			}
		},
	}))
	return rules{"master-page": func(s *streamer, e element) {
		if o.body == "text" || o.body == "" || o.masters[e.attr("name")] {
			page(s, e)
		} else {
			s.skip()
		}
	}}
}
