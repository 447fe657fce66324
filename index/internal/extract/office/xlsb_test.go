package office_test

import (
	"encoding/binary"
	"testing"
	"unicode/utf16"

	"dowsefs/index/internal/extract/document"
)

func littleEndian(values ...any) string {
	var data []byte
	for _, value := range values {
		if n, isInt := value.(int); isInt {
			value = int32(n)
		}
		data, _ = binary.Append(data, binary.LittleEndian, value)
	}
	return string(data)
}

func wide(text string) string {
	units := utf16.Encode([]rune(text))
	return littleEndian(len(units), units)
}

func record(kind uint64, body string) string {
	return string(binary.AppendUvarint(binary.AppendUvarint(nil, kind), uint64(len(body)))) + body
}

func cellRecord(kind uint64, style int, value string) string {
	return record(kind, littleEndian(0, style)+value)
}

func xf(format uint16) string { return record(47, littleEndian(uint16(0), format)) }

var binaryWorkbook = ooxml(record(153, littleEndian(1))+record(156, littleEndian(0, 1)+wide("r0")+wide("Fleet")),
	"worksheet sheet.bin", "sharedStrings strings.bin", "styles styles.bin").with(parts{
	"[Content_Types].xml": `<Types><Default ContentType="application/vnd.ms-excel.sheet.binary.macroEnabled.main"/></Types>`,
	"a/strings.bin":       record(19, "\x00"+wide("tug\u00adboat")) + record(19, "\x00"+wide("orphan")),
	"a/styles.bin": record(44, littleEndian(uint16(164))+wide("00000")) + xf(9) +
		record(617, "") + xf(0) + xf(164) + xf(14) + record(618, ""),
	"a/sheet.bin": cellRecord(7, 0, littleEndian(0)) + cellRecord(2, 1, littleEndian(501<<2|2)) + cellRecord(5, 2, littleEndian(44268.0)) +
		cellRecord(8, 0, wide("результат")+"formula") + cellRecord(4, 0, "\x01") + cellRecord(11, 0, "\x07") +
		record(16, littleEndian(0, 0.25)) + record(479, "\x00\x00"+wide("&Lleft&Rright")+littleEndian(-1, -1, -1, -1, -1)) +
		record(64, littleEndian(0, 1, 0, 0, 0, 0, -1)+wide("wrong")+littleEndian(-1)+wide("Enter tonnes")),
	"a/_rels/sheet.bin.rels": links("comments notes.bin", "drawing d.xml"),
	"a/notes.bin": record(632, wide("tc={1}")) + record(632, wide("Pilot")) +
		record(635, littleEndian(0)) + record(637, "\x01"+wide("Your version")) +
		record(635, littleEndian(1)) + record(637, "\x01"+wide("Check the depth")),
	"a/d.xml": "<wsDr>" + shape("", "Boxed warning") + "</wsDr>",
})

func TestXlsbGivesWhatXlsxDoes(t *testing.T) {
	got := binaryWorkbook.read(t).Reports("").HasParts().Lacks("orphan", "44268", "formula", "wrong", "Your version", "tc").
		Has("Fleet tugboat 501 00501 2025-03-14 3/14/2025 результат TRUE #DIV/0! 0.25 left right Enter tonnes", "Pilot")
	hasPlaces(t, got, places{"tugboat": {Sheet: "Fleet"}, "Check the depth": {Sheet: "Fleet"}, "Boxed": {Sheet: "Fleet"}})
}

func TestXlsbOfThePreviewsIsRead(t *testing.T) {
	binaryWorkbook.with(parts{"a/main.xml": record(156, littleEndian(0, 0, 1)+wide("r0")+wide("Fleet"))}).
		read(t).Reports("").Has("Fleet tugboat")
}

func TestADamagedBinarySheetKeepsItsStrings(t *testing.T) {
	for _, damage := range []string{"\x06\x20", "\x06\xff\xff\xff\xff\x0f", cellRecord(6, 0, littleEndian(1<<30))} {
		binaryWorkbook.with(parts{"a/sheet.bin": cellRecord(6, 0, wide("kept")) + damage}).
			read(t).Reports(document.Damaged).Has("kept", "tugboat", "orphan")
	}
}
