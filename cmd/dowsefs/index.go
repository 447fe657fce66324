package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"sync"
	"syscall"

	"github.com/dustin/go-humanize"

	"dowsefs/cmd/dowsefs/internal/control"
	"dowsefs/cmd/dowsefs/internal/display"
	"dowsefs/cmd/dowsefs/internal/supervisor"
	"dowsefs/query"
)

var indexCommand = command{
	name: "index", operands: "SOURCE", summary: "Bring the index up to date once, without mounting",
	define: func(in *invocation) func() error {
		options := indexFlags(in)
		return func() error {
			config, err := options.claim(in.path())
			if err != nil {
				return err
			}
			defer config.Source.Close()
			status, err := indexOnce(context.Background(), config, nil)
			if status.State != "" && display.IsTerminal(os.Stdout) {
				fmt.Printf("%s. Search with: dowsefs search %s QUERY\n", summary(status), display.Quote(in.path()))
			}
			return err
		}
	},
}

func summary(s control.Health) string {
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

// indexOnce runs an indexer until it has caught up. If first is not nil, it comes before the waiting.
func indexOnce(
	ctx context.Context, config supervisor.Config, first func(*control.Client) error,
) (status control.Health, _ error) {
	s, err := newService()
	if err != nil {
		return status, err
	}
	ctx, interrupt := context.WithCancelCause(ctx)
	defer interrupt(nil)
	signals := stopSignals()
	go func() {
		<-signals
		signal.Stop(signals)
		interrupt(errors.New("interrupted; the work so far is kept, and the next run goes on from there"))
	}()
	s.start(config, false)
	client, err := control.Dial(s.listener.Address, control.AnyOwner)
	if err == nil && first != nil {
		err = first(client)
	}
	if err != nil {
		return status, errors.Join(err, s.stop())
	}
	status, err = catchUp(ctx, client, false)
	return status, cmp.Or(s.stop(), err)
}

// catchUp waits for the index, with a progress bar, and returns its status then.
func catchUp(ctx context.Context, client *control.Client, rescan bool) (control.Health, error) {
	waiting, done := context.WithCancel(ctx)
	var bar sync.WaitGroup
	bar.Go(func() { display.Progress(waiting, client, me()) })
	_, err := control.Wait.Do(ctx, client, rescan)
	done()
	bar.Wait()
	if err != nil {
		return control.Health{}, err
	}
	status, err := control.Status.Do(context.Background(), client, me())
	if status.Notice != "" {
		warn(status.Notice)
	}
	if err != nil || status.Unlisted == 0 {
		return status, err
	}
	problems, err := control.Problems.Do(context.Background(), client, query.Request{Caller: me()})
	const most = 10
	shown := 0
	for _, p := range problems {
		if p.IsFolder && shown < most {
			shown++
			warn(filepath.Join(status.Source, p.Path) + ": " + p.Reason)
		}
	}
	if status.Unlisted > shown {
		warn("and " + display.Count(status.Unlisted-shown, "more such folder"))
	}
	return status, cmp.Or[error](err, exitIncomplete)
}
