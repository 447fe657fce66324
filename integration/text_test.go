package integration

import (
	"fmt"
	"os"
	"strconv"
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

func TestAHundredMegabytesAreSearchedToTheEndInBoundedMemory(t *testing.T) {
	heavy(t)
	t.Parallel()
	line := "a line of a log, much like the one before it\n"
	f := mounted(t, files{"huge.log": strings.Repeat(line, 100<<20/len(line)) + "lastword", "long.txt": strings.Repeat(line, 5000) + "zebu"})
	f.expect("lastword", "huge.log")
	f.expect("zebu", "long.txt")
	_, peak, _ := strings.Cut(textAt(t, fmt.Sprintf("/proc/%d/status", f.status().IndexerPID)), "VmHWM:")
	if kilobytes, err := strconv.Atoi(strings.Fields(peak)[0]); err != nil || kilobytes > 100<<10 {
		t.Errorf("the indexer's peak is %d kB: %v", kilobytes, err)
	}
}

func TestEncodingsAreNamedByTheUserAndRemembered(t *testing.T) {
	t.Parallel()
	const latin = "okapi enth\xe4lt"
	f := mounted(t, files{
		"a.csv": latin, "same.txt": latin, "plain.txt": "zebu", "old.zip": zipOf(t, "b.csv", latin), "dos/c.txt": "gr\x94\xe1e", "in/d.txt": "m\x94we",
	})
	f.expect("okapi", "a.csv", "same.txt", "old.zip")
	f.expect("enthält")
	wantMention(t, f.ok("why", f.in("a.csv")), "--encoding")
	wantList(t, f.problems(), "a.csv", "dos/c.txt", "in/d.txt", "old.zip", "same.txt")
	f.unmount()

	f.mount("--encoding", "*.csv=windows-1252", "--encoding", "dos/=ibm850")
	f.expect("enthält OR größe", "a.csv", "old.zip", "c.txt")
	wantList(t, f.problems(), "in/d.txt", "same.txt")
	if read := f.status().FilesRead; read != 3 {
		t.Errorf("%d files were read for three that the encodings touch", read)
	}
	f.unmount()

	f.mount()
	f.shell(`cd $MNT; mv same.txt same.csv; mv in dos/`)
	f.expect("enthält OR möwe", "a.csv", "same.csv", "old.zip", "d.txt")
	wantList(t, f.problems())
	wantRefusal(t, f.run("index", "--encoding", "*.csv=klingon", f.source), "--encoding", "klingon")
}
