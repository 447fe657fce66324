package integration

import (
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestLinesAreThoseThatGrepPrints(t *testing.T) {
	t.Parallel()
	random, tree := rand.New(rand.NewPCG(1, 2)), files{}
	words := strings.Fields("fox Fox foxes owl hen cat dog yak elk emu ant bee : naïve")
	for i := range 30 {
		var text strings.Builder
		for range random.IntN(1 << (i % 14)) {
			for range random.IntN(1 << (random.IntN(50)/49*10 + 3)) {
				text.WriteString(words[random.IntN(len(words))] + " \t"[random.IntN(2):])
			}
			text.WriteString([]string{"\n", "\n", "\r\n"}[i%3])
		}
		tree[fmt.Sprintf("d%d/%d.txt", i%4, i)] = text.String() + []string{"", "fox"}[i%2]
	}
	f := newFixture(t, tree)
	f.ok("index", f.source)
	for query, pattern := range map[string]string{"fox": "-w fox", "owl OR naive": "-wE 'owl|naïve'", "grep={^elk.*s}": "'^elk.*s'"} {
		got := f.shell(`$DOWSEFS search --lines source '` + query + `' | sort -t: -k1,1 -s`)
		want := f.shell(`grep -rni ` + pattern + ` source | sort -t: -k1,1 -s`)
		if got != want {
			t.Errorf("%s gives %d lines, and grep %d", query, strings.Count(got, "\n"), strings.Count(want, "\n"))
		}
	}
}

func TestLinesOfPhrasesLongLinesAndDocuments(t *testing.T) {
	t.Parallel()
	filler := strings.Repeat("word ", 60_000)
	f := newFixture(t, files{
		"wrapped.txt": strings.Repeat("\n", 8186) + "red\nfox\nred hen\n",
		"long.txt":    filler + "fox " + filler + "fox " + filler + "\nlast fox",
		"a.pdf":       pdfOf("a fox", 2, 1), "b.docx": docxOf(t, "b fox"), "c.zip": zipOf(t, "in.txt", "one\nc fox", "other.txt", "owl"),
		"fox.txt": "nothing",
	})
	f.ok("index", f.source)
	lines := func(query string) string {
		return f.shell(`cd source; $DOWSEFS search --lines '` + query + ` sort=name'`)
	}
	wantText(t, lines("{red fox}"), "wrapped.txt:8187:red\nwrapped.txt:8188:fox\n")
	wantText(t, lines("fox -ext=txt"), "a.pdf:page 1:a fox\na.pdf:page 2:a fox\nb.docx:0:b fox\nc.zip:in.txt, line 2:c fox\n")
	wantText(t, lines("fox OR owl name=other view=parts"), "c.zip:other.txt, line 1:owl\n")
	long := strings.Split(lines("fox name=long"), "\n")
	if len(long) != 3 || !strings.HasPrefix(long[0], "long.txt:1:") || !strings.Contains(long[0], " fox ") || long[1] != "long.txt:2:last fox" {
		t.Errorf("the long line gives %d lines: %.40q", len(long)-1, long)
	}
	wantText(t, lines("(grep={d$} OR grep={^[ ord]} OR last) name=long"), "long.txt:2:last fox\n")
	if result := f.run("search", "--lines", f.source, "name=fox"); result.code != 1 || !strings.Contains(result.stderr, "finds 1 hit") {
		t.Errorf("a hit by its name gives %+v", result)
	}
}

func TestTooManyLinesAreRefused(t *testing.T) {
	t.Parallel()
	f := newFixture(t, files{"a": strings.Repeat("fox\n", 20_000)})
	f.shell(`cd source; for i in {1..70}; do ln a $i; done`)
	f.ok("index", f.source)
	wantRefusal(t, f.run("search", "--lines", f.source, "fox"), "128 MB", "limit=")
}

func TestLinesServeAsVimsGrepProgram(t *testing.T) {
	t.Parallel()
	needPrograms(t, "vim")
	f := mounted(t, files{"d/my notes.txt": "one\ntwo\nthe fox\nfour\n"})
	f.shell(`cd mnt; vim -Nesu NONE -i NONE --cmd "set grepprg=$DOWSEFS\ search\ --lines" -c 'silent grep fox' -c 's/the/a red/' -c wq </dev/null`)
	wantContent(t, f.behind("d/my notes.txt"), "one\ntwo\na red fox\nfour\n")
}

func TestCountAndTable(t *testing.T) {
	t.Parallel()
	f := newFixture(t, files{"=cmd|calc": "fox", "@d/a,\"b\"\n": "a fox"})
	f.ok("index", f.source)
	wantText(t, f.ok("search", "--count", f.source, "fox"), "2\n")
	if result := f.run("search", "--count", f.source, "zebra"); result != (outcome{stdout: "0\n", code: 1}) {
		t.Errorf("without hits: %+v", result)
	}
	wantRefusal(t, f.run("search", "--count", f.source, "colour=red"), "no such field")
	wantRefusal(t, f.run("search", "--count", "--csv", f.source, "fox"), "give one of")

	table := f.shell(`cd source; $DOWSEFS search --csv 'fox sort=size'`)
	rows, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(table, "\ufeff"))).ReadAll()
	check(t, err)
	wantList(t, rows[0], "Name", "Folder", "Size", "Modified")
	wantList(t, rows[1][:3], "a,\"b\"\ufffd", "'@d", "5")
	wantList(t, rows[2][:3], "'=cmd|calc", "", "3")
}
