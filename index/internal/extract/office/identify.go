package office

import (
	"io"
	"strings"
)

const (
	ooxmlType = "application/vnd.openxmlformats-officedocument."
	odfType   = "application/vnd.oasis.opendocument."

	docx = ooxmlType + "wordprocessingml.document"
	xlsx = ooxmlType + "spreadsheetml.sheet"
	pptx = ooxmlType + "presentationml.presentation"
	xlsb = "application/vnd.ms-excel.sheet.binary.macroenabled.12"
	vsdx = "application/vnd.ms-visio.drawing"
	epub = "application/epub+zip"

	xlsbMain = "application/vnd.ms-excel.sheet.binary.macroenabled.main"
)

// Identify returns the MIME type of the document that a zip is, or "" if it is none.
// Templates and documents with macros have the type of the plain document.
func Identify(file *io.SectionReader) string {
	c, err := newContainer(nil, file)
	if err != nil {
		return ""
	}
	// A part that cannot be read leaves the answer to the next.
	var declared []byte
	_ = c.read("mimetype", func(r io.Reader) (err error) {
		declared, err = io.ReadAll(io.LimitReader(r, 256))
		return err
	})
	if mime := baseType(string(declared)); mime != "" {
		return mime
	}
	mime := ""
	_ = c.scan(odfManifest, func(e element) {
		if e.attr("full-path") == "/" {
			mime = baseType(e.attr("media-type"))
		}
	})
	if mime != "" {
		return mime
	}
	if names, _ := c.renditions(); len(names) > 0 {
		return epub
	}
	if _, contentType := c.declaredMain(); contentType != "" {
		return baseType(contentType)
	}
	if mime = c.iWorkType(); mime != "" {
		return mime
	}
	main, _, _ := c.mainPart()
	_ = c.stream(main, rules{"*": func(s *streamer, root element) {
		mime, s.err = byRoot[root.Name.Local], io.EOF
	}})
	return mime
}

var byRoot = map[string]string{"document": docx, "workbook": xlsx, "presentation": pptx, "VisioDocument": vsdx}

// families has the starts of the types that each parser reads, in lower case.
var families = map[string][]string{
	docx:                     {ooxmlType + "wordprocessingml.", "application/vnd.ms-word."},
	xlsx:                     {ooxmlType + "spreadsheetml.", "application/vnd.ms-excel."},
	pptx:                     {ooxmlType + "presentationml.", "application/vnd.ms-powerpoint."},
	vsdx:                     {"application/vnd.ms-visio."},
	epub:                     {epub, "application/x-ibooks+zip"},
	odfType + "text":         {odfType + "text", "application/vnd.sun.xml.writer"},
	odfType + "spreadsheet":  {odfType + "spreadsheet", "application/vnd.sun.xml.calc"},
	odfType + "presentation": {odfType + "presentation", "application/vnd.sun.xml.impress"},
	odfType + "formula":      {odfType + "formula", "application/vnd.sun.xml.math"},
	odfType + "graphics":     {odfType + "graphics", odfType + "chart", "application/vnd.sun.xml.draw"},
}

func baseType(declared string) string {
	declared = strings.ToLower(strings.TrimSpace(declared))
	if declared == xlsbMain {
		return xlsb
	}
	for base, starts := range families {
		for _, start := range starts {
			if strings.HasPrefix(declared, start) {
				return base
			}
		}
	}
	return ""
}
