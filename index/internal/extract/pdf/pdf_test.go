package pdf_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"dowsefs/index/internal/extract"
	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/extract/extracttest"
	"dowsefs/index/internal/extract/pdf"
	"dowsefs/index/internal/outline"
	"dowsefs/query"
)

// withoutEngine is what came of a PDF before any test started the engine.
var withoutEngine = func() document.Outcome {
	content := pages(say("early"))
	return extract.Parse(io.Discard, "a.pdf", io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))))
}()

// start names a cache that cannot be made, which must not stop the engine.
func start(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("under the race detector, compiling the engine takes a minute")
	}
	if err := pdf.Start("testdata/letter.pdf/cache"); err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, content []byte) extracttest.Result {
	t.Helper()
	start(t)
	return extracttest.Read(t, "a.pdf", content)
}

func TestJobStopsWithoutEngine(t *testing.T) {
	if !errors.Is(withoutEngine.Cause, pdf.NoEngine) {
		t.Errorf("got %+v", withoutEngine)
	}
}

func TestTextInEmbeddedFonts(t *testing.T) {
	for _, name := range []string{"letter.pdf", "owner.pdf"} {
		read(t, extracttest.Fixture(t, name)).Has("Harbour report", "The first official flight left Zürich", "Привет ήλιος").Reports("")
	}
}

func TestPasswordIsAProblem(t *testing.T) {
	read(t, extracttest.Fixture(t, "password.pdf")).Lacks("flight").Reports(document.Encrypted)
}

func TestWordsAreWhole(t *testing.T) {
	read(t, pages(
		say("an extra-", "ordinary and well-", `known \001nding`, `who didn\264t`),
		say("the light-", "house is a lighthouse"),
		say("a so-called so-", "called expert"),
		page{content: "BT /F 12 Tf 0 1 -1 0 300 100 Tm (upright words) Tj ET"},
		page{say("turned page").content, "/Rotate 90"},
	)).Has("an extraordinary and", "well known", "finding", "didn t", "the lighthouse is", "so called expert", "upright words", "turned page").
		Lacks("light", "house").Reports("")
}

func TestLettersBeyondTheBasicPlane(t *testing.T) {
	read(t, pages(say(`let \004\004 be`))).Has("let 𝑥𝑥 be").Reports("")
}

func TestGroffsGapsPartWords(t *testing.T) {
	read(t, file{
		info:  "/Creator(groff version 1.22)/Producer(GPL Ghostscript)",
		pages: []page{{content: "BT /F 12 Tf 50 700 Td (eve) Tj 3 Tc (nw) Tj 0 Tc [250 (hen)] TJ ET"}},
	}.bytes()).Has("even when")
}

var form = file{
	catalog: "/AcroForm<</Fields[10 0 R 12 0 R 13 0 R 14 0 R]>>",
	objects: []string{
		"<</FT/Tx/T(fieldname)/V(typed value)/Kids[11 0 R]>>",
		"<</Subtype/Widget/Parent 10 0 R/Rect[0 0 90 20]>>",
		"<</Subtype/Widget/FT/Ch/T(b)/Ff 2097152/Opt[[(n)(Norway)][(p)(Peru)][(c)(Chad)]]/V[(n)(c)]/Rect[0 30 90 50]>>",
		"<</Subtype/Widget/FT/Tx/T(c)/Ff 8192/V(hunter)/Rect[0 60 90 80]>>",
		"<</Subtype/Widget/FT/Btn/T(d)/V/Off/Rect[0 90 90 99]>>",
		"<</Subtype/Widget/FT/Tx/T(e)/V(orphan)/Rect[0 100 90 120]>>",
	},
	pages: []page{{say("application").content, "/Annots[11 0 R 12 0 R 13 0 R 14 0 R 15 0 R]"}},
}

func TestFormFields(t *testing.T) {
	read(t, form.bytes()).Has("application", "typed value", "Norway", "Chad", "orphan").Lacks("fieldname", "Peru", "hunter", "Off").Reports("")
}

