package office_test

import (
	"archive/zip"
	"testing"

	"dowsefs/index/internal/extract/document"
)

func TestWordShowsResultsOfFieldsAndChanges(t *testing.T) {
	word(`<w:p><w:r><w:instrText>MERGEFIELD surname</w:instrText></w:r>`+run("re")+
		`<w:del><w:r><w:delText>struck</w:delText><w:tab/></w:r></w:del><w:moveFrom>`+run("moved")+`</w:moveFrom>
		<w:ins>`+run("sul")+`</w:ins><w:r><w:softHyphen/><w:t>t</w:t><w:noBreakHyphen/><w:t>set_x0041_</w:t></w:r></w:p>
		<w:p><w:ddList><w:result w:val="1"/><w:listEntry w:val="spurned"/><w:listEntry w:val="chosen"/></w:ddList></w:p>`).
		read(t).Reports("").Has("result set x0041", "chosen").Lacks("MERGEFIELD", "struck", "moved", "spurned")
}

func TestWhatSitsInAWordComesOnceAndAfterIt(t *testing.T) {
	box := "<w:txbxContent>" + paragraph("boxed") + "</w:txbxContent>"
	got := word(`<w:p>` + run("tug") + `<mc:AlternateContent><mc:Choice><wp:docPr name="Shape 1" descr="sign"/>` + box +
		`</mc:Choice><mc:Fallback>` + box + `</mc:Fallback></mc:AlternateContent>
		<w:ruby><w:rt>` + run("reading") + `</w:rt><w:rubyBase>` + run("boat") + `</w:rubyBase></w:ruby></w:p>`).read(t).Text
	if want := "tugboat\nsign\nboxed\nreading\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestEquationsAndWatermarksAreRead(t *testing.T) {
	word(`<w:p><m:oMath><m:f><m:num><m:r><m:t>distance</m:t></m:r></m:num><m:den><m:r><m:t>speed</m:t></m:r></m:den></m:f></m:oMath>
		<v:shape alt="stamp"><v:textpath string="DRAFT"/></v:shape></w:p>`).read(t).Has("distance speed", "stamp", "DRAFT")
}

func TestOnlyTheListLabelsInUseAreRead(t *testing.T) {
	word(`<w:p><w:pPr><w:numPr><w:numId w:val="7"/></w:numPr></w:pPr></w:p><w:p><w:pPr><w:pStyle w:val="Back"/></w:pPr></w:p>`, "numbering n.xml").
		with(parts{"a/n.xml": `<numbering><abstractNum abstractNumId="3">
			<lvl ilvl="0"><lvlText val="Article %1."/></lvl><lvl ilvl="1"><lvlText val="Clause %2"/></lvl>
			<lvl ilvl="2"><pStyle val="Back"/><lvlText val="Annex %3"/></lvl></abstractNum>
			<num numId="7"><abstractNumId val="3"/></num></numbering>`}).
		read(t).Reports("").Has("Article", "Annex").Lacks("Clause", "1")
}

var illustrated = word("", "chart c.xml", "chartEx x.xml", "diagramData d.xml", "aFChunk chunk.txt", "package In%20Side.docx").with(parts{
	"a/c.xml": `<chartSpace><title><p><r><t>Tonnage</t></r></p></title><f>Hidden!A1</f><strCache><pt><v>007</v></pt></strCache>
		<numCache><formatCode>d mmm</formatCode><pt><v>45730</v></pt></numCache></chartSpace>`,
	"a/_rels/c.xml.rels": links("package behind.txt"),
	"a/behind.txt":       "drag the corner",
	"a/x.xml":            `<chartSpace><numDim><lvl formatCode="0%"><pt>0.25</pt></lvl></numDim></chartSpace>`,
	"a/d.xml": `<dataModel xmlns="http://schemas.openxmlformats.org/drawingml/2006/diagram" xmlns:a="a">
		<t><a:p><a:t>load</a:t></a:p><a:p><a:t>sail</a:t></a:p></t></dataModel>`,
	"a/chunk.txt": "pasted in",
})

func TestChartsSmartArtAndEmbeddedFilesAreRead(t *testing.T) {
	illustrated.with(parts{"A/in side.docx": string(word(paragraph("nested")).zip(t, zip.Deflate))}).read(t).Reports("").
		Has("Tonnage", "007", "2025-03-14", "14 Mar", "25%", "load sail", "pasted in", "nested").Lacks("Hidden", "45730", "drag")
}

func TestAMissingPartIsAProblem(t *testing.T) {
	illustrated.read(t).Reports(document.Damaged).Has("Tonnage", "pasted in")
}

