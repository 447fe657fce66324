package integration

import (
	"os"
	"strings"
	"testing"
	"unicode/utf16"
)

func TestTextIsFoundHoweverItWasSaved(t *testing.T) {
	t.Parallel()
	const text = "\ufeffokapi größe\r\nzebu\r\n"
	var little, big []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		little, big = append(little, byte(unit), byte(unit>>8)), append(big, byte(unit>>8), byte(unit))
	}
	f := mounted(t, files{
		"le.txt": string(little), "be.txt": string(big), "crlf.txt": text,
		"d/damaged.txt": strings.Repeat("some words ", 20) + "before \xff\xfe\xc3\x28\x80 after", "clean/long.txt": strings.Repeat("filler ", 30_000) + "lastword",
	})
	f.expect("{okapi größe zebu}", "le.txt", "be.txt", "crlf.txt")
	f.expect("before after", "damaged.txt")
	f.expect("lastword", "long.txt")
	wantMention(t, textAt(t, f.in(".search/@problems.txt")), "d/damaged.txt", "UTF-8")
	wantContent(t, f.in("clean/.search/@problems.txt"), "")
	files{"d/damaged.txt": "mended"}.write(t, f.mnt)
	f.expect("mended", "damaged.txt")
	wantContent(t, f.in(".search/@problems.txt"), "")
}

func TestAFilePastTheSizeLimitIsAListedProblem(t *testing.T) {
	heavy(t)
	t.Parallel()
	f := newFixture(t, files{"huge.log": strings.Repeat("firstword\n", 10_000)})
	check(t, os.Truncate(f.behind("huge.log"), 256<<20+1))
	f.mount()
	f.expect("firstword", "huge.log")
	wantMention(t, textAt(t, f.in(".search/@problems.txt")), "huge.log", "256 MB")
	if s := f.status(); s.Problems != 1 {
		t.Errorf("status: %+v", s)
	}
}
