package pdf_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

var (
	rightToLeft = []string{
		"طلب الاشتراك في خدمات الإنترنت", "اشتريت جهاز Dell Latitude 5420 بمبلغ 1,250.75 ريال",
		"سيحصل المدرّسون أيضاً على علاوة", "שלום עולם, חשבונית מספר 4711 עבור Red Hat בשנת 2023",
	}
	tracked = []string{"AVAILABILITY OF A TEAM", "Wichtige Sache"}
)

// printed returns the PDF that a program makes of page.html, as page.pdf in the same folder.
func printed(t *testing.T, program string, arguments func(dir string) []string) []byte {
	t.Helper()
	start(t)
	_, err := exec.LookPath(program)
	if err != nil && os.Getenv("CI") == "" {
		t.Skip(err)
	}
	page := `<html><meta charset="utf-8"><body style="font-family:'DejaVu Sans'"><p>Opening</p>`
	for _, line := range rightToLeft {
		page += `<p dir="rtl">` + line + "</p>"
	}
	for i, line := range tracked {
		page += fmt.Sprintf(`<p style="letter-spacing:%dpt">%s</p>`, 2+3*i, line)
	}
	page += "<table cellpadding=12><tr><td>N<td>O<td>R<td>T<td>H</table>"
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "page.html"), []byte(page), 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	command := exec.CommandContext(ctx, program, arguments(dir)...)
	command.Dir = dir
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", program, err, output)
	}
	content, err := os.ReadFile(filepath.Join(dir, "page.pdf"))
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func TestPagePrintedByChromium(t *testing.T) {
	content := printed(t, "chromium", func(dir string) []string {
		return []string{
			"--headless", "--no-sandbox", "--disable-background-networking", "--user-data-dir=" + dir + "/profile",
			"--no-pdf-header-footer", "--print-to-pdf=page.pdf", "page.html",
		}
	})
	read(t, content).Has(rightToLeft...).Has(tracked...).Has("N O R T H").Reports("")
}

func TestPageExportedByLibreOffice(t *testing.T) {
	content := printed(t, "soffice", func(dir string) []string {
		return []string{"-env:UserInstallation=file://" + dir + "/profile", "--headless", "--convert-to", "pdf:writer_web_pdf_Export", "page.html"}
	})
	read(t, content).Has(rightToLeft...).Has(tracked...).Has("N O R T H").Reports("")
}
