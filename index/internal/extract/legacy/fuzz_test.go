package legacy_test

import (
	"testing"

	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/extract/extracttest"
	"dowsefs/index/internal/extract/legacy"
)

// fuzzStreams changes the named streams, and keeps their container sound.
func fuzzStreams(f *testing.F, parser document.Parser, names [3]string, seeds ...streams) {
	for _, seed := range seeds {
		f.Add(seed[names[0]], seed[names[1]], seed[names[2]])
	}
	f.Fuzz(func(t *testing.T, first, second, third string) {
		extracttest.NeverPanics(t, parser, streams{names[0]: first, names[1]: second, names[2]: third}.ole())
		extracttest.NeverPanics(t, parser, []byte(first))
	})
}

func FuzzDoc(f *testing.F) {
	letter := streamsOf(f, "letter.doc")
	letter["WordDocument"], letter["0Table"] = patched(letter["WordDocument"], 10, u16(0)), letter["1Table"]
	fuzzStreams(f, legacy.Doc, [3]string{"WordDocument", "0Table", "Data"}, letter,
		word97("a\x13EQ \\s\\up 9(b),c)\x15"), withData("\x01", container(0xf004, 0, wordArt("art"))),
		streams{"WordDocument": word6("\x41\x01")}, streams{"WordDocument": fib(0xa5db, 45, 1) + "a"})
}

func FuzzXls(f *testing.F) {
	fuzzStreams(f, legacy.Xls, [3]string{"Workbook", "SummaryInformation", "MBD1/Ole10Native"}, streamsOf(f, "ledger.xls"),
		streams{"Workbook": excel95, "MBD1/Ole10Native": packaged("a", "")}, streams{"Workbook": excel2},
		withRC4("VelvetSweatshop"), withCryptoAPI("VelvetSweatshop"))
}

func FuzzPpt(f *testing.F) {
	fuzzStreams(f, legacy.Ppt, [3]string{"PowerPoint Document", "Current User", "SummaryInformation"},
		streamsOf(f, "talk.ppt"), edited(), embedding(f, []byte("a")))
}

func FuzzWrapper(f *testing.F) {
	f.Add(extracttest.Fixture(f, "ledger.xls"))
	f.Add(streams{"Ole10Native": packaged("a", ""), "SummaryInformation": summary(1200, "a"), "ObjectPool/_1/Book": excel95}.ole())
	f.Fuzz(func(t *testing.T, file []byte) {
		legacy.Identify(section(file))
		extracttest.NeverPanics(t, legacy.Wrapper, file)
	})
}
