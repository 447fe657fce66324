package display

import (
	"context"
	"os"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"dowsefs/cmd/dowsefs/internal/control"
	"dowsefs/query"
)

// IsTerminal reports whether a person is at the other end of a file.
func IsTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// Progress draws a bar on standard error, if that is a terminal, until ctx ends. Short work shows none.
func Progress(ctx context.Context, client *control.Client, caller query.Caller) {
	const interval = 200 * time.Millisecond
	if !IsTerminal(os.Stderr) {
		return
	}
	screen := mpb.New(mpb.WithOutput(os.Stderr), mpb.WithRefreshRate(interval))
	defer screen.Wait()
	var latest atomic.Pointer[control.Health]
	var bar *mpb.Bar
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(interval):
		}
		s, _ := control.Status.Do(ctx, client, caller)
		latest.Store(&s)
		if bar == nil {
			bar = newBar(screen, &latest)
			defer bar.Abort(true)
		}
		done, total := stepsOf(&s)
		bar.SetTotal(total, false)
		bar.SetCurrent(done)
	}
}

// stepsOf counts files, and in the last phase pages.
func stepsOf(s *control.Health) (done, total int64) {
	if s.Phase == "ocr" {
		return int64(s.OCR.PagesDone), int64(s.OCR.PagesDone + s.OCR.PagesLeft)
	}
	return int64(s.Done), int64(s.Done + s.Pending)
}

func newBar(screen *mpb.Progress, latest *atomic.Pointer[control.Health]) *mpb.Bar {
	return screen.AddBar(0,
		mpb.PrependDecorators(decor.Any(func(decor.Statistics) string {
			done, total := stepsOf(latest.Load())
			return latest.Load().Phase + " " + humanize.Comma(done) + "/" + humanize.Comma(total)
		})),
		mpb.AppendDecorators(decor.Any(func(decor.Statistics) string { return pace(latest.Load().Status) })),
	)
}
