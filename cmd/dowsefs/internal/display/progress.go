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
		bar.SetTotal(int64(s.Done+s.Pending), false)
		bar.SetCurrent(int64(s.Done))
	}
}

func newBar(screen *mpb.Progress, latest *atomic.Pointer[control.Health]) *mpb.Bar {
	return screen.AddBar(0,
		mpb.PrependDecorators(decor.Any(func(decor.Statistics) string {
			s := latest.Load()
			return s.Phase + " " + humanize.Comma(int64(s.Done)) + "/" + humanize.Comma(int64(s.Done+s.Pending))
		})),
		mpb.AppendDecorators(decor.Any(func(decor.Statistics) string { return pace(latest.Load().Status) })),
	)
}
