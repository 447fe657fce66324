package main

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"
	"unicode/utf8"

	"dowsefs/cmd/dowsefs/internal/display"
	"dowsefs/query"
)

var dupesCommand = command{
	name: "dupes", operands: "[PATH]", summary: "List the files with equal content below PATH, the largest waste first",
	define: func(in *invocation) func() error {
		asJSON := in.flags.Bool("json", false, "print a JSON record a line")
		minSize := in.flags.String("min-size", "0", "leave out the files below this `SIZE`, such as 100K or 1.5M")
		where := everywhereFlags(in.flags)
		return func() error {
			sizeTerm := "size>=" + *minSize
			if _, err := query.Parse(sizeTerm, time.Now()); err != nil || !plainSize.MatchString(*minSize) {
				return errors.New("--min-size takes a number of bytes, or one with K, M, G or T such as 1.5M")
			}
			result, err := findTwins(in, where, sizeTerm)
			if refusal, ok := errors.AsType[*query.Error](err); ok {
				return errors.New("duplicates are found by content, and " + refusal.Reason)
			}
			if err != nil && !errors.Is(err, exitError) {
				return err
			}
			defer warnOfGaps(result.Gaps)
			return cmp.Or(err, printDuplicates(query.DuplicateSets(result.Hits), *asJSON))
		}
	},
}

var plainSize = regexp.MustCompile(`^[\d.]+[a-zA-Z]*$`)

// findTwins returns the files that may be duplicates.
func findTwins(in *invocation, where *everywhere, sizeTerm string) (query.Result, error) {
	engine, err := where.cluster()
	if err != nil {
		return query.Result{}, err
	}
	request := query.Request{Text: "is=duplicate " + sizeTerm, Details: true}
	if !where.all {
		return searchBelow(in, request)
	}
	if engine.URL == "" {
		// No index knows what the others hold. The first term has each wait for its hashes.
		request.Text = "(is=duplicate OR type=file) -is=empty " + sizeTerm
	}
	return searchAll(in.chosenIndex, engine, request)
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
		first := set.Hits[0]
		r := setRecord{jsonContent: contentOf(first.Hash), Size: first.Size, Copies: set.Copies, Wasted: set.Wasted()}
		inexact := slices.ContainsFunc(set.Hits, func(hit query.Hit) bool { return !utf8.ValidString(hit.Path) })
		for _, hit := range set.Hits {
			r.Paths = append(r.Paths, hit.Path)
			if hit.Offline {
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
