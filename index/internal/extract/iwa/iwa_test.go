package iwa_test

import (
	"bytes"
	"io"
	"slices"
	"testing"

	"dowsefs/index/internal/extract"
	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/extract/extracttest"
	"dowsefs/index/internal/extract/iwa"
	"dowsefs/index/internal/extract/office"
	"dowsefs/query"
)

var letter = graph{
	1: {10000, refer(4, 2) + refer(3, 20) + refer(6, 99)},
	2: text("🚢 tugsunkboat Lorem ipsum\u2028moored\ufffchere",
		child(22, from(0)+from(6, 3)+from(10)), child(11, from(15, 4)+from(26, 5)),
		child(16, from(33, 6)), child(23, from(0, 8)), child(17, from(0, 12)), child(9, from(33, 17))),
	3: {2060, ""}, 4: {2031, ""}, 5: {2032, ""},
	6: {2008, refer(2, 7)}, 7: text("footnote"),
	8: {2013, refer(1, 9)}, 9: {3056, child(1, "Too deep") + refer(3, 10) + refer(4, 11)},
	10: {212, child(1, "Pilot")}, 11: {3056, child(1, "Agreed")},
	12: {10011, refer(25, 13) + refer(23, 15)}, 13: {10143, refer(1, 14)}, 14: text("Running head"),
	15: {10143, refer(1, 16)}, 16: text("unused"),
	17: {2003, refer(1, 18)}, 18: {3005, child(1, child(8, "A red sign"))},
	20: {10010, child(1, child(4, refer(1, 21)))}, 21: {3008, refer(2, 22, 21)}, 22: box(23), 23: text("Boxed warning"),
	99: {10001, ""}, 100: text("theme"),
}

func TestPagesGivesWhatIsShown(t *testing.T) {
	letter.read(t).Reports("").HasParts().
		Has("tugboat Lorem ipsum moored here", "footnote", "Too deep", "Pilot", "Agreed", "Running head", "A red sign", "Boxed warning").
		Lacks("unused", "theme")
}

var talk = graph{
	1: {1, refer(2, 2)},
	2: {2, child(3, refer(2, 5, 4, 3))},
	3: {4, refer(2, 30)}, 4: {4, refer(2, 20) + number(4, 1)}, 5: {4, refer(2, 10) + refer(1, 6)}, 6: {4, refer(2, 50)},
	10: {5, refer(5, 11) + refer(7, 11) + refer(27, 13) + refer(17, 40)},
	11: placeholder(12), 12: text("opening"), 13: {15, refer(1, 14)}, 14: text("Speak slowly"),
	20: {5, refer(7, 21)}, 21: box(22), 22: text("skipped"),
	30: {5, refer(7, 31, 33)}, 31: {2014, refer(2, 32)}, 32: {3056, child(1, "sticky")},
	33: {5021, child(10000, refer(10, 34)+child(7, child(1, "Tonnage")+child(3, child(1, "\x09"+double(71.5)))))},
	34: {5023, child(10000, number(21, 1)+child(23, "Cargo"))},
	40: {5, refer(7, 41, 43, 45) + child(28, refer(2, 45))},
	41: placeholder(42), 42: text("Title Text"), 43: box(44), 44: text("motto"), 45: box(46), 46: text("Type a quote"),
	50: {5, refer(7, 51)}, 51: box(52), 52: text("indented"),
}

func TestKeynoteNumbersItsSlidesAsShown(t *testing.T) {
	got := talk.read(t).Reports("").Has("Cargo", "Tonnage", "71.5").Lacks("Title Text", "quote")
	for word, slide := range map[string]int{"opening": 1, "Speak": 1, "motto": 1, "indented": 2, "skipped": 0, "sticky": 3} {
		if place := got.PlaceOf(word); place != (query.Place{Slide: slide}) {
			t.Errorf("%q is at %+v, want slide %d", word, place, slide)
		}
	}
}

func ledger(rows string) graph {
	formats := entry(1, child(6, number(1, 257)+number(2, 2)+number(5, 1))) +
		entry(2, child(6, number(1, 261)+child(14, "EEEE d MMMM y"))) +
		entry(3, child(6, number(1, 270)+child(41, "uuid"))) +
		entry(4, child(6, number(1, 266)+number(39, 1)))
	lists := refer(4, 6) + refer(22, 8) + refer(11, 8) + refer(17, 9) + refer(19, 12) + refer(16, 15)
	return graph{
		1: {1, refer(1, 2) + child(8, number(1, 1))},
		2: {2, child(1, "Berths") + refer(2, 3)},
		3: {6000, refer(2, 4)},
		4: {6001, child(8, "Fees") + child(4, child(3, child(1, refer(2, 5)))+lists)},
		5: {6002, rows},
		6: {6005, entry(1, child(3, "orphan")) + refer(4, 7)}, 7: {6011, entry(2, child(3, "boardwalk"))},
		8: {6005, formats},
		9: {6005, entry(1, refer(9, 10))}, 10: {6218, refer(1, 11)}, 11: text("bold claim"),
		12: {6005, entry(1, refer(10, 13))}, 13: {3056, child(1, "Check the depth")},
		14: {222, child(1, "uuid") + child(2, child(3, number(1, 270)+child(18, "00000' tons'")))},
		15: {6005, entry(1, refer(4, 16))},
		16: {6206, child(2, "") + child(2, child(5, child(1, "spurned"))) + child(2, child(5, child(1, "chosen")))},
	}
}

