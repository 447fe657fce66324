package main

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/dustin/go-humanize"
	"github.com/spf13/pflag"

	"dowsefs/cmd/dowsefs/internal/control"
	"dowsefs/cmd/dowsefs/internal/display"
	"dowsefs/cmd/dowsefs/internal/home"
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
			status, err := indexOnce(config, make(chan error, 1))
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

// service is an indexer with the socket on which commands reach it.
type service struct {
	*supervisor.Supervisor
	listener *control.Listener
	retract  func()
}

func newService() (*service, error) {
	listener, err := control.Listen()
	return &service{Supervisor: supervisor.New(), listener: listener}, err
}

func (s *service) start(config supervisor.Config, shared bool) {
	mountDevice := config.Own.MountDevice
	config.Own = ownIndex(config.Index)
	config.Own.MountDevice = mountDevice
	s.Start(config)
	go s.listener.Serve(s.Supervisor, shared)
	var err error
	if s.retract, err = home.Publish(config.Index, s.listener.Address, config.Mountpoint); err != nil {
		slog.Warn("commands will not find this index by the source's path", "error", err)
	}
}

func (s *service) stop() error {
	s.retract()
	_ = s.listener.Close()
	return s.Stop()
}

func stopSignals() chan os.Signal {
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	return signals
}

// indexOnce runs an indexer until it has caught up, or an error comes on giveUp.
func indexOnce(config supervisor.Config, giveUp chan error) (control.Status, error) {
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
	status, err := catchUp(s, false, giveUp)
	return status, cmp.Or(s.stop(), err)
}
