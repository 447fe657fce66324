package pdf_test

import (
	"bytes"
	"compress/zlib"
	"fmt"
	"strings"
)

// file is a PDF written as data. Its objects are numbered from 10.
type file struct {
	catalog, info string
	pages         []page
	objects       []string
}

type page struct{ content, entries string }

// say is a page that shows lines of text.
func say(lines ...string) page {
	return page{content: "BT /F 12 Tf 14 TL 50 700 Td (" + strings.Join(lines, ") Tj T* (") + ") Tj ET"}
}

// scan is a page that one picture covers.
var scan = page{content: "q 600 0 0 800 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q"}

func pages(p ...page) []byte { return file{pages: p}.bytes() }

func stream(entries, data string) string {
	var packed bytes.Buffer
	w := zlib.NewWriter(&packed)
	_, _ = w.Write([]byte(data))
	_ = w.Close()
	return fmt.Sprintf("<<%s/Filter/FlateDecode/Length %d>>\nstream\n%s\nendstream", entries, packed.Len(), &packed)
}

const fonts = "/Resources<</Font<</F 4 0 R/G 5 0 R/T 10 0 R>>>>"

func (f file) bytes() []byte {
	objects := append([]string{
		1: "<</Type/Catalog/Pages 2 0 R" + f.catalog + ">>",
		3: "<<" + f.info + ">>",
		4: "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding<</BaseEncoding/WinAnsiEncoding/Differences[1/fi 4/u1D465]>>>>",
		5: "<</Type/Font/Subtype/Type0/BaseFont/X/Encoding/Identity-H/DescendantFonts[<</Type/Font/Subtype/CIDFontType2/BaseFont/X" +
			"/CIDSystemInfo<</Registry(Adobe)/Ordering(Identity)/Supplement 0>>>>]>>",
		9: "",
	}, f.objects...)
	kids := ""
	for _, p := range f.pages {
		kids += fmt.Sprintf("%d 0 R ", len(objects))
		objects = append(objects,
			fmt.Sprintf("<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]%s/Contents %d 0 R%s>>", fonts, len(objects)+1, p.entries),
			stream("", p.content))
	}
	objects[2] = fmt.Sprintf("<</Type/Pages/Count %d/Kids[%s]>>", len(f.pages), kids)
	out, table := []byte("%PDF-1.7\n"), fmt.Sprintf("xref\n0 %d\n0000000000 65535 f \n", len(objects))
	for i, object := range objects[1:] {
		table += fmt.Sprintf("%010d 00000 n \n", len(out))
		out = fmt.Appendf(out, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Appendf(out, "%strailer\n<</Size %d/Root 1 0 R/Info 3 0 R>>\nstartxref\n%d\n%%%%EOF\n", table, len(objects), len(out))
}
