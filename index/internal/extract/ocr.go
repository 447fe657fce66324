package extract

import (
	"context"
	"errors"
	"os"
	"strings"
	"time"

	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/extract/media"
	"dowsefs/index/internal/extract/pdf"
	"dowsefs/index/internal/extract/sandbox"
	"dowsefs/index/internal/extract/tesseract"
	"dowsefs/index/internal/outline"
)

// The limits on one run of the OCR program.
const (
	maxPageTime  = 2 * time.Minute
	maxPageTable = 4 << 20
)

// The problems of a page that OCR could not read.
const (
	slowPage document.Problem = "it has a page that takes OCR more than 2 minutes, and is not searched; scan it again at 300 dpi"
	badPage  document.Problem = "it has a page that is damaged or crashed OCR, and is not searched; scan it again, or save it anew"
	oddPage  document.Problem = "it is a picture that OCR cannot open; save it as PNG, JPEG or TIFF"
)

// CheckOCR returns why OCR cannot read these languages on this machine.
func CheckOCR(languages string) error {
	p := &Parsers{sandbox.NewPool("")}
	defer p.Close()
	scratch, err := os.CreateTemp("", "dowsefs-")
	if err != nil {
		return err
	}
	defer scratch.Close()
	_ = os.Remove(scratch.Name())
	_, err = p.FindOCR(context.Background(), languages, scratch)
	return err
}

// FindOCR returns the program, if it has these languages and reads a blank page while confined.
func (p *Parsers) FindOCR(ctx context.Context, languages string, scratch *os.File) (tesseract.Program, error) {
	if !sandbox.CanRunPrograms() {
		return tesseract.Program{}, errors.New("the kernel has no Landlock, without which tesseract cannot be confined; it takes Linux 5.13 or later")
	}
	if _, err := scratch.WriteString("P5\n32 32\n255\n" + strings.Repeat("\xff", 32*32)); err != nil {
		return tesseract.Program{}, err
	}
	return tesseract.Find(languages, sandbox.ProgramInput, func(path string, args ...string) (string, error) {
		return p.runOCR(ctx, scratch, path, args)
	})
}

func (p *Parsers) runOCR(ctx context.Context, input *os.File, path string, args []string) (string, error) {
	var output strings.Builder
	program := sandbox.Program{Path: path, Args: args, Limit: maxPageTime, IsIdle: true}
	err := p.pool.RunProgram(ctx, program, input, &bounded{&output, maxPageTable})
	return output.String(), err
}

// ScanReader reads the pages of one original, on one goroutine.
type ScanReader struct {
	*Parsers
	Program tesseract.Program
	// Original has the bytes of the PDF or picture.
	Original *os.File
	// wasTurned is set if the last page was, as the next is then likely to be.
	wasTurned bool
}

// Read returns the text of a page, or its problem. An error is no fault of the page. It may draw on an empty file.
func (r *ScanReader) Read(ctx context.Context, page outline.ScannedPage, canvas *os.File) (text, problem string, err error) {
	switch page.Form {
	case outline.PDFPage:
		return r.render(ctx, page, canvas)
	case outline.Picture:
		return r.recognize(ctx, r.Original, tesseract.Page{Index: int(page.Number) - 1})
	case outline.HugePicture:
		return "", pdf.HugePage.Error(), nil
	}
	return "", oddPage.Error(), nil
}

func (r *ScanReader) render(ctx context.Context, page outline.ScannedPage, canvas *os.File) (text, problem string, _ error) {
	const room = 2 * media.MaxScanPixels
	picture := &bounded{canvas, room}
	answer, err := r.ask(ctx, r.Original, request{Render: int(page.Number), Size: page.Size}, true, picture)
	if answer.killed {
		return "", "", sandbox.ErrKilled
	}
	if isBlank := picture.room == room; isBlank || answer.Problem != "" || err != nil {
		return "", answer.Problem, err
	}
	return r.recognize(ctx, canvas, tesseract.Page{Resolution: pdf.Resolution})
}

// ErrKilled is the error for a process that something else has ended, as the kernel does when it is short of memory.
var ErrKilled = sandbox.ErrKilled

// recognize reads a page once more, the other way, unless it comes out good.
func (r *ScanReader) recognize(ctx context.Context, picture *os.File, page tesseract.Page) (text, problem string, _ error) {
	page.Path = sandbox.ProgramInput
	var best tesseract.Reading
	for i, mayBeTurned := range []bool{r.wasTurned, !r.wasTurned} {
		page.MayBeTurned = mayBeTurned
		table, err := r.runOCR(ctx, picture, r.Program.Path, r.Program.Arguments(page))
		if err != nil && i == 0 {
			return problemOfPage(err)
		}
		if _, _, fault := problemOfPage(err); fault != nil {
			return "", "", fault
		}
		if reading := tesseract.Parse(table); i == 0 || reading.Beats(best) {
			best, r.wasTurned = reading, mayBeTurned
		}
		if best.IsGood() || best.IsBlank() {
			break
		}
	}
	return best.Text(), "", nil
}

func problemOfPage(err error) (text, problem string, _ error) {
	switch {
	case errors.Is(err, sandbox.ErrExhausted) || errors.Is(err, sandbox.ErrHung):
		return "", slowPage.Error(), nil
	case errors.Is(err, sandbox.ErrCrashed) && !errors.Is(err, sandbox.ErrKilled):
		return "", badPage.Error(), nil
	}
	return "", "", err
}

const turnOn = "; give --ocr eng, or the languages that it is in, to have OCR read it"

var lackProblems = map[outline.Lack]document.Problem{
	outline.LacksAll:     "it has no text layer, so what its pages show is not searched" + turnOn,
	outline.LacksPages:   "it has scanned pages with no text layer, which are not searched" + turnOn,
	outline.LacksLetters: "it has fonts that do not say which letters they draw, so words in them are not found" + turnOn,
}

// ScanProblem says why the text of a file's scanned pages is missing, or returns "". Those that
// wait for OCR have no problem.
func ScanProblem(identified string, scans outline.Scans, hasOCR bool) string {
	problem := document.Problem(scans.Problem)
	if problem == "" && !hasOCR && scans.Await("") {
		problem = lackProblems[scans.Lack]
	}
	if problem != "" && identified != portable && !isPicture(identified) {
		problem = problem.Inside()
	}
	return problem.Error()
}
