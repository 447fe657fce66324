package office

import (
	"io"

	"dowsefs/index/internal/extract/cells"
	"dowsefs/index/internal/extract/dates"
	"dowsefs/index/internal/extract/document"
)

// apxl is the state of reading the XML that Pages, Numbers and Keynote wrote before 2013. What one
// element defines with an ID, later ones use by an IDREF.
type apxl struct {
	// held takes the text that is shown elsewhere, if at all. It is nil where text is shown at once.
	held *[]string
	// masters has the text that master slides show on theirs, and choices that of the entries of menus.
	masters, choices map[string][]string
	slides           int
	isOnSheet        bool
	formats          map[string]cells.Format
	// styles has the cell styles by ID, and namedStyles by the name that their heirs use.
	styles, namedStyles map[string]cellFormats
	// current belongs to the cell or the style that is being read.
	current cellFormats
}

func readAPXL(d *document.Document, content io.Reader) error {
	a := &apxl{
		masters: map[string][]string{}, choices: map[string][]string{}, formats: map[string]cells.Format{},
		styles: map[string]cellFormats{}, namedStyles: map[string]cellFormats{},
	}
	return stream(d, content, a.rules())
}

func (a *apxl) rules() rules {
	return a.tableRules().with(rules{
		"p": a.paragraph,
		"br lnbr crbr pgbr sectbr contbr layoutbr footnotebr tab attachment-ref": gap,
		"ghost-text-ref calc-engine": skip,
		// These have sample text, but also styles that the document uses.
		"theme section-prototypes tabular-prototypes stylesheet": func(s *streamer, _ element) { a.hold(s.children) },
		"master-slide": a.masterSlide,
		"master-ref":   a.reference(a.masters),
		"slide":        a.slide,
		"workspace":    a.workspace,
		"metadata": func(s *streamer, e element) {
			s.d.Unplaced()
			using(apxlProperties)(s, e)
		},
		"SLCreationDateProperty": using(rules{"date": func(s *streamer, e element) {
			s.d.Written(dates.Parse(e.attr("val")))
			s.skip()
		}}),
		"chart-name":                         a.labelled("string"),
		"chart-row_names chart-column_names": using(rules{"string": a.labelled("string")}),
	})
}

var apxlProperties = rules{}.with(rules{
	"title":                               apxlField(title),
	"authors":                             apxlField(author),
	"keywords comment copyright projects": using(rules{"string": labelled("string")}),
})

func apxlField(set setter) rule {
	return using(rules{"string": func(s *streamer, e element) {
		set.to(s.d, e.attr("string"))
		s.skip()
	}})
}

func (a *apxl) put(s *streamer, text string) {
	switch {
	case a.held == nil:
		s.put(text)
	case text != "":
		*a.held = append(*a.held, text)
	}
}

// hold returns the text that read finds, and writes none.
func (a *apxl) hold(read func()) (texts []string) {
	outer := a.held
	a.held = &texts
	read()
	a.held = outer
	return texts
}

func (a *apxl) labelled(name string) rule {
	return func(s *streamer, e element) {
		a.put(s, e.attr(name))
		s.children()
	}
}

// reference is for an element that shows held text. Once is enough to find it.
func (a *apxl) reference(held map[string][]string) rule {
	return func(s *streamer, e element) {
		for _, text := range held[e.attr("IDREF")] {
			a.put(s, text)
		}
		delete(held, e.attr("IDREF"))
		s.skip()
	}
}

func (a *apxl) paragraph(s *streamer, e element) {
	s.block(func() {
		text(s, e)
		if a.held != nil {
			a.put(s, string(s.line))
			s.line = nil
		}
	})
}

// masterSlide holds the text of its page. Its placeholders lie outside that.
func (a *apxl) masterSlide(s *streamer, master element) {
	s.each(func(e element) {
		texts := a.hold(s.children)
		if e.Name.Local == "page" {
			a.masters[master.attr("ID")] = texts
		}
	})
}

// slide gives no number to one that is skipped, as Keynote does not.
func (a *apxl) slide(s *streamer, e element) {
	if !isTrue(e.attr("hidden")) {
		a.slides++
		s.d.OnSlide(a.slides)
	}
	s.children()
	s.d.Unplaced()
}

func (a *apxl) workspace(s *streamer, e element) {
	s.d.OnSheet(e.attr("workspace-name"))
	a.put(s, e.attr("workspace-name"))
	a.isOnSheet = true
	s.children()
	a.isOnSheet = false
	s.d.Unplaced()
}