const march14 = 763603200 // of 2025, in seconds from 2001

func newCell(kind, flags uint32, fields string) string { return u32(5|kind<<8, 0, flags) + fields }

func decimal(significand uint32, exponent int) string {
	return u32(significand, 0, 0, uint32(6176+exponent)<<17)
}

var newCells = row(6, 7,
	newCell(3, 0x8, u32(2)), newCell(9, 0x10, u32(1)),
	newCell(10, 0x6021, decimal(12345, -1)+u32(7, 3, 1)), newCell(2, 0x2001, decimal(501, 0)+u32(3)),
	newCell(5, 0x8004, double(march14)+u32(2)), newCell(7, 0x2, double(95400)), newCell(6, 0x2, double(1)))

var oldCells = row(3, 4,
	u32(3|3<<16, 0x12, 0, 7, 2), u32(4|9<<8, 0x200, 0, 1),
	u32(4|2<<8, 0x26, 0, 7, 1)+double(1234.5), u32(3|2<<16, 0x24, 0, 3)+double(501),
	u32(4|5<<8, 0x44, 0, 2)+double(march14), u32(4|7<<8, 0x20, 0)+double(95400), u32(4|6<<8, 0x20, 0)+double(1))

func TestCellsAreFoundAsTypedAndAsShown(t *testing.T) {
	for _, rows := range []string{newCells, oldCells} {
		got := ledger(rows).read(t).Reports("").Lacks("orphan").Has("Berths Fees boardwalk bold claim 1234.5 1,234.50 501 00501 tons",
			"2025-03-14 Friday 14 March 2025", "26:30:00 1d 2h 30m TRUE")
		if place := got.PlaceOf("Check the depth"); place.Sheet != "Berths" {
			t.Errorf("the comment is at %+v", place)
		}
	}
}

func TestAnOldMenuGivesItsChoice(t *testing.T) {
	ledger(row(3, 4, u32(4|2<<8, 0x24, 0, 4)+double(2))).read(t).Reports("").Has("chosen").Lacks("spurned", "2")
}

func TestTheContentTellsTheProgram(t *testing.T) {
	for class, g := range map[string]graph{"document": letter, "presentation": talk, "spreadsheet": ledger("")} {
		content := g.files().zip(t)
		mime := office.Identify(io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))))
		if !extract.IsType([]byte("a.zip"), mime, class) {
			t.Errorf("%q is no %s", mime, class)
		}
	}
}

func TestComponentsAreFoundInEveryLayout(t *testing.T) {
	index := letter.files().zip(t)
	for _, f := range []files{
		{"Index.zip": index},
		{"A.pages/Index.zip": index, "A.pages/Data/a.txt": nil, "__MACOSX/._A.pages": nil},
		{"A.pages/Index/Document.iwa": letter.component(), "A.pages/Index/OperationStorage.iwa": []byte("bvxn....")},
	} {
		f.read(t).Reports("").Has("tugboat").HasParts()
	}
}

func TestAZipWithMoreThanADocumentIsAnArchive(t *testing.T) {
	files{"A.pages/Index.zip": letter.files().zip(t), "b.txt": []byte("beside")}.read(t).Reports("").
		Has("tugboat", "beside").HasParts("A.pages/Index.zip", "b.txt")
}

func TestAPasswordIsAProblem(t *testing.T) {
	files{".iwpv2": nil, "Index/Document.iwa": []byte("\x10\x07\xaf")}.read(t).Reports(document.Encrypted)
	files{"A.key/.iwph": nil, "A.key/Index.zip": []byte("\x10\x07\xaf")}.read(t).Reports(document.Encrypted)
}

func TestDamageLeavesTheTextThatNothingLeadsTo(t *testing.T) {
	rootless := letter.with(nil)
	delete(rootless, 1)
	rootless.read(t).Reports(document.Damaged).Has("tugboat", "Boxed warning")
	ledger(row(6, 7, newCell(2, 0x1, "short"))).read(t).Reports(document.Damaged).Has("boardwalk")
	whole := letter.component()
	files{"Index/Document.iwa": whole[:len(whole)-20]}.read(t).Reports(document.Damaged).Has("tugboat")
}

func TestABlockCannotClaimMemory(t *testing.T) {
	claim := []byte("\x00\x06\x00\x00\xff\xff\xff\xff\x01\x00")
	files{"Index/Document.iwa": slices.Concat(letter.component(), claim)}.read(t).Reports(document.Damaged).Has("tugboat")
}

func TestEndlessNestingIsAProblem(t *testing.T) {
	g := graph{1: {10000, refer(4, 2)}, 5000: text("innermost")}
	for id := 2; id < 5000; id++ {
		g[id] = object{3008, refer(2, id+1)}
	}
	g.read(t).Reports(document.Damaged).Has("innermost")
}

// FuzzObjects reads its input both as a component and as the objects in one.
func FuzzObjects(f *testing.F) {
	for _, g := range []graph{letter, talk, ledger(newCells + oldCells)} {
		f.Add(g.unpacked())
		f.Add(g.component())
	}
	parser := func(d *document.Document) error {
		var objects iwa.Objects
		d.Report(objects.Load(d))
		objects.Write(d)
		return nil
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		extracttest.NeverPanics(t, parser, content)
		extracttest.NeverPanics(t, parser, pack(content))
	})
}
