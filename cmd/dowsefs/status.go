package main

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/pflag"

	"dowsefs/cmd/dowsefs/internal/control"
	"dowsefs/cmd/dowsefs/internal/display"
)

var statusCommand = command{
	name: "status", operands: "PATH", summary: "Show the progress and health of the index",
	define: func(flags *pflag.FlagSet) func([]string) error {
		chosenIndex := indexFlag(flags)
		asJSON := flags.Bool("json", false, "print one JSON object")
		asMetrics := flags.Bool("prometheus", false, "print the counters in Prometheus's text format")
		return func(operands []string) error {
			if *asJSON && *asMetrics {
				return errors.New("give one of --json and --prometheus")
			}
			return consult(*chosenIndex, operands[0], mustExist, func(s *session, backend control.Backend) error {
				status, err := backend.Status(me())
				if err != nil {
					return err
				}
				status.Source, status.Index = cmp.Or(status.Source, s.Source), cmp.Or(status.Index, s.Index)
				if *asJSON {
					return printJSON(status)
				}
				if *asMetrics {
					_, err = fmt.Print(display.Metrics(status))
					return err
				}
				_, err = fmt.Print(display.Status(status))
				return err
			})
		}
	},
}
