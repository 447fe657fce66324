package office_test

import (
	"testing"

	"dowsefs/index/internal/extract/document"
)

func TestRepeatedCellsAreReadOnce(t *testing.T) {
	got := odf("spreadsheet", `<table:table table:name="Fleet"><table:table-row table:number-rows-repeated="1000000">
		<table:table-cell table:number-columns-repeated="16000" office:value-type="float" office:value="7"><text:p>7</text:p></table:table-cell>
		<table:table-cell office:value-type="time" office:time-value="PT13H30M00S"><text:p>1:30 PM</text:p></table:table-cell>
		</table:table-row></table:table>`).read(t).Text
	if want := "Fleet\n7\n1:30 PM\n13:30:00\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

var compound = odf("text", `<form:text form:name="Field1" form:current-value="typed in"/><table:table table:name="Table1"/><text:p>
	<draw:object xlink:href="./Object 1"/><draw:object xlink:href="./Object 2"/><draw:object xlink:href="./"/>
	<draw:object-ole xlink:href="./Object 3"/><draw:image><office:binary-data>aGVsbG8</office:binary-data></draw:image></text:p>`).with(parts{
	"Object 1/content.xml": odf("chart", `<text:p>Tonnage</text:p><draw:g><svg:desc>Sheet1.A1</svg:desc></draw:g>`)["content.xml"],
	"Object 2/content.xml": `<math xmlns="http://www.w3.org/1998/Math/MathML"><mi>distance</mi><mi>speed</mi><annotation>over</annotation></math>`,
	"Object 3":             "a file of its own",
})

func TestObjectsAndFormsOfOpenDocumentsAreRead(t *testing.T) {
	compound.read(t).Reports("").Has("typed in", "Tonnage", "distance speed", "a file of its own").
		Lacks("Field1", "Table1", "aGVsbG8", "Sheet1", "over")
}

var mastered = odf("presentation", `<draw:page draw:name="page1" draw:master-page-name="Used"/>`).with(parts{
	"styles.xml": odfPart(`<style:master-page style:name="Spare"><draw:frame><text:p>spare</text:p></draw:frame></style:master-page>
		<style:master-page style:name="Used"><draw:frame><text:p>motto</text:p></draw:frame>
		<draw:frame presentation:class="title"><text:p>Click to edit</text:p></draw:frame>
		<draw:frame presentation:class="footer"><text:p>foot <text:page-number>&lt;number&gt;</text:page-number></text:p></draw:frame>
		<style:header style:display="false"><text:p>unseen</text:p></style:header></style:master-page>`),
})

func TestMasterPagesGiveOnlyWhatTheyShow(t *testing.T) {
	mastered.read(t).Reports("").Has("motto", "foot").Lacks("spare", "Click", "number", "unseen", "page1")
}

func TestAnEncryptedOpenDocumentSaysSo(t *testing.T) {
	odf("text", "").with(parts{
		"content.xml":           "\x8f\x01\xfe",
		"META-INF/manifest.xml": `<manifest><file-entry full-path="content.xml"><encryption-data/></file-entry></manifest>`,
	}).read(t).Reports(document.Encrypted)
}