func TestXFA(t *testing.T) {
	read(t, file{
		catalog: "/AcroForm<</Fields[]/XFA[(template)10 0 R(datasets)11 0 R]>>",
		objects: []string{
			stream("", "<template><caption><text>Your town</text></caption><script>scripted</script></template>"),
			stream("", "<xfa:datasets><xfa:data><town>Tromsø</town><road>Quay</road></xfa:data></xfa:datasets>"),
		},
		pages: []page{say("Please wait")},
	}.bytes()).Has("Your town", "Tromsø Quay").Lacks("scripted", "road").Reports("")
}

func TestAnnotations(t *testing.T) {
	read(t, file{
		objects: []string{stream("/Subtype/Form/BBox[0 0 600 800]"+fonts, say("approved").content), stream("", "pinned content")},
		pages: []page{{say("body").content, `/Annots[
			<</Subtype/Text/Rect[0 0 9 9]/T(Reviewer)/Contents(sticky note)>>
			<</Subtype/FreeText/Rect[0 0 9 9]/RC(<body><p>ri<b>ch</b></p><p>text</p></body>)>>
			<</Subtype/Stamp/Rect[0 0 300 400]/AP<</N 10 0 R>>>>
			<</Subtype/FileAttachment/Rect[0 0 9 9]/FS<</Type/Filespec/F(pinned.txt)/EF<</F 11 0 R>>>>>>]`}},
	}.bytes()).Has("body", "Reviewer", "sticky note", "rich text", "approved", "pinned.txt", "pinned content").Reports("")
}

func TestPropertiesBookmarksAndAttachments(t *testing.T) {
	read(t, file{
		info:    "/Title<FEFF00C5006C>/Author(The Author)/Subject(tides)/Keywords(ebb, flood)/Producer(maker)",
		catalog: "/Outlines<</First 10 0 R>>/Names<</EmbeddedFiles<</Names[(a)<</Type/Filespec/F(inner.pdf)/EF<</F 13 0 R>>>>]>>>>",
		objects: []string{
			"<</Title(chapter)/First 11 0 R/Next 12 0 R>>", "<</Title(section)>>", "<</Title(appendix)>>",
			stream("/Type/EmbeddedFile", string(pages(say("nested page")))),
		},
		pages: []page{say("body")},
	}.bytes()).Has("Ål", "The Author", "tides", "ebb flood", "chapter section appendix", "inner.pdf", "nested page").Lacks("maker").Reports("")
}

func TestPropertiesAreFields(t *testing.T) {
	read(t, file{
		info:  "/Title(Tide tables)/Author(Ann Gull)/Subject(harbours)/CreationDate(D:20210304120506+01'30')",
		pages: []page{say("body")},
	}.bytes()).HasField(query.Title, "Tide tables").HasField(query.Author, "Ann Gull").HasField(query.Subject, "harbours").
		Written(time.Date(2021, 3, 4, 10, 35, 6, 0, time.UTC))
}

func pin(name string, object int) string {
	return fmt.Sprintf("<</Subtype/FileAttachment/Rect[0 0 9 9]/FS<</Type/Filespec/F(%s)/EF<</F %d 0 R>>>>>>", name, object)
}

// attaching has files on two of its pages, and on the whole.
func attaching(second page) []byte {
	return file{
		info:    "/Title(heading)",
		catalog: "/Outlines<</First 13 0 R>>/Names<</EmbeddedFiles<</Names[(a)<</Type/Filespec/F(whole.txt)/EF<</F 12 0 R>>>>]>>>>",
		objects: []string{stream("", "anchor"), stream("", "buoy"), stream("", "cleat"), "<</Title(bookmark)>>"},
		pages: []page{
			{say("opening").content, "/Annots[" + pin("first.txt", 10) + "]"},
			second,
			{say("closing").content, "/Annots[<</Subtype/Text/Rect[0 0 9 9]/Contents(remark)>>" + pin("third.txt", 11) + "]"},
		},
	}.bytes()
}

func TestTextIsOnItsPage(t *testing.T) {
	r := read(t, attaching(say("middle")))
	for word, page := range map[string]int{"heading": 0, "opening": 1, "middle": 2, "closing": 3, "remark": 3, "bookmark": 0} {
		if got := r.PlaceOf(word); got != (query.Place{Page: page}) {
			t.Errorf("%q is at %+v, want page %d", word, got, page)
		}
	}
}

