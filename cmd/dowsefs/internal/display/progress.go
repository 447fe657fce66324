package display

import (
	"os"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"dowsefs/cmd/dowsefs/internal/control"
)

// IsTerminal reports whether a person is at the other end of a file.
func IsTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// Progress draws a bar on standard error, if that is a terminal, until the
// function that it returns is called. Short work shows none.
func Progress(status func() (control.Status, error)) (stop func()) {
	const interval = 200 * time.Millisecond
	if !IsTerminal(os.Stderr) {
		return func() {}
	}
	var latest atomic.Pointer[control.Status]
	stopped, erased := make(chan struct{}), make(chan struct{})
	updates := make(chan control.Status)
	go func() {
		for {
			time.Sleep(interval)
			s, _ := status()
			select {
			case updates <- s:
			case <-stopped:
				return
			}
		}
	}()
	go func() {
		defer close(erased)
		screen := mpb.New(mpb.WithOutput(os.Stderr), mpb.WithRefreshRate(interval))
		defer screen.Wait()
		var bar *mpb.Bar
		for {
			select {
			case s := <-updates:
				if latest.Store(&s); bar == nil {
					bar = newBar(screen, &latest)
					defer bar.Abort(true)
				}
				bar.SetTotal(int64(s.Done+s.Pending), false)
				bar.SetCurrent(int64(s.Done))
			case <-stopped:
				return
			}
		}
	}()
	return func() {
		close(stopped)
		<-erased
	}
}

func newBar(screen *mpb.Progress, latest *atomic.Pointer[control.Status]) *mpb.Bar {
	return screen.AddBar(0,
		mpb.PrependDecorators(decor.Any(func(decor.Statistics) string {
			s := latest.Load()
			return s.Phase + " " + humanize.Comma(int64(s.Done)) + "/" + humanize.Comma(int64(s.Done+s.Pending))
		})),
		mpb.AppendDecorators(decor.Any(func(decor.Statistics) string { return pace(latest.Load().Status) })),
	)
}
