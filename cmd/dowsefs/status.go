package main

import (
	"cmp"
	"errors"
	"fmt"

	"dowsefs/cmd/dowsefs/internal/control"
	"dowsefs/cmd/dowsefs/internal/display"
)

var statusCommand = command{
	name: "status", operands: "[PATH]", summary: "Show the progress and health of the index",
	define: func(in *invocation) func() error {
		asJSON := in.flags.Bool("json", false, "print one JSON object")
		asMetrics := in.flags.Bool("prometheus", false, "print the counters in Prometheus's text format")
		return in.onTarget(mustExist, func(t target) error {
			if *asJSON && *asMetrics {
				return errors.New("give one of --json and --prometheus")
			}
			status, err := ask(t, control.Status, me())
			status.Source, status.Index = cmp.Or(status.Source, t.Source), cmp.Or(status.Index, t.Index)
			switch {
			case err != nil:
			case *asJSON:
				err = printJSON(status)
			case *asMetrics:
				_, err = fmt.Print(display.Metrics(status))
			default:
				_, err = fmt.Print(display.Status(status))
			}
			return err
		})
	},
}
