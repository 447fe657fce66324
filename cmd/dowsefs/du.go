package main

import (
	"errors"
	"fmt"
	"os"

	"dowsefs/cmd/dowsefs/internal/control"
	"dowsefs/cmd/dowsefs/internal/display"
	"dowsefs/index"
)

var duCommand = command{
	name: "du", operands: "[PATH]", summary: "Show the size of PATH and of each entry in it",
	define: func(in *invocation) func() error {
		asJSON := in.flags.Bool("json", false, "print a JSON record a line")
		depth := in.flags.Int("depth", 1, "show `N` levels below PATH; 0 for its total alone")
		return in.onTarget(mustExist, func(t target) error {
			if *depth < 0 {
				return errors.New("--depth takes a number of levels from 0 up")
			}
			if *depth > 1 {
				if err := t.checkRelease(); err != nil {
					return err
				}
			}
			request := t.request()
			request.Depth = *depth
			usage, err := ask(t, control.Usage, request)
			if err != nil {
				return fmt.Errorf("%s: %w", in.path(), err)
			}
			if *depth == 0 {
				usage.Entries = usage.Entries[:1]
			}
			defer warnOfGaps(usage.Gaps)
			if *asJSON {
				return printJSON(usageRecords(in.path(), usage.Entries)...)
			}
			_, err = fmt.Print(display.Usage(in.path(), usage, display.IsTerminal(os.Stdout)))
			return err
		})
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
		path := pathOf(below(top, e.Path))
		records = append(records,
			usageRecord{path, kindNames[e.Kind], e.Size, e.Files, e.Children, e.Skipped, e.Offline})
	}
	return records
}
