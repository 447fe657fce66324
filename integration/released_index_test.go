package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Each archive has an index folder as a release left it, its source, and the ids that
// the release gave out. None of them is ever made again; a new format adds its own.
func TestAnIndexOfEveryReleasedFormatOpensWhole(t *testing.T) {
	t.Parallel()
	archives, err := filepath.Glob("testdata/format-*.tar.gz")
	if check(t, err); len(archives) == 0 {
		t.Fatal("there is no archive")
	}
	for _, archive := range archives {
		t.Run(filepath.Base(archive), func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, nil)
			archive, err := filepath.Abs(archive)
			check(t, err)
			f.shell(`tar --xattrs --no-same-owner -xzf '` + archive + `'
				for list in index/{saved,searches}; do [ ! -d $list ] || { mv $list/* mine; mv mine $list/$UID; }; done`)
			// With its source gone, all comes from the index.
			f.wantReleasedAnswers(releasedSource)
			wantMention(t, f.ok("search", "--index=index", "--snippets", releasedSource, "{annual report}"), "the **annual report** of")
			infoAt(t, recordsIn(t, f.ok("search", "--index=index", "--json", releasedSource, "type=image"))[0].Thumbnail)

			isFirst := filepath.Base(archive) == "format-1.tar.gz"
			if !isFirst {
				needPrograms(t, "tesseract")
				f.forbidOCR()
			}
			f.mount("--index=index", "--moved-from", releasedSource, "--searches-folder=Searches")
			if !isFirst {
				f.wantAllOfFormat2()
			}
			f.wantReleasedAnswers(f.mnt)
			wantList(t, f.problems(), "broken.docx")
			wantList(t, names(t, f.in(".search/@saved")), "tag=todo", "{annual report} ext=txt")
			f.expect("@saved/tag=todo", "plan.docx")
			// The settings still hold for what is new.
			files{"new.csv": "cr\xe8me", "new.log": "cr\xc3\xa8me", ".new": "creme", "photos/new.png": pictureOf(t, 30, 20)}.write(t, f.mnt)
			f.expect("creme", ".new", "new.csv")
			infoAt(t, f.onlyRecordOf("name=new.png").Thumbnail)
			if f.wantTrueIndex(); f.healthOf(f.mnt).Notice != "" {
				t.Errorf("status: %+v", f.healthOf(f.mnt))
			}
		})
	}
}

const releasedSource = "/nonexistent/share"

func (f *fixture) onlyRecordOf(query string) record {
	f.t.Helper()
	return f.records("search", f.mnt, query)[0]
}

func (f *fixture) idsAndHashes(top string) (lines string) {
	for _, r := range recordsIn(f.t, f.ok("search", "--index=index", "--json", top, "sort=name")) {
		lines += fmt.Sprintln(strings.TrimPrefix(r.Path, top), r.ID, r.Hash)
	}
	return lines
}

func (f *fixture) wantReleasedAnswers(top string) {
	f.t.Helper()
	wantContent(f.t, f.dir+"/ids", f.idsAndHashes(top))
	for query, want := range map[string]string{
		"{annual report}": "copy.txt reports/2025.txt", "{of the}": "copy.txt reports/2025.txt", "is=duplicate": "copy.txt reports/2025.txt",
		"header 防火墙 budg* annuel~": "copy.txt reports/2025.txt", "platypus tag=todo": "plan.docx", "text=cafe": "caf\xe9.csv",
		"type=image": "photos/dot.png", "type=link": "link", "is=empty": "void", "type=folder size=40..70": "reports", "excluded": "",
	} {
		output := f.run("search", "--index=index", top, query+" sort=-name").stdout
		if got := strings.Join(strings.Fields(strings.ReplaceAll(output, top+"/", "")), " "); got != want {
			f.t.Errorf("in %s, %q finds %q, want %q", top, query, got, want)
		}
	}
}

// wantAllOfFormat2 checks what that format added: parts, fields, places, the text of scans, languages, and
// the searches of the searches folder.
func (f *fixture) wantAllOfFormat2() {
	f.t.Helper()
	f.expect("from=ann slates view=parts", "offer.txt", "Roof.eml")
	f.expect("vertrags match=loose", "Inbox")
	wantContent(f.t, f.in(".search/name=offer view=parts/offer.txt"), "slates")
	wantMention(f.t, f.ok("search", "--lines", f.mnt, "walrus"), "scan.pdf:page 1:We have found the walrus")
	wantList(f.t, names(f.t, f.in("Searches/walrus")), "scan.pdf")
}

// DOWSEFS_KEEP_FORMAT=2 adds the archive of a new format.
func TestTheCurrentFormatHasAnArchive(t *testing.T) {
	t.Parallel()
	f := newFixture(t, nil)
	f.ok("index", "--index=empty", f.source)
	var format int
	_, err := fmt.Sscanf(textAt(t, f.dir+"/empty/format"), "dowsefs index format %d", &format)
	check(t, err)
	archive, err := filepath.Abs(fmt.Sprintf("testdata/format-%d.tar.gz", format))
	check(t, err)
	if _, err := os.Stat(archive); err == nil {
		return
	}
	if os.Getenv("DOWSEFS_KEEP_FORMAT") != fmt.Sprint(format) {
		t.Fatalf("there is no %s; make it with DOWSEFS_KEEP_FORMAT=%d", archive, format)
	}
	const report = "the annual report of the budget: parseHTTPHeader 防火墙"
	files{
		"reports/2025.txt": report, "copy.txt": report, "plan.docx": docxOf(t, "plat", "ypus"), "broken.docx": "no document",
		"caf\xe9.csv": "caf\xe9", "photos/dot.png": pictureOf(t, 20, 20), "void/": "", "skipped.log": "excluded",
		"scan.pdf": scannedPDF(t, "walrus"), "Inbox": mailboxOf(note("Law", "Vertrag"), note("Roof", "slates", "offer.txt", "slates")),
	}.write(t, f.source)
	f.mount("--index=index", "--rules=none", "--exclude=*.log", "--encoding=*.csv=windows-1252", "--ocr=eng", "--language=de",
		"--searches-folder=Searches")
	f.shell(`cd mnt; ln -s copy.txt link; setfattr -n user.xdg.tags -v todo plan.docx; "$DOWSEFS" promote --mode deep photos
		mkdir .search/@saved/{tag=todo,'{annual report} ext=txt'} Searches/walrus; "$DOWSEFS" wait .`)
	files{"ids": f.idsAndHashes(f.mnt)}.write(t, f.dir)
	f.unmount()
	f.shell(`echo ` + releasedSource + ` > index/source; rm -r index/cache
		tar --xattrs --format=posix --owner=0 --group=0 -czf '` + archive + `' index source ids`)
}
