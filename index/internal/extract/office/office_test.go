package office_test

import (
	"archive/zip"
	"bytes"
	"io"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/extract/extracttest"
	"dowsefs/index/internal/extract/office"
)

func fixture(t *testing.T, name string) extracttest.Result {
	t.Helper()
	return extracttest.ReadFixture(t, name).Reports("").
		Has("Harbour survey", "Tides", "Second draft", "mooring", "Port Office", "star board", "Check the depth")
}

func TestTextsAreReadAsTheyAreSeen(t *testing.T) {
	for _, name := range []string{"report.odt", "report.docx"} {
		fixture(t, name).Has("The breakwater and the lighthouse stand", "High water mark", "An anchorage for ferryboats",
			"north east south west", "Measured at noon", "See the almanac", "Boxed warning", "Pilot", "Running head", "Running foot").
			Lacks("withdrawn", "Editor", "2025", "Standard")
	}
	extracttest.ReadFixture(t, "report.odt").Has("A red sign")
	extracttest.ReadFixture(t, "report.epub").Reports("").Has("Harbour survey", "Port Office", "The breakwater", "star board")
}

func TestSpreadsheetsGiveValuesAsTypedAndAsShown(t *testing.T) {
	for _, name := range []string{"ledger.ods", "ledger.xlsx"} {
		fixture(t, name).Has("Berths", "boardwalk", "1234.5", "1,234.50", "12.75%", "13%", "2025-03-14", "14 March 2025",
			"447700900123456", "Running head", "Running foot").Lacks("45730", "CONCATENATE")
	}
}

func TestPresentationsGiveNotesAndComments(t *testing.T) {
	for _, name := range []string{"talk.odp", "talk.pptx"} {
		fixture(t, name).Has("board side", "Speak slowly", "Pilot").Lacks("Click", "number")
	}
}

func section(content []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content)))
}

func TestAZipIsIdentifiedByWhatItHolds(t *testing.T) {
	const ooxml, odf = "application/vnd.openxmlformats-officedocument.", "application/vnd.oasis.opendocument."
	declaring := func(contentType string) parts {
		return parts{"[Content_Types].xml": `<Types><Override PartName="/m.xml" ContentType="` + contentType + `.main+xml"/></Types>`}
	}
	for i, c := range []struct {
		parts parts
		want  string
	}{
		{word(""), ooxml + "wordprocessingml.document"},
		{declaring("application/vnd.ms-excel.template.macroEnabled"), ooxml + "spreadsheetml.sheet"},
		{declaring(ooxml + "presentationml.slideshow"), ooxml + "presentationml.presentation"},
		{declaring("application/vnd.ms-visio.template"), "application/vnd.ms-visio.drawing"},
		{declaring("application/vnd.ms-package.other"), ""},
		{parts{"mimetype": odf + "graphics-template"}, odf + "graphics"},
		{unzip(t, "ledger.ods").without("mimetype"), odf + "spreadsheet"},
		{novel.without("mimetype"), "application/epub+zip"},
		{parts{"word/document.xml": "<document/>", "mimetype": "image/openraster"}, ""},
	} {
		if got := office.Identify(section(c.parts.zip(t, zip.Deflate))); got != c.want {
			t.Errorf("zip %d is %q, want %q", i, got, c.want)
		}
	}
	if got := office.Identify(section(extracttest.Fixture(t, "report.docx")[:4000])); got != "" {
		t.Errorf("half a zip is %q", got)
	}
}

func TestPartsAreDecodedAsTheyDeclare(t *testing.T) {
	for _, c := range []struct {
		label    string
		encoding encoding.Encoding
	}{
		{"UTF-16", unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)},
		{"UTF-16", unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)},
		{"UTF-16", unicode.UTF8},
		{"UTF-8", unicode.UTF8BOM},
		{"windows-1251", charmap.Windows1251},
	} {
		p := word(paragraph("гавань"))
		main, err := c.encoding.NewEncoder().String(`<?xml version="1.0" encoding="` + c.label + `"?>` + p["a/main.xml"])
		if err != nil {
			t.Fatal(err)
		}
		p.with(parts{"a/main.xml": main}).read(t).Reports("").Has("гавань")
	}
}

func TestAPartThatIsCutShortKeepsItsStart(t *testing.T) {
	for name, part := range map[string]string{"report.docx": "word/document.xml", "report.odt": "content.xml"} {
		p := unzip(t, name)
		p[part], _, _ = strings.Cut(p[part], "south")
		p.read(t).Reports(document.Damaged).Has("breakwater", "north east", "Running foot")
	}
}

func TestTagsThatDoNotMatchAreAProblem(t *testing.T) {
	word("<w:p><w:pPr>" + run("lost") + "</w:p>" + paragraph("kept")).read(t).Reports(document.Damaged).Has("kept")
	word(paragraph("kept") + "</w:stray>" + paragraph("lost")).read(t).Reports(document.Damaged).Has("kept")
}

func TestAChangedByteIsAProblem(t *testing.T) {
	content := bytes.Replace(word(paragraph("calm seas")).zip(t, zip.Store), []byte("calm"), []byte("palm"), 1)
	extracttest.Read(t, "changed.docx", content).Reports(document.Damaged).Has("seas")
}

func TestLinksMayFormACycle(t *testing.T) {
	got := word("", "header h.xml").with(parts{"a/h.xml": paragraph("once"), "a/_rels/h.xml.rels": links("header h.xml", "package main.xml")}).
		read(t).Reports("").Text
	if got != "once\n" {
		t.Errorf("got %q", got)
	}
}

func TestOvergrownXMLIsAProblem(t *testing.T) {
	for _, bomb := range []string{strings.Repeat("<w:p>", 30_000), strings.Repeat(" ", 33<<20)} {
		word(paragraph("before") + bomb).read(t).Reports(office.Overgrown).Has("before")
	}
}

func TestABombEndsAfterItsStart(t *testing.T) {
	content := odf("text", "<text:p>start</text:p>"+strings.Repeat("<text:p/>", 200_000)+"<text:p>end</text:p>").zip(t, zip.Deflate)
	var text strings.Builder
	outcome := document.Parse(&text, section(content), nil, func(d *document.Document) error {
		d.Unpacked(document.MaxText - 1<<20) // spares the test from packing that much
		return office.ODF(d)
	}, nil)
	if outcome.Problem != document.TooPacked.Error() || text.String() != "start\n" {
		t.Errorf("got %q and the problem %q", text.String(), outcome.Problem)
	}
}

func TestAVeryLongParagraphStaysWhole(t *testing.T) {
	word("<w:p>" + run(strings.Repeat("x ", 1<<20)+"tug") + run("boat") + "</w:p>" + paragraph("next")).read(t).Reports("").Has("tugboat next")
}
