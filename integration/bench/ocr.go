package main

import (
	"fmt"
	"image"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"dowsefs/integration/internal/scanner"
)

// The books are those of Debian's packages debian-reference-en and debian-reference-de.
var books = []struct{ name, language, path string }{
	{"English", "eng", "/usr/share/debian-reference/debian-reference.en.pdf"},
	{"German", "deu", "/usr/share/debian-reference/debian-reference.de.pdf"},
}

// bookPage spreads the pages over a book, and takes them as they come: prose, tables and commands.
func bookPage(i int) int { return 40 + 37*i%200 }

func canOCR() bool {
	return installed("tesseract") && installed("pdftoppm") && exists(books[0].path) && exists(books[1].path)
}

func (b *bench) scanBook(path string, pages, dpi int) (scans []*image.Gray) {
	for i := range pages {
		scans = append(scans, must(scanner.Scan(b.ctx, must(os.ReadFile(path)), bookPage(i), dpi)))
	}
	return scans
}

var wordsInText = regexp.MustCompile(`[\pL\pN]+`)

func inPercent(v float64) string { return fmt.Sprintf("%.1f%%", 100*v) }

// ocrWords scans each page in eight ways, each into a file of its own.
func ocrWords(b *bench) {
	const pages, ways = 5, 8
	if !canOCR() {
		return
	}
	for _, book := range books {
		source := b.kept("scans-"+book.language, func(dir string) {
			for _, dpi := range []int{200, 300} {
				for i, scan := range b.scanBook(book.path, pages, dpi) {
					for turn := range 4 {
						file := scanner.PDF(dpi, scanner.Sheet{Picture: scanner.Turned(scan, turn)})
						writeFile(fmt.Sprintf("%s/%d/%d-%d.pdf", dir, i, dpi, turn), []byte(file))
					}
				}
			}
		})
		m := b.mount("scans-"+book.language, source, "--ocr", book.language)
		found, all := map[string]float64{}, 0.0
		for i := range pages {
			page := strconv.Itoa(bookPage(i))
			text := b.command("pdftotext", "-f", page, "-l", page, book.path, "-").text
			words := wordsInText.FindAllString(strings.ToLower(text), -1)
			all += float64(len(words))
			for _, word := range words {
				for _, name := range readNames(filepath.Join(m.dir, strconv.Itoa(i), ".search", "text="+word)) {
					found[name]++
				}
			}
		}
		expect(len(found) == ways, "the hits are %v", found)
		sum, least := 0.0, all
		for _, n := range found {
			sum, least = sum+n, min(least, n)
		}
		b.report(result{fmt.Sprintf("OCR: found of %.0f %s words", all, book.name), inPercent, sum / ways / all, 0.97, "least", noLess})
		b.report(result{"OCR: the same in the worst of the eight ways", inPercent, least / all, 0.97, "least", noLess})
	}
}

func inPagesAMinute(v float64) string { return figure(v) + " pages/min" }

// ocrSpeed reads a book's pages, half of them from one file and the others from a file each.
func ocrSpeed(b *bench) {
	const pages, dpi = 24, 300
	if !canOCR() {
		return
	}
	var jobs []string
	source := b.path("scanned-book")
	var together []scanner.Sheet
	for i, scan := range b.scanBook(books[0].path, pages, dpi) {
		name, page := fmt.Sprint(i, ".pdf"), 1
		if i%2 == 0 {
			together = append(together, scanner.Sheet{Picture: scan})
			name, page = "book.pdf", len(together)
		} else {
			writeFile(filepath.Join(source, name), []byte(scanner.PDF(dpi, scanner.Sheet{Picture: scan})))
		}
		jobs = append(jobs, strconv.Itoa(page), filepath.Join(source, name))
	}
	writeFile(filepath.Join(source, "book.pdf"), []byte(scanner.PDF(dpi, together...)))
	writeFile(filepath.Join(source, "note.txt"), []byte(needle(1)))
	b.rowCleanup.add(func() error { return os.RemoveAll(source) })

	withOCR := func(during func(*mount)) float64 {
		check(os.RemoveAll(b.indexPath("scanned-book")))
		check(b.mount("scanned-book", source, "--ocr", "none").unmount()) // which compiles the PDF engine
		return timed(func() {
			m := b.start(&b.rowCleanup, "scanned-book", source, "--ocr", "eng")
			during(m)
			m.wait()
			check(m.unmount())
		})
	}
	const onePage = `pdftoppm -gray -r 300 -f $0 -l $0 "$1" | OMP_THREAD_LIMIT=1 tesseract stdin stdout -l eng`
	byHand := slices.Concat([]string{"sh", "-c", `n=$0 job=$1; shift; printf '%s\0' "$@" | xargs -0 -n 2 -P $n sh -c "$job"`, strconv.Itoa(runtime.NumCPU()), onePage}, jobs)
	times := b.race(b.slowRuns, 0, func(int) float64 { return withOCR(func(*mount) {}) }, b.commandTrial(byHand...))
	b.report(result{"OCR: upright pages", inPagesAMinute, 60 * pages / times[0], 60 * pages / times[1], "by hand", noLess})

	var busy []float64
	withOCR(func(m *mount) { busy = m.sampleWrites(freshSamples, nil) })
	idle := b.mount("scanned-book", source).sampleWrites(freshSamples, nil)
	for _, p := range []float64{50, 99} {
		work := fmt.Sprintf("OCR: close to listed meanwhile, p%g", p)
		b.report(result{work, inSeconds, percentile(busy, p), percentile(idle, p), "idle", atMost(2)})
	}
}
