package office_test

import (
	"archive/zip"
	"maps"
	"slices"
	"strings"
	"testing"

	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/extract/extracttest"
	"dowsefs/index/internal/extract/office"
)

// fuzz mutates names and contents, with a NUL after each, and zips them afterwards
// so that the checksums hold.
func fuzz(f *testing.F, parser document.Parser, seeds ...parts) {
	for _, seed := range seeds {
		var flat strings.Builder
		for _, name := range slices.Sorted(maps.Keys(seed)) {
			if !strings.HasSuffix(name, ".png") && !strings.Contains(name, "theme") && name != "settings.xml" {
				flat.WriteString(name + "\x00" + seed[name] + "\x00")
			}
		}
		f.Add(flat.String())
	}
	f.Fuzz(func(t *testing.T, flat string) {
		p := parts{}
		for fields := strings.Split(flat, "\x00"); len(fields) >= 2; fields = fields[2:] {
			if name := fields[0]; len(name) < 256 && !strings.HasSuffix(name, "/") {
				p[name] = fields[1]
			}
		}
		content := p.zip(t, zip.Store)
		office.Identify(section(content))
		extracttest.NeverPanics(t, parser, content)
	})
}

func FuzzDocx(f *testing.F) { fuzz(f, office.Docx, unzip(f, "report.docx"), illustrated) }

func FuzzXlsx(f *testing.F) { fuzz(f, office.Xlsx, unzip(f, "ledger.xlsx"), annotated) }

func FuzzPptx(f *testing.F) { fuzz(f, office.Pptx, unzip(f, "talk.pptx"), deck) }

func FuzzODF(f *testing.F) {
	fuzz(f, office.ODF, unzip(f, "report.odt"), unzip(f, "ledger.ods"), compound, mastered)
}

func FuzzEPUB(f *testing.F) { fuzz(f, office.EPUB, unzip(f, "report.epub"), encrypting("b/two.html")) }

func FuzzVsdx(f *testing.F) { fuzz(f, office.Vsdx, visio("drawing"), visio("stencil")) }

func FuzzIWork(f *testing.F) {
	fuzz(f, office.IWork, parts{"A.pages/index.xml": oldPages}, oldKeynote, oldNumbers, parts{"Index.zip": "PK"})
}

// FuzzXlsb mutates the binary parts, which have NULs in them.
func FuzzXlsb(f *testing.F) {
	seed := binaryWorkbook
	f.Add(seed["a/main.xml"], seed["a/strings.bin"], seed["a/styles.bin"], seed["a/sheet.bin"], seed["a/notes.bin"])
	f.Fuzz(func(t *testing.T, main, shared, styles, sheet, notes string) {
		p := seed.with(parts{"a/main.xml": main, "a/strings.bin": shared, "a/styles.bin": styles, "a/sheet.bin": sheet, "a/notes.bin": notes})
		extracttest.NeverPanics(t, office.Xlsb, p.zip(t, zip.Store))
	})
}
