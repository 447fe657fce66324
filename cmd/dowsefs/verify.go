package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"dowsefs/cmd/dowsefs/internal/control"
	"dowsefs/cmd/dowsefs/internal/display"
	"dowsefs/index"
)

var verifyCommand = command{
	name: "verify", operands: "[PATH]", summary: "Compare the index with the disk",
	define: func(in *invocation) func() error {
		var request index.Verification
		in.flags.BoolVar(&request.Content, "content", false, "also compare hashes, which reads every file")
		in.flags.BoolVar(&request.Repair, "repair", false, "mend the differences")
		asJSON := in.flags.Bool("json", false, "print one JSON object")
		return in.onTarget(mustExist, func(t target) error {
			report, err := verify(t, request)
			if err != nil {
				return err
			}
			if err := printReport(in.path(), report, request.Repair, *asJSON); err != nil {
				return err
			}
			switch {
			case len(report.Differences) > 0:
				return exitNothing
			case len(report.Unlisted) > 0:
				return exitIncomplete
			}
			return nil
		})
	},
}

func verify(t target, request index.Verification) (index.Report, error) {
	request.Scope = t.Scope
	report, err := ask(t, control.Verify, request)
	if errors.Is(err, index.ErrDamaged) {
		report.Differences, err = []index.Difference{{Kind: "damaged", Detail: err.Error()}}, nil
	}
	if err == nil && request.Repair && len(report.Differences) > 0 {
		err = t.catchUp(context.Background(), false)
	}
	if errors.Is(err, exitIncomplete) {
		return report, nil
	}
	return report, err
}

// finding is a difference, or a folder that could not be compared, in verify --json.
type finding struct {
	Kind string `json:"kind"`
	jsonPath
	Detail string `json:"detail"`
}

func printReport(top string, report index.Report, repaired, asJSON bool) error {
	differences, unlisted := []finding{}, []finding{}
	for _, d := range report.Differences {
		path := below(top, d.Path)
		if d.Kind == "unindexed" || d.Kind == "orphan" || d.Kind == "damaged" {
			path = ""
		}
		differences = append(differences, finding{d.Kind, pathOf(path), d.Detail})
	}
	for _, p := range report.Unlisted {
		unlisted = append(unlisted, finding{"unlisted", pathOf(below(top, p.Path)), p.Reason})
	}
	repaired = repaired && len(differences) > 0
	if asJSON {
		return printJSON(struct {
			Entries     int       `json:"entries"`
			Differences []finding `json:"differences"`
			Unlisted    []finding `json:"unlisted"`
			Repaired    bool      `json:"repaired"`
		}{report.Entries, differences, unlisted, repaired})
	}
	for _, f := range append(differences, unlisted...) {
		fmt.Println(display.Escape(fmt.Sprintf("%-9s %s: %s", f.Kind, cmp.Or(f.Path, "index"), f.Detail)))
	}
	outcome := "."
	if repaired {
		outcome = ", now mended."
	} else if len(differences) > 0 {
		outcome = "; --repair mends them."
	}
	_, err := fmt.Printf("%s compared, %s%s\n",
		display.Count(report.Entries, "name"), display.Count(len(differences), "difference"), outcome)
	return err
}
