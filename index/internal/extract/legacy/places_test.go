package legacy_test

import (
	"testing"
	"time"

	"dowsefs/index/internal/extract/extracttest"
	"dowsefs/query"
)

func hasPlaces(t *testing.T, got extracttest.Result, want map[string]query.Place) {
	t.Helper()
	for word, place := range want {
		if found := got.PlaceOf(word); found != place {
			t.Errorf("%q is at %+v, want %+v", word, found, place)
		}
	}
}

func TestTheSummaryHasFields(t *testing.T) {
	for _, name := range []string{"letter.doc", "ledger.xls", "talk.ppt"} {
		extracttest.ReadFixture(t, name).HasParts().
			HasField(query.Title, "Títle wörds").HasField(query.Subject, "subjectword").HasField(query.Author, "authorword")
	}
}

func TestTheSummaryTellsWhenAFileWasCreated(t *testing.T) {
	created := time.Date(2025, 3, 14, 9, 30, 0, 0, time.UTC)
	ticks := int(created.Unix()+11644473600) * 1e7
	file := workbook(label("cell"))
	file["SummaryInformation"] = u16(0xfffe) + zeros(42) + u32(48, 28, 1, 12, 16, 0x40, ticks, ticks>>32)
	file.read(t).Written(created)
}

func TestSheetsArePlaces(t *testing.T) {
	sheet := query.Place{Sheet: "Sheetname"}
	hasPlaces(t, extracttest.ReadFixture(t, "ledger.xls"),
		map[string]query.Place{"authorword": {}, "Sheetname": sheet, "north": sheet, "commentword": sheet, "boxword": sheet})
}

func TestAnEmbeddedWorkbookGivesOnlyItsText(t *testing.T) {
	file := workbook(label("outer"))
	for name, data := range streamsOf(t, "ledger.xls") {
		file["MBD0001/"+name] = data
	}
	got := file.read(t).Has("authorword").HasParts()
	hasPlaces(t, got, map[string]query.Place{"north": {}})
	if fields := got.Part("").Fields; len(fields) != 0 {
		t.Errorf("it has the fields %q", fields)
	}
}

func TestAPackagedFileIsAPart(t *testing.T) {
	file := word97("outer")
	file["ObjectPool/_1/Workbook"] = workbook(label("sheet"))["Workbook"]
	file["ObjectPool/_2/\x01Ole10Native"] = packaged("content", "")
	got := file.read(t).Reports("").HasParts("café.txt").Open("café.txt")
	if string(got) != "content" {
		t.Errorf("it opens as %q", got)
	}
}

func TestNotesLieOnTheirSlide(t *testing.T) {
	entry := func(object, id int) string { return atom(0x3f3, 0, u32(object, 0, 0, id, 0)) }
	lists := container(0xff0, slides, entry(3, 256)+text(titleText, "outline")+entry(2, 257)) +
		container(0xff0, notes, entry(4, 300)+entry(5, 301))
	annotated := container(0x3ee, 0, atom(0x3ef, 0, u32(0, 0, 0, 0, 300, 0))+text(otherText, "second"))
	got := presentation([]string{lists, annotated, slide("first"), slide("spoken"), slide("stray")}).read(t).Reports("")
	hasPlaces(t, got, map[string]query.Place{
		"first": {Slide: 1}, "outline": {Slide: 1}, "second": {Slide: 2}, "spoken": {Slide: 2}, "stray": {},
	})
}
