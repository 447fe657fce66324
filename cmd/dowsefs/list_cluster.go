package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"

	"dowsefs/cmd/dowsefs/internal/display"
	"dowsefs/index"
)

// hostedRecord is a line of list --engine --json.
type hostedRecord struct {
	Host         string    `json:"host"`
	Source       string    `json:"source"`
	SourceBase64 []byte    `json:"source_base64,omitempty"`
	Index        string    `json:"index"`
	Files        int       `json:"files"`
	State        string    `json:"state"`
	Error        string    `json:"error,omitempty"`
	Updated      time.Time `json:"updated,omitzero"`
}

func listCluster(engine index.Engine, asJSON bool) error {
	hosted, err := engine.Sources(context.Background())
	if err != nil {
		return err
	}
	slices.SortStableFunc(hosted, func(a, b index.Hosted) int {
		return cmp.Or(strings.Compare(a.Host, b.Host), strings.Compare(a.Source, b.Source))
	})
	records := make([]hostedRecord, len(hosted))
	for i, h := range hosted {
		r := hostedRecord{Host: h.Host, Source: h.Source, SourceBase64: pathOf(h.Source).PathBase64, Index: h.Index, Files: h.Files, State: "idle", Updated: h.Updated}
		if h.Err != nil {
			r.State, r.Error = "failed", h.Err.Error()
		} else if h.Behind {
			r.State = "indexing"
		}
		records[i] = r
	}
	if asJSON {
		return printJSON(records...)
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "SOURCE\tSTATE\tFILES\tUPDATED\tINDEX") // Flush has the error
	for _, r := range records {
		source, updated := r.Host+":"+r.Source, r.Updated.Local().Format(time.DateTime)
		if r.Error != "" {
			source, updated = "?", "?"
			defer warn(r.Index + ": " + r.Error)
		}
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", display.Escape(source), r.State, humanize.Comma(int64(r.Files)), updated, r.Index)
	}
	return table.Flush()
}
