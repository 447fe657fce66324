package office_test

import (
	"testing"

	"dowsefs/index/internal/extract/document"
)

func visio(kind string) parts {
	return ooxml("<VisioDocument><HeaderFooter><HeaderLeft>Running head</HeaderLeft></HeaderFooter></VisioDocument>",
		"pages pages.xml", "masters masters.xml", "comments comments.xml").with(parts{
		"[Content_Types].xml": `<Types><Override PartName="/a/main.xml" ContentType="application/vnd.ms-visio.` + kind + `.main+xml"/></Types>`,
		"_rels/.rels":         links("document a/main.xml"),
		"a/pages.xml": `<Pages xmlns:r="r"><Page ID="4" Name="Backdrop" Background="1"/>
			<Page ID="0" NameU="Quay"><Rel r:id="r0"/></Page><Page ID="7" Name="Basin"><Rel r:id="r1"/></Page></Pages>`,
		"a/_rels/pages.xml.rels": links("page 1.xml", "page 2.xml"),
		"a/1.xml": `<PageContents><Shapes><Shape Master="2"><Text><cp IX="0"/>tug<cp IX="1"/>boat <fld>Monday</fld></Text>
			<Section N="Property"><Row><Cell N="Value" V="Dock Company" U="STR"/></Row></Section></Shape></Shapes></PageContents>`,
		"a/2.xml": `<PageContents><Shapes><Shape Master="3"><Shapes><Shape MasterShape="6"/><Shape MasterShape="7"/>
			<Shape MasterShape="8" Del="1"/></Shapes></Shape></Shapes></PageContents>`,
		"a/masters.xml": `<Masters xmlns:r="r"><Master ID="2" Name="Buoy"><Rel r:id="r0"/></Master>
			<Master ID="3"><Rel r:id="r1"/></Master></Masters>`,
		"a/_rels/masters.xml.rels": links("master m2.xml", "master m3.xml"),
		"a/m2.xml":                 `<MasterContents><Shape ID="5"><Text>replaced</Text></Shape></MasterContents>`,
		"a/m3.xml": `<MasterContents><Shape ID="5"><Text>lighthouse</Text><Shapes><Shape ID="6"><Text>lamp</Text></Shape>
			<Shape ID="7"><Cell N="HideText" V="1"/><Text>hidden</Text></Shape><Shape ID="8"><Text>removed</Text></Shape></Shapes></Shape></MasterContents>`,
		"a/comments.xml": `<Comments><AuthorEntry Name="Pilot"/><CommentEntry PageID="0">Check the depth</CommentEntry></Comments>`,
	})
}

func TestADiagramGivesWhatItsPagesShow(t *testing.T) {
	got := visio("drawing").read(t).Reports("").HasParts().
		Has("Running head", "tugboat Monday", "Dock Company", "lamp", "Pilot").Lacks("replaced", "hidden", "removed", "Buoy")
	hasPlaces(t, got, places{"Backdrop": {}, "Quay": {Page: 1}, "lighthouse": {Page: 2}, "Check": {Page: 1}})
}

func TestAStencilGivesItsMasters(t *testing.T) {
	visio("stencil.macroEnabled").read(t).Reports("").Has("Buoy", "replaced")
}

func TestAMissingPageIsAProblem(t *testing.T) {
	visio("template").without("a/1.xml").read(t).Reports(document.Damaged).Has("lighthouse")
}
