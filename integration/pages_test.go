package integration

import (
	"encoding/csv"
	"io"
	"os"
	"strings"
	"testing"
)

func (f *fixture) page(name string) string {
	f.t.Helper()
	return textAt(f.t, f.in(".search/@results/"+name))
}

func TestAPageSaysPlainlyWhatIsWrong(t *testing.T) {
	t.Parallel()
	f := mounted(t, reports)
	for name, want := range map[string]string{
		"size=1,5G.html":                    "<bdi>size=1,5G</bdi>",
		"   .html":                          "there is nothing to search for",
		".html":                             "there is nothing to search for",
		"annual page=2.html":                "There is no page 2",
		"annual page=0.html":                "no such field",
		"okapi.html":                        "Nothing was found",
		strings.Repeat("a ", 200) + ".html": "at most 64 terms",
		"(a.csv":                            "never closed",
	} {
		wantMention(t, f.page(name), want)
	}
	wantAbsent(t, f.in(".search/@results/annual"))
	f.ok("pause", f.mnt)
	files{"new/f.txt": "annual"}.write(t, f.source)
	eventually(t, func() error { return mentions(f.page("annual.html"), "Hits may be missing") })
	wantMention(t, f.page("annual.csv"), "Hits may be missing")
}

func TestAPageShowsAUserNothingOfOthersPrivateFiles(t *testing.T) {
	t.Parallel()
	public := files{"team/fox.txt": "a fox", "fox.png": pictureOf(t, 30, 20)}
	f := sharedMount(t, public, `touch -d 2020-01-01 fox.png team/fox.txt`, "--mode", "deep")
	const read = `cat mnt/.search/@results/fox.{html,csv}`
	before := account{f, userB}.shell(read)
	wantMention(t, before, "2 hits", "data:image/jpeg")

	files{"team/secret/fox.png": pictureOf(t, 300, 20), "team/diary.txt": "my fox"}.write(t, f.mnt)
	f.shell(`cd mnt/team; chown -R 61001 secret diary.txt; chmod 700 secret diary.txt`)
	f.ok("wait", f.mnt)
	wantMention(t, account{f, userA}.shell(read), "4 hits", "my <mark>fox</mark>")
	wantList(t, []string{account{f, userB}.shell(read)}, before)
}

func TestAVirtualFileKeepsTheSizeThatItWasSeenWith(t *testing.T) {
	t.Parallel()
	f := mounted(t, reports)
	for i, name := range []string{"@results/annual.html", "@results/annual.csv", "@status.txt"} {
		path := f.in(".search/" + name)
		size := infoAt(t, path).Size()
		foxNotes("annual"+strings.Repeat("x", i), 12, 0).write(t, f.mnt)
		file := openUntilEnd(t, path, os.O_RDONLY)
		f.shell(`cat '` + path + `'`) // which has another text by now
		info, err := file.Stat()
		check(t, err)
		text, err := io.ReadAll(file)
		check(t, err)
		if int64(len(text)) != info.Size() {
			t.Errorf("%s claims %d bytes and has %d", name, info.Size(), len(text))
		}
		if now := infoAt(t, path).Size(); i < 2 && now <= size {
			t.Errorf("%s has not grown from %d bytes", name, size)
		}
	}
}

func TestATableOpensInASpreadsheetWithoutFormulas(t *testing.T) {
	t.Parallel()
	heavy(t)
	needPrograms(t, "soffice")
	f := mounted(t, files{"=1+1": "fox", "-2+3/@SUM(1)": "fox", `Müller, "a";=2+2`: "fox", "b\n=3\xff": "fox"})
	text, hasMark := strings.CutPrefix(f.page("fox sort=name.csv"), "\ufeff")
	rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	check(t, err)
	if !hasMark || len(rows) != 5 {
		t.Fatalf("the table is %q", text)
	}
	wantList(t, rows[0], "Name", "Folder", "Size", "Modified")
	wantList(t, rows[2][:3], "'@SUM(1)", "'-2+3", "3")
	// As in its dialog, commas and semicolons both part cells.
	f.office("--infilter=CSV:44/59,34,76", "--convert-to", "fods", "--outdir", f.dir, f.in(".search/@results/fox.csv"))
	_, sheet, _ := strings.Cut(textAt(t, f.dir+"/fox.fods"), "<office:body>")
	wantMention(t, sheet, "Müller, &quot;a&quot;;", "=1+1", `office:value="3"`)
	if strings.Contains(sheet, "table:formula") || strings.Count(sheet, "<table:table-row ") != len(rows) {
		t.Errorf("the sheet is\n%s", sheet)
	}
}
