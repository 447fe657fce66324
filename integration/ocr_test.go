package integration

import (
	"fmt"
	"image"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"

	"dowsefs/integration/internal/scanner"
)

const scanResolution = 200

// scanOf returns a slip of paper with a few lines, one of which has the words.
func scanOf(t *testing.T, words string) *image.Gray {
	t.Helper()
	needPrograms(t, "pdftoppm", "tesseract")
	content := "BT /F 12 Tf 16 TL 20 100 Td (Thank you for your letter of last week, which) ' (reached this office on Monday morning.) ' " +
		"(We have found the " + words + " again,) ' (and shall write to you about it shortly.) ' ET"
	pdf := scanner.Assemble([]string{
		"<</Type/Catalog/Pages 2 0 R>>", "<</Type/Pages/Count 1/Kids[3 0 R]>>",
		"<</Type/Page/Parent 2 0 R/MediaBox[0 0 320 120]/Contents 4 0 R" +
			"/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Times-Roman/Encoding/WinAnsiEncoding>>>>>>>>",
		fmt.Sprintf("<</Length %d>>\nstream\n%s\nendstream", len(content), content),
	})
	picture, err := scanner.Scan(t.Context(), []byte(pdf), 1, scanResolution)
	check(t, err)
	return picture
}

func scannedPDF(t *testing.T, pages ...string) string {
	t.Helper()
	var sheets []scanner.Sheet
	for _, words := range pages {
		sheets = append(sheets, scanner.Sheet{Picture: scanOf(t, words)})
	}
	return scanner.PDF(scanResolution, sheets...)
}

// useTesseract puts a script first on the PATH. It runs a command before each page, but not before the
// trials by which dowsefs finds the program.
func (f *fixture) useTesseract(onPage string) {
	f.t.Helper()
	program, err := exec.LookPath("tesseract")
	check(f.t, err)
	script := fmt.Sprintf("#!/bin/bash\n[[ $1 = --list-langs || $* = *'dpi 72'* ]] || %s\nexec %s \"$@\"\n", onPage, program)
	check(f.t, os.MkdirAll(f.dir+"/bin", 0o755))
	// A shell writes it, since no program starts while a fork of this process has it open.
	f.shell("rm -f bin/tesseract; cat > bin/new <<'END'\n" + script + "END\nchmod +x bin/new; mv bin/new bin/tesseract")
	f.env = []string{"PATH=" + f.dir + "/bin:" + os.Getenv("PATH")}
}

// forbidOCR turns any page that is read from now on into a problem.
func (f *fixture) forbidOCR() { f.useTesseract("exit 1") }

func TestScansAreReadInPDFsPicturesMailAndArchives(t *testing.T) {
	t.Parallel()
	mixed := scanner.PDF(scanResolution,
		scanner.Sheet{Typed: "typed cover"}, scanner.Sheet{Picture: scanOf(t, "walrus")}, scanner.Sheet{Typed: "typed ending"})
	f := newFixture(t, files{
		"letter.pdf": scannedPDF(t, "otter"), "mixed.pdf": mixed, "typed.pdf": pdfOf("otter", 1, 1),
		"FAX.TIF": scanner.TIFF(scanOf(t, "badger"), scanOf(t, "heron")), "photo.jpg": scanner.JPEG(scanOf(t, "badger")),
		"Scans/note.jpg": scanner.JPEG(scanOf(t, "marten")), "Scans/all.zip": zipOf(t, "in.jpg", scanner.JPEG(scanOf(t, "marten"))),
		"Inbox":      mailboxOf(note("One", "no"), note("Two", "body", "offer.pdf", scannedPDF(t, "stoat", "weasel"), "z.txt", "after")),
		"fax.tar.gz": tarGzOf(t, "old.tif", scanner.TIFF(scanOf(t, "beaver")), "logo.jpg", scanner.JPEG(scanOf(t, "badger"))),
	})
	f.mount()
	f.expect("is=scan", "letter.pdf", "mixed.pdf", "Inbox")
	wantList(t, f.problems(), "Inbox", "letter.pdf", "mixed.pdf")
	wantMention(t, f.ok("why", f.in("letter.pdf")), "no text layer", "--ocr eng")
	f.unmount()

	f.mount("--ocr", "eng", "--ocr-pictures", "*.tif", "--ocr-pictures", "Scans/")
	f.expect("is=scan", "letter.pdf", "mixed.pdf", "Inbox", "FAX.TIF", "note.jpg", "all.zip", "fax.tar.gz")
	f.expect("is=scan view=parts in=Scans OR (is=scan ext=pdf)", "letter.pdf", "mixed.pdf", "offer.pdf", "note.jpg", "in.jpg")
	f.expect("{found the otter again}", "letter.pdf")
	f.expect("badger", "FAX.TIF")
	f.expect("marten", "note.jpg", "all.zip")
	f.expect("weasel OR beaver OR after view=parts", "offer.pdf", "old.tif", "z.txt")
	wantList(t, f.problems())
	wantMention(t, f.ok("search", "--snippets", f.mnt, "walrus"), "[page 2] ", "**walrus**")
	wantMention(t, f.ok("search", "--snippets", f.mnt, "ending"), "[page 3] ")
	wantMention(t, f.ok("search", "--snippets", f.mnt, "heron"), "[page 2] ")
	wantMention(t, f.ok("search", "--snippets", f.mnt, "weasel"), "[Two.eml/offer.pdf, page 2] ")
	wantMention(t, f.ok("why", f.in("FAX.TIF")), "by name and content", "2 scanned pages came from OCR")
	f.wantTrueIndex()
}

