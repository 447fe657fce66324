package markup

import (
	"strings"

	"dowsefs/index/internal/extract/document"
)

// role is what an element does to the text in and around it.
type role uint8

const (
	// general is an element of which nothing is known. Its place tells its role.
	general role = iota
	// block parts words, even in mixed content.
	block
	// span never parts words.
	span
	// wrapper never parts words, and only the elements in it have text.
	wrapper
	// setting parts words, and only the elements in it have text.
	setting
	// hidden has no text, nor has anything in it.
	hidden
)

// namespaces give the prefixes that the roles go by, whichever a file uses.
var namespaces = func() map[string]string {
	const (
		ooxml = "http://schemas.openxmlformats.org/"
		odf   = "urn:oasis:names:tc:opendocument:xmlns:"
	)
	prefixes := map[string]string{}
	for prefix, names := range map[string][]string{
		"w":      {"http://schemas.microsoft.com/office/word/2003/wordml", ooxml + "wordprocessingml/2006/main"},
		"a":      {ooxml + "drawingml/2006/main"},
		"c":      {ooxml + "drawingml/2006/chart"},
		"mc":     {ooxml + "markup-compatibility/2006"},
		"aml":    {"http://schemas.microsoft.com/aml/2001/core"},
		"o":      {"urn:schemas-microsoft-com:office:office"},
		"office": {odf + "office:1.0"},
		"text":   {odf + "text:1.0"},
		"meta":   {odf + "meta:1.0"},
		"web":    {"http://www.w3.org/2000/svg", "http://www.w3.org/1999/xhtml"},
		"dc":     {"http://purl.org/dc/elements/1.1/"},
		"pkg":    {"http://schemas.microsoft.com/office/2006/xmlPackage"},
		"settings": {
			"urn:schemas-microsoft-com:office:excel", odf + "datastyle:1.0", ooxml + "officeDocument/2006/extended-properties",
			ooxml + "officeDocument/2006/docPropsVTypes", ooxml + "drawingml/2006/wordprocessingDrawing",
			"http://schemas.microsoft.com/office/word/2010/wordprocessingDrawing",
		},
	} {
		for _, name := range names {
			prefixes[name] = prefix
		}
	}
	return prefixes
}()

// roles has elements by their prefixed or bare name, and whole namespaces as "prefix:".
var roles = func() map[string]role {
	roles := map[string]role{}
	for r, names := range map[role]string{
		block: `p para simpara title head li item listitem term entry td th tr row cell div br lb l line note footnote fn
			h1 h2 h3 h4 h5 h6 dt dd pre blockquote section label caption primary secondary remark
			o:Title o:Subject o:Author o:Keywords o:Description o:LastAuthor o:Company o:Category c:v
			meta:initial-creator meta:keyword meta:user-defined
			text:p text:h text:s text:tab text:line-break text:note-citation text:number text:ruby-text`,
		span:    "w:t a:t text: tspan",
		wrapper: "w: a: aml:",
		setting: "o: c: settings: meta: w:p w:tab w:ptab w:br w:cr w:sym w:noBreakHyphen a:p a:br",
		hidden: `w:del w:moveFrom w:binData w:docSuppData w:glossaryDocument mc:Fallback pkg:binaryData
			office:binary-data office:scripts office:settings text:tracked-changes text:index-title-template
			text:page-number web:script web:style dc:format`,
	} {
		for name := range strings.FieldsSeq(names) {
			roles[name] = r
		}
	}
	return roles
}()

var (
	// phrases are inline in HTML, DocBook, TEI, JATS and their like. In a data file the
	// same names are fields.
	phrases = document.Set("a b i u s em strong span font sub sup tt code emphasis literal phrase subscript superscript hi italic bold sc underline")
	// paragraphs have mixed content even before their first bare text.
	paragraphs = document.Set("p para simpara title li td th div h1 h2 h3 h4 h5 h6")
	// feeds are the roots under which the elements of escapedHTML hold HTML as text.
	feeds       = document.Set("rss feed RDF")
	escapedHTML = document.Set("description encoded content summary title subtitle")
	// voids are the tags that HTML does not close.
	voids = document.Set("br hr img meta link input col area base wbr")
)
