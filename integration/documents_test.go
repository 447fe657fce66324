package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestDocumentsAreFoundByTheTextThatAReaderSees(t *testing.T) {
	t.Parallel()
	const page = `<html><body class="okapi"><b>wom</b>bat</body></html>`
	f := mounted(t, files{
		"runs.docx": docxOf(t, "plat", "ypus"), "nameless": docxOf(t, "platypus again"), "page.html": page, "page.txt": page,
		"nested.zip": zipOf(t, "minutes/inner.zip", zipOf(t, "a.docx", docxOf(t, "quokka"))),
	})
	f.expect("platypus", "runs.docx", "nameless")
	f.expect("plat OR ypus OR wordprocessingml")
	f.expect("type=document", "runs.docx", "nameless")
	f.expect("quokka minutes type=archive", "nested.zip")
	f.expect("wombat", "page.html")
	f.expect("okapi", "page.txt")

	read := f.status().FilesRead
	f.shell(`mv $MNT/runs.docx $MNT/runs.bak`)
	f.expect("platypus", "runs.bak", "nameless")
	f.wantFilesRead(read)
	f.shell(`mv $MNT/page.txt $MNT/other.html`)
	f.expect("wombat", "page.html", "other.html")
	f.expect("okapi")
	files{"new.docx": docxOf(t, "ibis")}.write(t, f.mnt)
	f.expect("ibis", "new.docx")
	wantList(t, f.problems())
}

func TestAnEncryptedZipIsOneProblem(t *testing.T) {
	t.Parallel()
	var members []string
	for i := range 100 {
		members = append(members, fmt.Sprintf("member%d.txt", i), "ciphertext")
	}
	const encrypted = 1
	f := mounted(t, files{"locked.zip": zipWithFlags(t, encrypted, members...)})
	wantList(t, f.problems(), "locked.zip")
	wantMention(t, f.ok("why", f.in("locked.zip")), "encrypted")
	f.expect("member99 -ciphertext", "locked.zip")
}

func TestEveryFileIsAccountedFor(t *testing.T) {
	t.Parallel()
	good, deep := docxOf(t, "okapi"), "okapi"
	for range 14 {
		deep = zipOf(t, "inner", deep)
	}
	f := mounted(t, files{
		"good.docx": good, "cut.docx": good[:len(good)/3], "login.pdf": "<html>please sign in</html>", "deep.zip": deep, "left.out": "okapi", "void.pdf": "",
	}, "--exclude", "*.out")
	f.expect("okapi", "good.docx")
	f.expect("cut OR login OR deep", "cut.docx", "login.pdf", "deep.zip")
	wantList(t, f.problems(), "cut.docx", "deep.zip", "login.pdf", "void.pdf")
	if s := f.status(); s.Files != 5 || s.Problems != 4 || s.Skipped != 1 {
		t.Errorf("status: %+v", s)
	}
	for name, reason := range map[string]string{
		"good.docx": "name and content", "cut.docx": "cut short", "login.pdf": "extension", "deep.zip": "12 deep", "left.out": "--exclude",
	} {
		wantMention(t, f.ok("why", f.in(name)), reason)
	}
}

// The folder holds other projects' documents, and is no part of this one.
func TestRealDocumentsAreFoundByTheirWords(t *testing.T) {
	heavy(t)
	t.Parallel()
	folder := filepath.Join("..", "..", "shared", "documents")
	table, err := os.ReadFile(filepath.Join(folder, "expected.tsv"))
	if err != nil {
		t.Skip("there is no folder of real documents beside the project")
	}
	tree, words, flags := files{}, map[string]string{}, []string{"--mode", "deep"}
	var encoded []string
	for _, line := range strings.Split(strings.TrimSpace(string(table)), "\n")[1:] {
		row := strings.Split(line, "\t")
		tree[row[0]], words[row[0]] = textAt(t, filepath.Join(folder, row[0])), row[1]
		if row[2] != "-" {
			flags, encoded = append(flags, "--encoding", row[0]+"="+row[2]), append(encoded, row[0])
		}
	}
	f := mounted(t, tree)
	wantMention(t, strings.Join(f.problems(), "\n"), encoded...)
	f.unmount()
	f.mount(flags...)
	for name, word := range words {
		if !slices.Contains(f.search(f.mnt, "text="+word), name) {
			t.Errorf("%s is not found by %s: %s", name, word, f.ok("why", f.in(name)))
		}
	}
}