func TestAScanIsReadInEveryTurnAndNoiseGivesNoWords(t *testing.T) {
	t.Parallel()
	heavy(t)
	blank, noise := image.NewGray(image.Rect(0, 0, 600, 600)), image.NewGray(image.Rect(0, 0, 600, 600))
	random := rand.New(rand.NewPCG(1, 1))
	for i := range blank.Pix {
		blank.Pix[i], noise.Pix[i] = 250, uint8(i/600%40*3+random.IntN(130))
	}
	tree := files{"blank.pdf": scanner.PDF(scanResolution, scanner.Sheet{Picture: blank}), "noise.jpg": scanner.JPEG(noise)}
	for quarters := range 4 {
		tree[fmt.Sprint(quarters, ".pdf")] = scanner.PDF(scanResolution, scanner.Sheet{Picture: scanner.Turned(scanOf(t, "otter"), quarters)})
	}
	f := mounted(t, tree, "--ocr=eng", "--ocr-pictures=*.jpg")
	f.expect("{found the otter again} monday shortly", "0.pdf", "1.pdf", "2.pdf", "3.pdf")
	anyWord := "text=" + strings.Join(strings.Split("abcdefghijklmnopqrstuvwxyz", ""), "* OR text=") + "*"
	if got := f.ok("search", f.mnt, "("+anyWord+") sort=name"); strings.Count(got, "\n") != 4 {
		t.Errorf("these have words:\n%s", got)
	}
	wantList(t, f.problems())
}

func TestEachScanIsReadOnce(t *testing.T) {
	t.Parallel()
	letter := scannedPDF(t, "otter", "Stra\\337enb\\344ume")
	f := newFixture(t, files{"letter.pdf": letter, "Inbox": mailboxOf(note("One", "no", "a.pdf", scannedPDF(t, "stoat")))})
	f.useTesseract("true")
	f.mount("--ocr=eng")
	f.expect("text=strassenbaume")
	f.forbidOCR()
	f.shell(`cd mnt; cp letter.pdf copy.pdf; mv letter.pdf moved.pdf`)
	f.expect("otter", "copy.pdf", "moved.pdf")
	f.expect("is=duplicate", "copy.pdf", "moved.pdf")
	files{"in.zip": zipOf(t, "b.pdf", letter)}.write(t, f.mnt)
	f.expect("otter", "copy.pdf", "moved.pdf", "in.zip")
	index := f.status().Index
	f.unmount()

	f.mayLog = true
	check(t, os.RemoveAll(index+"/words"))
	f.mount()
	f.expect("otter OR stoat", "copy.pdf", "moved.pdf", "in.zip", "Inbox")
	f.unmount()

	f.mount("--ocr=none")
	f.shell(`cat >> mnt/Inbox <<'END'` + "\n" + mailboxOf(note("Two", "no")) + "END")
	f.expect("otter OR stoat", "copy.pdf", "moved.pdf", "in.zip", "Inbox")
	wantList(t, f.problems())
	f.unmount()

	f.useTesseract("true")
	f.mount("--ocr=deu+eng")
	f.expect("text=strassenbaume", "copy.pdf", "moved.pdf", "in.zip")
	if got := f.ok("search", "--snippets", f.mnt, "otter name=copy"); strings.Count(got, "otter") != 1 {
		t.Errorf("the old text is not replaced: %s", got)
	}
	f.unmount()
	f.forbidOCR()
	f.mount("--ocr=eng+deu")
	wantList(t, f.problems())
	f.wantTrueIndex()
}

