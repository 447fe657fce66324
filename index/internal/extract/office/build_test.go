package office_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"

	"dowsefs/index/internal/extract/extracttest"
)

// parts are the files of a zip, by name.
type parts map[string]string

func (p parts) with(more parts) parts {
	all := maps.Clone(p)
	maps.Copy(all, more)
	return all
}

func (p parts) without(name string) parts {
	rest := maps.Clone(p)
	delete(rest, name)
	return rest
}

func (p parts) zip(t testing.TB, method uint16) []byte {
	t.Helper()
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(p)) {
		f, err := w.CreateHeader(&zip.FileHeader{Name: name, Method: method})
		if err == nil {
			_, err = io.WriteString(f, p[name])
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func (p parts) read(t *testing.T) extracttest.Result {
	t.Helper()
	return extracttest.Read(t, "built", p.zip(t, zip.Store))
}

func unzip(t testing.TB, fixture string) parts {
	t.Helper()
	content := extracttest.Fixture(t, fixture)
	archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		t.Fatal(err)
	}
	p := parts{}
	for _, f := range archive.File {
		r, err := f.Open()
		if err != nil {
			t.Fatal(err)
		}
		data, err := io.ReadAll(r)
		if err != nil {
			t.Fatal(err)
		}
		p[f.Name] = string(data)
	}
	return p
}

// links makes a relationships part from "kind target" pairs. The ids are r0, r1 and so on.
func links(pairs ...string) string {
	var out strings.Builder
	for i, pair := range pairs {
		kind, target, _ := strings.Cut(pair, " ")
		fmt.Fprintf(&out, `<Relationship Id="r%d" Type="http://purl.oclc.org/ooxml/officeDocument/relationships/%s" Target="%s"/>`, i, kind, target)
	}
	return "<Relationships>" + out.String() + "</Relationships>"
}

// ooxml makes a file whose main part is not where Office puts it.
func ooxml(main string, pairs ...string) parts {
	return parts{"_rels/.rels": links("officeDocument /a/main.xml"), "a/main.xml": main, "a/_rels/main.xml.rels": links(pairs...)}
}

func word(body string, pairs ...string) parts {
	return ooxml(`<w:document xmlns:w="http://purl.oclc.org/ooxml/wordprocessingml/main"><w:body>`+body+`</w:body></w:document>`, pairs...)
}

func run(text string) string { return "<w:r><w:t>" + text + "</w:t></w:r>" }

func paragraph(text string) string { return "<w:p>" + run(text) + "</w:p>" }

func odf(kind, body string) parts {
	return parts{
		"mimetype":    "application/vnd.oasis.opendocument." + kind,
		"content.xml": odfPart("<office:body><office:" + kind + ">" + body + "</office:" + kind + "></office:body>"),
	}
}

func odfPart(inside string) string {
	return `<office:document xmlns:draw="urn:oasis:names:tc:opendocument:xmlns:drawing:1.0"
		xmlns:form="urn:oasis:names:tc:opendocument:xmlns:form:1.0"
		xmlns:svg="urn:oasis:names:tc:opendocument:xmlns:svg-compatible:1.0">` + inside + "</office:document>"
}
