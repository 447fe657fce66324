package main

import (
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/spf13/pflag"

	"dowsefs/cmd/dowsefs/internal/display"
	"dowsefs/query"
)

var dupesCommand = command{
	name: "dupes", operands: "PATH", summary: "List the files with equal content below PATH, the largest waste first",
	define: func(flags *pflag.FlagSet) func([]string) error {
		chosenIndex := indexFlag(flags)
		asJSON := flags.Bool("json", false, "print a JSON record a line")
		return func(operands []string) error {
			result, err := searchBelow(*chosenIndex, operands[0], query.Request{Text: "is=duplicate", Details: true})
			if refusal, ok := errors.AsType[*query.Error](err); ok {
				return errors.New("duplicates are found by content, and " + refusal.Reason)
			}
			if err != nil {
				return err
			}
			defer warnOfGaps(result.Gaps)
			return printDuplicates(query.DuplicateSets(result.Hits), *asJSON)
		}
	},
}

// setRecord is a line of dupes --json.
type setRecord struct {
	jsonContent
	Size   int64    `json:"size"`
	Copies int      `json:"copies"`
	Wasted int64    `json:"wasted"`
	Paths  []string `json:"paths"`
	// PathsBase64 has all the paths again, if one is not UTF-8.
	PathsBase64 [][]byte `json:"paths_base64,omitempty"`
	Offline     []string `json:"offline,omitempty"`
}

func printDuplicates(sets []query.DuplicateSet, asJSON bool) error {
	if len(sets) == 0 {
		return exitNothing
	}
	if !asJSON {
		_, err := fmt.Print(display.Duplicates(sets))
		return err
	}
	records := make([]setRecord, len(sets))
	for i, set := range sets {
		r := setRecord{jsonContent: contentOf(set.Hits[0].Hash), Size: set.Hits[0].Size, Copies: set.Copies, Wasted: set.Wasted()}
		inexact := slices.ContainsFunc(set.Hits, func(hit query.Hit) bool { return !utf8.ValidString(hit.Path) })
		for _, hit := range set.Hits {
			if r.Paths = append(r.Paths, hit.Path); hit.Offline {
				r.Offline = append(r.Offline, hit.Path)
			}
			if inexact {
				r.PathsBase64 = append(r.PathsBase64, []byte(hit.Path))
			}
		}
		records[i] = r
	}
	return printJSON(records...)
}