func TestOCRGoesOnAfterAKillFromThePageItHadReached(t *testing.T) {
	t.Parallel()
	heavy(t)
	f := newFixture(t, files{"book.pdf": scannedPDF(t, append([]string{"otter", "badger"}, strings.Fields(strings.Repeat("heron ", 40))...)...)})
	f.mayLog = true
	f.useTesseract("true")
	f.ok("mount", "--ocr=eng", f.source, f.mnt)
	eventually(t, func() error {
		if done := f.healthOf(f.mnt).OCR.PagesDone; done < 6 {
			return fmt.Errorf("%d pages are done", done)
		}
		return nil
	})
	f.ok("pause", f.mnt)
	before := f.healthOf(f.mnt)
	if before.OCR.PagesDone+before.OCR.PagesLeft != 42 || before.OCR.Seconds == 0 {
		t.Errorf("the status has %+v", before.OCR)
	}
	f.forbidOCR()
	indexer, err := os.FindProcess(before.IndexerPID)
	check(t, err)
	check(t, indexer.Kill())
	eventually(t, func() error {
		if pid := f.status().IndexerPID; pid == 0 || pid == before.IndexerPID {
			return fmt.Errorf("the indexer is %d", pid)
		}
		return nil
	})
	f.ok("resume", f.mnt)
	f.ok("wait", f.mnt)
	f.expect("otter badger", "book.pdf")
}

func TestASearchNeverWaitsForOCRAndSaysSo(t *testing.T) {
	t.Parallel()
	f := newFixture(t, files{"other/plain.txt": "otter"})
	scan := scannedPDF(t, "otter")
	f.mount("--ocr=eng")
	f.ok("pause", f.mnt)
	files{"in/letter.pdf": scan, "in/new.txt": "otter"}.write(t, f.mnt)
	eventually(t, func() error { return f.lists("is=scan", "letter.pdf") })
	f.expect("otter", "plain.txt", "new.txt", "@incomplete.txt")
	wantMention(t, textAt(t, f.in(".search/otter/@incomplete.txt")), "scans here are still to be read")
	wantList(t, names(t, f.in("other/.search/otter")), "plain.txt")
	wantMention(t, f.ok("status", f.mnt), "eng; 0 pages done, 1 left")
	wantMention(t, f.ok("why", f.in("in/letter.pdf")), "wait for OCR", "paused")
	wantList(t, f.problems())
	f.ok("resume", f.mnt)
	f.ok("wait", f.mnt)
	f.expect("otter", "plain.txt", "new.txt", "letter.pdf")
}

