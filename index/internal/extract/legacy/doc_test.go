package legacy_test

import (
	"strings"
	"testing"

	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/extract/extracttest"
	"dowsefs/index/internal/extract/legacy"
)

const textAt = 1024

// fib returns the start of a main stream whose text has so many positions.
func fib(signature, version, positions int) string {
	lengths := 52
	if version > 105 {
		lengths = 76
	}
	return patched(padded(u16(signature, version, 0, 0x409)+zeros(16)+u32(textAt), textAt), lengths, u32(positions))
}

type piece struct{ at, length, prm int }

// word97 returns a document whose pieces lie in text, which is in Windows-1252.
func word97(text string, pieces ...piece) streams {
	if pieces == nil {
		pieces = []piece{{0, len(text), 0}}
	}
	var descriptors strings.Builder
	positions, end := []byte(u32(0)), 0
	for _, p := range pieces {
		end += p.length
		positions = append(positions, u32(end)...)
		descriptors.WriteString(u16(0) + u32(1<<30|2*(textAt+p.at)) + u16(p.prm))
	}
	clx := "\x01" + u16(3, 0x0800) + "\x01" + "\x02" + u32(len(positions)+descriptors.Len()) + string(positions) + descriptors.String()
	return streams{"WordDocument": patched(fib(0xa5ec, 0xc1, end), 0x1a2, u32(0, len(clx))) + text, "0Table": clx}
}

// runPage returns a page of formatting with one run.
func runPage(start, end int, sprms string) string {
	page := padded(u32(textAt+start, textAt+end)+"\x10", 32) + string(rune(len(sprms))) + sprms
	return patched(padded(page, 512), 511, "\x01")
}

// word6 returns a document whose second word, in a Cyrillic font, has more formatting.
func word6(sprms string) string {
	const text, fonts = "caf\xe9 \xec\xe8\xf0\r", "\x12\x00\x07\x00\x00\x00\x00\x00A\x00\x07\x00\x00\x00\xcc\x00B\x00"
	head := patched(fib(0xa5dc, 101, len(text)), 0xd0, u32(2048, len(fonts)))
	// The index of the pages of formatting is empty, so only their count tells of them.
	return patched(head, 0x18a, u16(3, 0, 1)) + padded(text, 512) + runPage(5, 8, sprms+"\x5d\x01\x00") + fonts
}

func TestDocHasEveryStory(t *testing.T) {
	extracttest.ReadFixture(t, "letter.doc").Reports("").Has(properties...).
		Has("unbreakable hyphen well known Привет 𠮷野家 before after", "linkword", "annotated", "left right", "chosenword",
			"headerword", "footerword", "footnoteword", "endnoteword", "commentword", "commenter", "boxword", "artword").
		Lacks("deletedword", "HYPERLINK", "target", "FORMDROPDOWN", "unchosen", "Normal")
}

func TestDocFollowsItsPieces(t *testing.T) {
	const deleted, firstChange = 1<<8 | 65<<1, 1
	word97("ing stale sav gone \x8Akoda", piece{10, 3, 0}, piece{14, 5, deleted}, piece{14, 5, firstChange}, piece{0, 4, 0}, piece{19, 5, 0}).
		read(t).Reports("").Has("saving Škoda").Lacks("stale", "gone")
}

func TestDocShowsOfAFieldWhatWordDoes(t *testing.T) {
	for text, want := range map[string]string{
		"a \x13IF \x13REF x\x14inner\x15 = 1\x14outer \x13PAGE\x147\x15\x15 b": "a outer 7 b",
		"in\x13XE entry\x15dex":                            "index",
		"\x13 MACROBUTTON NoMacro Type here\x15":           "Type here",
		"\x13EQ \\* jc2 \\o\\ad(\\s\\up 9(ruby),base)\x15": "base ruby",
		"stray \x15\x14marks \x13never closed":             "stray marks \nnever closed",
	} {
		if got := strings.TrimSpace(word97(text).read(t).Reports("").Text); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

// withData returns a document in which the character 1 refers to an entry of data.
func withData(text, entry string) streams {
	file, at := word97(text), strings.IndexByte(text, 1)
	file["WordDocument"] = padded(patched(file["WordDocument"], 0xfa, u32(len(file["0Table"]), 12)), 512) + runPage(at, at+1, u16(0x6a03)+u32(0))
	file["0Table"] += u32(textAt, textAt+len(text), 3)
	file["Data"] = padded(u32(68+len(entry))+u16(68), 68) + entry + u16(4) + wide("next")
	return file
}

func TestDocHasWordArtInTheLine(t *testing.T) {
	withData("a\x01b", container(0xf004, 0, wordArt("artword"))).read(t).Reports("").Has("a artword b")
}

func TestDocHasNothingOfAnEmptyList(t *testing.T) {
	withData("a\x13 FORMDROPDOWN \x01\x15 b", u32(-1)+u16(0x66)+zeros(30)+u16(0xffff, 0, 0)).read(t).Reports("").Has("a b")
}

func TestWord6IsDecodedByItsFontsAndLanguage(t *testing.T) {
	// A size and a language come before the font.
	streams{"WordDocument": word6("\x63\x2c\x00\x61\x05\x04")}.read(t).Reports("").Has("café мир")
	streams{"WordDocument": word6("\x41\x01")}.read(t).Reports("").Has("café").Lacks("мир")
	streams{"WordDocument": patched(word6(""), 6, u16(0x408))}.read(t).Has("cafι мир")
	for _, cyrillic := range []int{0x43f, 0x281a} { // Kazakh, and Serbian in that script
		streams{"WordDocument": patched(word6(""), 6, u16(cyrillic))}.read(t).Has("cafй мир")
	}
	streams{"WordDocument": patched(fib(0xa699, 104, 2), 10, u16(0x1000)) + wide("中文")}.read(t).Reports("").Has("中文")
}

func TestWord2NeedsNoContainer(t *testing.T) {
	extracttest.Read(t, "a.doc", []byte(fib(0xa5db, 45, 5)+"caf\xe9\rstale")).Reports("").Has("café").Lacks("stale")
	extracttest.Read(t, "a.doc", []byte(fib(0xbe31, 0, 0))).Reports(legacy.TooOld)
	extracttest.Read(t, "a.doc", []byte(fib(0x0102, 0, 0))).Reports(document.Damaged)
}

func TestEncryptedDoc(t *testing.T) {
	for _, flags := range []int{0x0100, 0x8100} {
		file := word97("secret")
		file["WordDocument"] = patched(file["WordDocument"], 10, u16(flags))
		file.read(t).Reports(document.Encrypted).Lacks("secret")
	}
}

func TestDamagedDocKeepsItsText(t *testing.T) {
	word97("kept", piece{0, 100, 0}).read(t).Reports(document.Damaged).Has("kept")
	file := streamsOf(t, "letter.doc")
	delete(file, "1Table")
	file.read(t).Reports(document.Damaged).Has("unbreakable", "boxword")
}

func TestOverlappingPiecesAreABomb(t *testing.T) {
	pieces := make([]piece, 1000)
	for i := range pieces {
		pieces[i] = piece{0, 1 << 20, 0}
	}
	readNearTheLimit(t, word97(strings.Repeat("x", 1<<20), pieces...))
}
