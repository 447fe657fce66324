package integration

import (
	"archive/zip"
	"fmt"
	"strings"
	"testing"

	"dowsefs/integration/internal/scanner"
)

// zipOf packs names and contents, given in turn.
func zipOf(t *testing.T, members ...string) string {
	t.Helper()
	return zipWithFlags(t, 0, members...)
}

func zipWithFlags(t *testing.T, flags uint16, members ...string) string {
	t.Helper()
	var packed strings.Builder
	archive := zip.NewWriter(&packed)
	for i := 0; i < len(members); i += 2 {
		member, err := archive.CreateHeader(&zip.FileHeader{Name: members[i], Method: zip.Deflate, Flags: flags})
		check(t, err)
		_, err = member.Write([]byte(members[i+1]))
		check(t, err)
	}
	check(t, archive.Close())
	return packed.String()
}

// docxOf makes a paragraph of formatting runs.
func docxOf(t *testing.T, runs ...string) string {
	t.Helper()
	const schemas = "http://schemas.openxmlformats.org/"
	return zipOf(t,
		"[Content_Types].xml", `<Types xmlns="`+schemas+`package/2006/content-types"><Override PartName="/word/document.xml" `+
			`ContentType="application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"/></Types>`,
		"_rels/.rels", `<Relationships xmlns="`+schemas+`package/2006/relationships"><Relationship Id="a" Target="word/document.xml" `+
			`Type="`+schemas+`officeDocument/2006/relationships/officeDocument"/></Relationships>`,
		"word/document.xml", `<w:document xmlns:w="`+schemas+`wordprocessingml/2006/main"><w:body><w:p><w:r><w:t>`+
			strings.Join(runs, `</w:t></w:r><w:r><w:rPr><w:b/></w:rPr><w:t>`)+`</w:t></w:r></w:p></w:body></w:document>`)
}

// pdfOf makes pages that each show a line of text so many times.
func pdfOf(line string, pages, times int) string {
	content := "BT /F 9 Tf 20 700 Td " + strings.Repeat("("+line+") Tj 0 -10 Td ", times) + "ET"
	objects := []string{
		"<</Type/Catalog/Pages 2 0 R>>", "", fmt.Sprintf("<</Length %d>>\nstream\n%s\nendstream", len(content), content),
	}
	var kids strings.Builder
	for range pages {
		objects = append(objects, "<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 3 0 R"+
			"/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>")
		fmt.Fprintf(&kids, "%d 0 R ", len(objects))
	}
	objects[1] = fmt.Sprintf("<</Type/Pages/Count %d/Kids[%s]>>", pages, &kids)
	return scanner.Assemble(objects)
}