func TestAMissingProgramIsRefusedAtTheFlagAndAwaitedLater(t *testing.T) {
	t.Parallel()
	scan := scannedPDF(t, "otter")
	f := newFixture(t, nil)
	wantRefusal(t, f.run("index", "--ocr=eng+chi_tra_vert", f.source), "--ocr", "tesseract-ocr-chi-tra-vert")
	wantRefusal(t, f.run("index", "--ocr=eng,deu", f.source), "eng+deu")
	wantRefusal(t, f.run("index", "--ocr-pictures=#a", f.source), "--ocr-pictures")
	f.useTesseract("true")
	f.shell(`ln -s "$(command -v fusermount3)" bin/; mv bin/tesseract aside`)
	f.env = []string{"PATH=" + f.dir + "/bin"}
	wantRefusal(t, f.run("index", "--ocr=eng", f.source), "install the package tesseract-ocr")

	check(t, os.Rename(f.dir+"/aside", f.dir+"/bin/tesseract"))
	f.mount("--ocr=eng")
	check(t, os.Rename(f.dir+"/bin/tesseract", f.dir+"/aside"))
	files{"letter.pdf": scan}.write(t, f.mnt)
	wantRefusal(t, f.run("wait", f.mnt), "scans wait for OCR", "tesseract-ocr")
	wantMention(t, f.ok("status", f.mnt), "paused", "not on the PATH")
	wantList(t, f.problems())
	check(t, os.Rename(f.dir+"/aside", f.dir+"/bin/tesseract"))
	eventually(t, func() error { return f.lists("otter", "letter.pdf") })

	// A program that is there, but fails on every page, costs no file its text.
	f.env = nil
	f.shell(`mv bin/tesseract aside; printf '#!/bin/bash\nexit 127' > bin/new; chmod +x bin/new; mv bin/new bin/tesseract`)
	files{"second.pdf": scannedPDF(t, "badger")}.write(t, f.mnt)
	wantRefusal(t, f.run("wait", f.mnt), "scans wait for OCR")
	wantList(t, f.problems())
	check(t, os.Rename(f.dir+"/aside", f.dir+"/bin/tesseract"))
	eventually(t, func() error { return f.lists("badger", "second.pdf") })
}

func TestAPageThatOCRCannotReadIsAProblemOfItsFileAlone(t *testing.T) {
	t.Parallel()
	whole := scanner.JPEG(scanOf(t, "otter"))
	huge := strings.Replace(scanner.TIFF(scanOf(t, "otter")), "\x00\x01\x04\x00\x01\x00\x00\x00\x79\x03\x00\x00", "\x00\x01\x04\x00\x01\x00\x00\x00\x00\x00\x10\x00", 1)
	f := newFixture(t, files{
		"fine.jpg": whole, "cut.jpg": whole[:len(whole)/2], "huge.tif": huge,
		"fax.tif": scanner.TIFF(scanOf(t, "badger"), scanOf(t, "heron"), scanOf(t, "marten")),
	})
	f.useTesseract(`case "$*" in *page_number=1*) exit 139;; esac`)
	f.mount("--ocr=eng", "--ocr-pictures=*")
	f.expect("text=otter OR (badger marten)", "fine.jpg", "fax.tif")
	wantList(t, f.problems(), "cut.jpg", "fax.tif", "huge.tif")
	wantMention(t, f.ok("why", f.in("fax.tif")), "crashed OCR", "2 scanned pages came from OCR")
	wantMention(t, f.ok("why", f.in("huge.tif")), "100 million pixels")
}

func TestScansInTheSectionsOfAMailboxAreFoundFromAllHosts(t *testing.T) {
	t.Parallel()
	messages := []string{note("First", "no", "a.pdf", scannedPDF(t, "otter"))}
	for i := range 12 {
		messages = append(messages, note(fmt.Sprint("Filler ", i), strings.Repeat("filler ", 10_000)))
	}
	messages[6] = note("Middle", "no", "b.pdf", scannedPDF(t, "badger"), "c.txt", "one\nheron")
	f, _, engine := onCluster(t, files{"Inbox": mailboxOf(messages...)})
	f.mount(engine, "--ocr=eng")
	f.expect("otter OR badger OR heron view=parts", "a.pdf", "b.pdf", "c.txt")
	wantMention(t, f.ok("search", "--all", engine, "--snippets", "is=scan badger heron"), "[Middle.eml/b.pdf, page 1] ", "[Middle.eml/c.txt, line 2] ")
	f.ok("pause", f.mnt)
	files{"Inbox": mailboxOf(append(messages, note("Late", "marten"))...)}.write(t, f.mnt)
	f.expect("otter badger marten", "Inbox")
	f.ok("resume", f.mnt)
	f.wantTrueIndex()
}