func TestAttachmentsOpen(t *testing.T) {
	r := read(t, attaching(say("middle"))).HasParts("first.txt", "third.txt", "whole.txt")
	if got := string(bytes.Join(r.OpenAll(), []byte(" "))); got != "anchor buoy cleat" {
		t.Errorf("the parts hold %q", got)
	}
}

func TestOpeningAnAttachmentReadsNoOtherPage(t *testing.T) {
	noise := make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	content := attaching(page{content: fmt.Sprintf("%%%x", noise)})
	r := read(t, content)
	for _, name := range []string{"third.txt", "whole.txt"} {
		file := &extracttest.Metered{ReaderAt: bytes.NewReader(content)}
		source := extract.SourceOf("a.pdf", io.NewSectionReader(file, 0, int64(len(content))))
		err := document.Open(io.Discard, source, r.Part(name).Locator())
		if err != nil || file.Bytes > len(noise)/4 {
			t.Errorf("opening %s read %d bytes: %v", name, file.Bytes, err)
		}
	}
}

func TestBookmarksInACircleEnd(t *testing.T) {
	read(t, file{
		catalog: "/Outlines<</First 10 0 R>>",
		objects: []string{"<</Title(round)/Next 11 0 R>>", "<</Title(about)/Next 10 0 R>>"},
		pages:   []page{say("body")},
	}.bytes()).Has("body round about").Reports(document.Damaged)
}

func TestMissingTextLayer(t *testing.T) {
	text, glyphs := say("typed page"), page{content: "BT /G 12 Tf 50 700 Td <002B0048004F004F0052> Tj ET"}
	read(t, file{info: "/Title(receipt)", pages: []page{scan}}.bytes()).Has("receipt").HasScans(outline.LacksAll, 1)
	read(t, pages(text, scan)).Has("typed page").HasScans(outline.LacksPages, 2)
	read(t, pages(page{content: scan.content + " " + say("Scanned by a phone").content})).HasScans(outline.LacksAll, 1)
	read(t, pages(text, glyphs)).Has("typed page").HasScans(outline.LacksLetters, 2)
	read(t, pages(text, page{})).HasScans(outline.LacksLittle)
	read(t, pages(text, page{content: "0 0 m 90 90 l S"})).HasScans(outline.LacksLittle, 2)
	read(t, pages(append(slices.Repeat([]page{text}, 20), scan)...)).HasScans(outline.LacksLittle, 21)
}

func TestDamageIsAProblem(t *testing.T) {
	whole := pages(say("first page"), say("second page"))
	read(t, whole[:len(whole)-20]).Has("first page").Reports(document.Damaged)
	read(t, whole[:len(whole)/2]).Reports(document.Damaged)
	read(t, append(slices.Clone(whole), "14 0 obj <<"...)).Has("second page").Reports(document.Damaged)
	read(t, append(slices.Clone(whole), make([]byte, 4096)...)).Reports("")
	read(t, bytes.Replace(whole, []byte("12 0 R ]"), []byte("99 0 R ]"), 1)).Has("first page").Reports(document.Damaged)
	wiped := pages(say("first page"), page{entries: strings.Repeat("\x00", 600)})
	read(t, wiped).Has("first page").Reports(document.Damaged)
	whole[bytes.LastIndex(whole, []byte("endstream"))-16] ^= 0x10
	read(t, whole).Has("first page").Reports(document.Damaged)
}

func TestPageThatExhaustsMemorySparesTheRest(t *testing.T) {
	defer pdf.LimitMemory(48 << 20)()
	read(t, pages(say("before"), page{content: strings.Repeat("0 0 1 1 re f\n", 1<<20)}, say("after"))).
		Has("before after").Reports(pdf.TooLarge)
	read(t, pages(say("next file"))).Has("next file").Reports("")
}

func FuzzParse(f *testing.F) {
	start(f)
	f.Add(form.bytes())
	f.Add(inFont(bitmapFont(""), `[(Stra\377e f)(\177)500(ur \034t)-300(W)-300(O)-300(R)-300(K)] TJ`))
	f.Add(drawn("ملا ع 12 ab (ب)"))
	f.Add(pages(say("hy-", "phen"), scan))
	f.Fuzz(func(t *testing.T, content []byte) { extracttest.NeverPanics(t, pdf.Parse, content) })
}
