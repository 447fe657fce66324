package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/dustin/go-humanize"
	"github.com/spf13/pflag"

	"dowsefs/cmd/dowsefs/internal/control"
	"dowsefs/cmd/dowsefs/internal/display"
	"dowsefs/cmd/dowsefs/internal/supervisor"
)

var indexCommand = command{
	name: "index", operands: "SOURCE", summary: "Bring the index up to date once, without mounting",
	define: func(flags *pflag.FlagSet) func([]string) error {
		options := indexFlags(flags)
		return func(operands []string) error {
			config, err := options.claim(operands[0])
			if err != nil {
				return err
			}
			defer config.Source.Close()
			defer config.Index.Close()
			status, err := indexOnce(config, make(chan error, 1), nil)
			if status.State != "" && display.IsTerminal(os.Stdout) {
				fmt.Printf("%s. Search with: dowsefs search %s QUERY\n", summary(status), display.Quote(operands[0]))
			}
			return err
		}
	},
}

func summary(s control.Status) string {
	text := "Indexed " + display.Count(s.Files, "file") + " in " + display.Count(s.Folders, "folder")
	if s.Skipped > 0 {
		text += ", " + humanize.Comma(int64(s.Skipped)) + " skipped"
	}
	if s.Problems > 0 {
		text += ", with " + display.Count(s.Problems, "problem")
	}
	return text
}

func stopSignals() chan os.Signal {
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	return signals
}

// indexOnce runs an indexer until it has caught up, or an error comes on giveUp. If
// first is not nil, it comes before the waiting.
func indexOnce(config supervisor.Config, giveUp chan error, first func(control.Backend) error) (control.Status, error) {
	s, err := newService()
	if err != nil {
		return control.Status{}, err
	}
	signals := stopSignals()
	go func() {
		<-signals
		signal.Stop(signals)
		giveUp <- errors.New("interrupted; the work so far is kept, and the next run goes on from there")
	}()
	s.start(config, false)
	if first != nil {
		if err := first(s); err != nil {
			return control.Status{}, errors.Join(err, s.stop())
		}
	}
	status, err := catchUp(s, false, giveUp)
	return status, cmp.Or(s.stop(), err)
}

// catchUp waits for the index, with a progress bar, and returns its status then.
func catchUp(backend control.Backend, rescan bool, giveUp <-chan error) (control.Status, error) {
	stop := display.Progress(func() (control.Status, error) { return backend.Status(me()) })
	done := make(chan error, 1)
	go func() { done <- backend.Wait(rescan) }()
	var err error
	select {
	case err = <-done:
	case err = <-giveUp:
	}
	if stop(); err != nil {
		return control.Status{}, err
	}
	status, err := backend.Status(me())
	if status.Notice != "" {
		warn(status.Notice)
	}
	if err != nil || status.Unlisted == 0 {
		return status, err
	}
	problems, err := backend.Problems(me(), "")
	const most = 10
	shown := 0
	for _, p := range problems {
		if p.IsFolder && shown < most {
			shown++
			warn(filepath.Join(status.Source, p.Path) + ": " + p.Reason)
		}
	}
	if status.Unlisted > shown {
		warn(fmt.Sprintf("and %d more such folders", status.Unlisted-shown))
	}
	return status, cmp.Or[error](err, exitIncomplete)
}
