package main

import (
	"fmt"
	"os"

	"github.com/spf13/pflag"

	"dowsefs/cmd/dowsefs/internal/control"
	"dowsefs/cmd/dowsefs/internal/display"
	"dowsefs/index"
	"dowsefs/query"
)

var duCommand = command{
	name: "du", operands: "PATH", summary: "Show the size of PATH and of each entry in it",
	define: func(flags *pflag.FlagSet) func([]string) error {
		chosenIndex := indexFlag(flags)
		asJSON := flags.Bool("json", false, "print a JSON record a line")
		return func(operands []string) error {
			var usage index.Usage
			err := consult(*chosenIndex, operands[0], mustExist, func(s *session, backend control.Backend) (err error) {
				if usage, err = backend.Usage(query.Request{Scope: s.Scope, Caller: me(), Patience: patience}); err != nil {
					return fmt.Errorf("%s: %w", operands[0], err)
				}
				return nil
			})
			if err != nil {
				return err
			}
			defer warnOfGaps(usage.Gaps)
			if *asJSON {
				return printJSON(usageRecords(operands[0], usage.Entries)...)
			}
			_, err = fmt.Print(display.Usage(operands[0], usage, display.IsTerminal(os.Stdout)))
			return err
		}
	},
}

// usageRecord is a line of du --json.
type usageRecord struct {
	jsonPath
	Kind     string `json:"kind"`
	Size     int64  `json:"size"`
	Files    int    `json:"files"`
	Children int    `json:"children"`
	Skipped  int    `json:"skipped"`
	Offline  bool   `json:"offline,omitempty"`
}

func usageRecords(top string, entries []index.Totals) (records []usageRecord) {
	for _, e := range entries {
		records = append(records, usageRecord{pathOf(below(top, e.Path)), kindNames[e.Kind], e.Size, e.Files, e.Children, e.Skipped, e.Offline})
	}
	return records
}
