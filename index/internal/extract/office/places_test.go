package office_test

import (
	"archive/zip"
	"testing"
	"time"

	"dowsefs/index/internal/extract/extracttest"
	"dowsefs/query"
)

// places has where each word is to be.
type places map[string]query.Place

func hasPlaces(t *testing.T, got extracttest.Result, want places) {
	t.Helper()
	for word, place := range want {
		if found := got.PlaceOf(word); found != place {
			t.Errorf("%q is at %+v, want %+v", word, found, place)
		}
	}
}

func TestPropertiesAreFields(t *testing.T) {
	for _, name := range []string{"report.odt", "report.docx", "ledger.ods", "ledger.xlsx", "talk.odp", "talk.pptx", "report.epub"} {
		got := extracttest.ReadFixture(t, name).HasParts().HasField(query.Title, "Harbour survey").HasField(query.Author, "Port Office")
		if name != "report.epub" {
			got.HasField(query.Subject, "Tides")
		}
	}
}

var march14 = time.Date(2025, 3, 14, 9, 30, 0, 0, time.UTC)

func described(p parts, properties string) parts {
	return p.with(parts{"_rels/.rels": links("officeDocument a/main.xml", "core-properties core.xml"), "core.xml": "<core>" + properties + "</core>"})
}

const dublinCore = ` xmlns:dc="http://purl.org/dc/elements/1.1/"`

func TestADocumentIsWrittenWhenItWasCreated(t *testing.T) {
	described(word(""), "<modified>2026-01-01T00:00:00Z</modified><created>2025-03-14T09:30:00Z</created>").read(t).Written(march14)
	odf("text", "").with(parts{"meta.xml": "<meta" + dublinCore + `><dc:date>2026-01-01T00:00:00</dc:date><dc:creator>Pilot</dc:creator>
		<creation-date>2025-03-14T09:30:00</creation-date></meta>`}).read(t).Written(march14).HasField(query.Author, "Pilot")
}

func TestABookHasNoFieldsOfItsChapters(t *testing.T) {
	got := parts{
		"META-INF/container.xml": `<container><rootfile full-path="book.opf"/></container>`,
		"book.opf": "<package" + dublinCore + `><dc:date event="modification">2026</dc:date><dc:date>2025-03-14T09:30:00Z</dc:date>
			<item id="a" href="a.html" media-type="text/html"/><itemref idref="a"/></package>`,
		"a.html": `<title>Chapter</title><meta name="date" content="2001-01-01">`,
	}.read(t).Reports("").Has("Chapter").Written(march14)
	if file := got.Part(""); len(file.Fields) != 0 || len(file.Written) != 1 {
		t.Errorf("the book has %q and %v", file.Fields, file.Written)
	}
}

func TestAnEmbeddedDocumentGivesOnlyItsText(t *testing.T) {
	inner := described(workbook(`<c t="s"><v>0</v></c>`), "<title>Inner</title>")
	got := word("", "package in.xlsx").with(parts{"a/in.xlsx": string(inner.zip(t, zip.Deflate))}).read(t).Has("Inner").HasParts()
	hasPlaces(t, got, places{"tugboat": {}})
	if fields := got.Part("").Fields; len(fields) != 0 {
		t.Errorf("it has the fields %q", fields)
	}
}

func TestAnEmbeddedFormulaIsNoArchive(t *testing.T) {
	formula := parts{
		"mimetype":    "application/vnd.oasis.opendocument.formula",
		"content.xml": `<math xmlns="http://www.w3.org/1998/Math/MathML"><mi>speed</mi></math>`,
	}
	word("", "package in.bin").with(parts{"a/in.bin": string(formula.zip(t, zip.Deflate))}).read(t).Reports("").Has("speed").HasParts()
}

func TestSheetsArePlaces(t *testing.T) {
	for _, name := range []string{"ledger.ods", "ledger.xlsx"} {
		hasPlaces(t, extracttest.ReadFixture(t, name), places{"Harbour": {}, "boardwalk": {Sheet: "Berths"}, "Check": {Sheet: "Berths"}})
	}
}

func TestSlidesArePlacesWithTheirNotes(t *testing.T) {
	hasPlaces(t, deck.read(t), places{"first": {Slide: 1}, "second": {Slide: 2}, "Shorter": {Slide: 2}})
	for _, name := range []string{"talk.odp", "talk.pptx"} {
		hasPlaces(t, extracttest.ReadFixture(t, name), places{"Harbour": {}, "Speak": {Slide: 1}})
	}
}

func TestAnObjectLiesOnItsPage(t *testing.T) {
	p := odf("drawing", `<draw:page><draw:object href="./in"/></draw:page><draw:page><text:p>second</text:p></draw:page>`).with(parts{
		"mimetype":       "application/vnd.oasis.opendocument.graphics",
		"in/content.xml": odf("spreadsheet", `<table:table table:name="Inner"><text:p>cell</text:p></table:table>`)["content.xml"],
	})
	hasPlaces(t, p.read(t), places{"cell": {Page: 1}, "second": {Page: 2}})
}
