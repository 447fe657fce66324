package pdf_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode"

	"dowsefs/index/internal/extract/extracttest"
	"dowsefs/index/internal/extract/pdf"
	"dowsefs/query"
)

func distinctWords(text string) map[string]bool {
	words := map[string]bool{}
	for word := range strings.FieldsFuncSeq(query.Fold(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		words[word] = true
	}
	return words
}

// BenchmarkAgainstPdftotext reads each PDF in the folder $DOWSEFS_PDFS both ways.
func BenchmarkAgainstPdftotext(b *testing.B) {
	paths, _ := filepath.Glob(filepath.Join(os.Getenv("DOWSEFS_PDFS"), "*.pdf"))
	if len(paths) == 0 {
		b.Skip("DOWSEFS_PDFS names no folder of PDFs")
	}
	if err := pdf.Start(""); err != nil {
		b.Fatal(err)
	}
	var ours, theirs time.Duration
	var wanted, found float64
	for b.Loop() {
		for _, path := range paths {
			began := time.Now()
			reference, err := exec.Command("pdftotext", path, "-").Output()
			if theirs += time.Since(began); err != nil {
				b.Fatalf("pdftotext %s: %v", path, err)
			}
			began = time.Now()
			content, err := os.ReadFile(path)
			if err != nil {
				b.Fatal(err)
			}
			text := extracttest.Read(b, path, content).Text
			ours += time.Since(began)
			have := distinctWords(text)
			for word := range distinctWords(string(reference)) {
				if wanted++; have[word] {
					found++
				}
			}
		}
	}
	b.ReportMetric(found/wanted, "words/pdftotext")
	b.ReportMetric(ours.Seconds()/theirs.Seconds(), "time/pdftotext")
}
