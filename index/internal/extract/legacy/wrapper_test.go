package legacy_test

import (
	"bytes"
	"io"
	"strings"
	"testing"

	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/extract/extracttest"
	"dowsefs/index/internal/extract/legacy"
)

func section(file []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(file), 0, int64(len(file)))
}

// readNearTheLimit checks that a file is stopped as a bomb. All but 4 MB of the limit is
// used up beforehand, to be quick.
func readNearTheLimit(t *testing.T, s streams) {
	t.Helper()
	file := section(s.ole())
	parser := func(d *document.Document) error {
		d.Unpacked(document.MaxText + 100*file.Size() - 4<<20)
		return legacy.Wrapper(d)
	}
	if got := document.Parse(io.Discard, file, nil, parser, legacy.Wrapper); got.Problem != document.TooPacked.Error() {
		t.Errorf("got %v, want %q", got, document.TooPacked)
	}
}

func summary(page int, title string) string {
	return padded(u16(0xfffe), 44) + u32(48) + u32(0, 2, 1, 24, 2, 32) + u32(2, page) + u32(0x1e, len(title)) + title
}

func packaged(content, trailer string) string {
	return u32(0) + u16(2) + "caf\xe9.txt\x00C:\\folder\x00" + u16(0, 3) + u32(4) + "tmp\x00" + u32(len(content)) + content + trailer
}

func TestIdentifyGoesByTheStreamsAtTheRoot(t *testing.T) {
	for stream, want := range map[string]string{
		"WordDocument": "application/msword", "Workbook": "application/vnd.ms-excel", "BOOK": "application/vnd.ms-excel",
		"PowerPoint Document": "application/vnd.ms-powerpoint", "__properties_version1.0": "application/vnd.ms-outlook",
		"VisioDocument": "", "Object/WordDocument": "",
	} {
		if got := legacy.Identify(section(streams{stream: "x"}.ole())); got != want {
			t.Errorf("a file with %s is %q, want %q", stream, got, want)
		}
	}
}

func TestOtherFilesGiveTheirPropertiesInTheirCodePage(t *testing.T) {
	for page, title := range map[int]string{1251: "\xec\xe8\xf0\x00junk", 932: "\x84\x7d\x84\x79\x84\x82", 1200: wide("мир\x00"), 65001: "мир"} {
		streams{"Drawing": "x", "\x05SummaryInformation": summary(page, title)}.read(t).Reports("").Has("мир").Lacks("junk")
	}
}

func TestProtectedPackagesAreEncrypted(t *testing.T) {
	streams{"EncryptionInfo": "x", "EncryptedPackage": "x"}.read(t).Reports(document.Encrypted)
	file := word97("notice")
	file["\tDRMContent"] = "x"
	file.read(t).Reports(document.Encrypted).Lacks("notice")
}

func TestWrappedFilesAreRead(t *testing.T) {
	inner := string(word97("inner").ole())
	for _, file := range []streams{{"Package": inner}, {"package": inner}, {"CONTENTS": inner}, {"\x01Ole10Native": u32(len(inner)) + inner}} {
		file.read(t).Reports("").Has("inner")
	}
	streams{"\x01Ole10Native": packaged("content", "")}.read(t).Reports("").Has("café txt content").Lacks("folder", "tmp")
	streams{"\x01Ole10Native": packaged("content", u32(1)+wide("t")+u32(7)+wide("мир.txt"))}.read(t).Reports("").Has("мир txt content")
}

func TestABitmapDoesNotPassForText(t *testing.T) {
	streams{"CONTENTS": strings.Repeat("IJ\xf0 ", 100)}.read(t).Reports("").Lacks("IJ")
}

func TestEmbeddedObjectsAreRead(t *testing.T) {
	file := word97("outer")
	file["ObjectPool/_1/Workbook"] = workbook(label("sheet"))["Workbook"]
	file["ObjectPool/_1/MBD0001/\x01Ole10Native"] = packaged("innermost", "")
	file.read(t).Reports("").Has("outer", "sheet", "innermost")
	file["ObjectPool/_2/EncryptedPackage"] = "x"
	file.read(t).Reports(document.Encrypted.Inside()).Has("outer", "sheet", "innermost")
}

func TestNestingIsLimited(t *testing.T) {
	file := word97("deep")
	for range document.MaxDepth + 1 {
		file = streams{"Package": string(file.ole())}
	}
	file.read(t).Reports(document.TooDeep)
}

func TestAFileThatLostItsDirectoryKeepsItsText(t *testing.T) {
	for stream, fixture := range map[string]string{"WordDocument": "letter.doc", "Workbook": "ledger.xls", "PowerPoint Document": "talk.ppt"} {
		main := padded(streamsOf(t, fixture)[stream], 4096)
		extracttest.Read(t, fixture, streams{stream: main}.ole()[:512+len(main)]).Reports(document.Damaged).Has("Привет")
	}
}

func TestAFileCutAnywhereSaysSo(t *testing.T) {
	for _, fixture := range []string{"letter.doc", "ledger.xls", "talk.ppt"} {
		file := extracttest.Fixture(t, fixture)
		for size := 100; size < len(file); size += 250 {
			extracttest.Read(t, fixture, file[:size]).Reports(document.Damaged)
		}
	}
}

func TestALoopOfSectorsEnds(t *testing.T) {
	file := string(streams{"Workbook": padded(bof8+label("kept")+eof, 4096)}.ole())
	directory, fat := len(file)-1024, len(file)-512
	file = patched(patched(file, fat+7*4, u32(0)), directory+128+120, u32(1<<31))
	extracttest.Read(t, "a.xls", []byte(file)).Reports(document.Damaged).Has("kept")
}