func workbook(sheet string, pairs ...string) parts {
	return ooxml(`<workbook xmlns:r="r"><workbookPr date1904="true"/><sheets><sheet name="Fleet" sheetId="1" r:id="r0"/></sheets></workbook>`,
		"worksheet sheet.xml", "sharedStrings strings.xml", "styles styles.xml").with(parts{
		"a/sheet.xml":            "<worksheet>" + sheet + "</worksheet>",
		"a/_rels/sheet.xml.rels": links(pairs...),
		"a/strings.xml": `<sst><si><r><t>tug</t></r> <rPh><t>reading</t></rPh><r><t>boat_x000D_crew _x005F_x0041_</t></r></si>
			<si><t>orphan</t></si></sst>`,
		"a/styles.xml": `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="00000"/></numFmts><cellStyleXfs><xf numFmtId="9"/></cellStyleXfs>
			<cellXfs><xf/><xf numFmtId="164"/><xf numFmtId="14"/></cellXfs><dxfs><numFmt numFmtId="164" formatCode="0%"/></dxfs></styleSheet>`,
	})
}

func TestCellsOfEveryTypeAreRead(t *testing.T) {
	workbook(`<c t="s"><v>0</v></c><c t="inlineStr"><is><t>in</t></is></c><c t="str"><f>UPPER(A1)</f><v>line</v></c><c t="b"><v>1</v></c>
		<c><v>1.234567E6</v></c><c><v>0.30000000000000004</v></c><c><v>12345678901234567891</v></c><c s="1"><v>501</v></c>
		<c s="2"><v>44268</v></c><c s="2" t="d"><v>2024-02-29T00:00:00Z</v></c><c t="d"><v>2023-01-05T10:30:00</v></c>
		<dataValidation prompt="Enter tonnes"/><oddFooter>&amp;Lleft&amp;Rright</oddFooter>`).read(t).Reports("").
		Has("Fleet", "tugboat crew x0041", "in line TRUE 1234567 0.3 12345678901234567891", "00501", "2025-03-14",
			"2024-02-29 2/29/2024", "2023-01-05 10:30", "Enter tonnes", "left right").
		Lacks("reading", "orphan", "UPPER", "44268", "x000D")
}

func TestADamagedSheetKeepsItsStrings(t *testing.T) {
	workbook("").with(parts{"a/sheet.xml": "<worksheet><c"}).read(t).Reports(document.Damaged).Has("tugboat", "orphan")
	workbook(`<c t="s"><v>2</v></c>`).read(t).Reports(document.Damaged)
}

var annotated = workbook("", "comments notes.xml", "threadedComment thread.xml", "vmlDrawing v.vml").with(parts{
	"a/notes.xml": `<comments><authors><author>tc={1}</author><author>Pilot</author></authors>
		<comment authorId="0"><text><t>Your version of Excel</t></text></comment>
		<comment authorId="1"><text><r><t>plain</t></r> <r><t>ly</t></r></text></comment></comments>`,
	"a/thread.xml": `<ThreadedComments><threadedComment><text>Agreed</text></threadedComment></ThreadedComments>`,
	"a/v.vml":      `<xml><![if gte mso 9]><v:shape><div><font>Press<br>here</font></div><x:Row>77</x:Row></v:shape><![endif]></xml>`,
})

func TestCommentsAndButtonsOfSheetsAreRead(t *testing.T) {
	annotated.read(t).Reports("").Has("Pilot", "plainly", "Agreed", "Press here").Lacks("Your version", "tc", "77")
}

func shape(placeholder, text string) string {
	return "<sp><nvSpPr><nvPr>" + placeholder + "</nvPr></nvSpPr><txBody><p><r><t>" + text + "</t></r></p></txBody></sp>"
}

var deck = ooxml(`<presentation xmlns:r="r"><sldId id="256" r:id="r1"/><sldId id="257" r:id="r0"/><section><sldId id="256"/></section></presentation>`,
	"slide 2.xml", "slide 1.xml", "slide removed.xml").with(parts{
	"a/1.xml":                  "<sld>" + shape("<ph/>", "first") + "</sld>",
	"a/_rels/1.xml.rels":       links("slideLayout covered.xml"),
	"a/2.xml":                  "<sld>" + shape("", "second") + "</sld>",
	"a/_rels/2.xml.rels":       links("slideLayout layout.xml", "comments modern.xml"),
	"a/removed.xml":            "<sld>" + shape("", "removed") + "</sld>",
	"a/covered.xml":            `<sldLayout showMasterSp="0"/>`,
	"a/_rels/covered.xml.rels": links("slideMaster unseen.xml"),
	"a/unseen.xml":             "<sldMaster>" + shape("", "unseen") + "</sldMaster>",
	"a/layout.xml":             "<sldLayout>" + shape("<ph/>", "Click to edit") + shape("", "motto") + "</sldLayout>",
	"a/_rels/layout.xml.rels":  links("slideMaster master.xml"),
	"a/master.xml":             "<sldMaster>" + shape("", "brand") + "</sldMaster>",
	"a/_rels/master.xml.rels":  links("slideLayout layout.xml"),
	"a/modern.xml":             "<cmLst><cm><txBody><p><r><t>Shorter</t></r></p></txBody></cm></cmLst>",
})

func TestSlidesComeInOrderWithWhatShowsThroughThem(t *testing.T) {
	deck.read(t).Reports("").Has("first second", "motto", "brand", "Shorter").Lacks("removed", "Click", "unseen")
}
