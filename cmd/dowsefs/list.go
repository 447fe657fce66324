package main

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"text/tabwriter"

	"github.com/dustin/go-humanize"

	"dowsefs/cmd/dowsefs/internal/control"
	"dowsefs/cmd/dowsefs/internal/display"
	"dowsefs/cmd/dowsefs/internal/home"
	"dowsefs/index"
)

var listCommand = command{
	name: "list", summary: "Show every known index, with its source, size and state",
	define: func(in *invocation) func() error {
		asJSON := in.flags.Bool("json", false, "print a JSON record a line")
		cluster := engineFlags(in.flags, "show the sources that all hosts have on the cluster at `URL` instead")
		return func() error {
			var engine index.Engine
			if err := cluster.apply(&engine); err != nil {
				return err
			}
			if engine.URL != "" {
				return listCluster(engine, *asJSON)
			}
			places, err := home.List(in.chosenIndex)
			if err != nil {
				return err
			}
			records := make([]indexRecord, len(places))
			for i, place := range places {
				records[i] = describe(place)
			}
			if *asJSON {
				return printJSON(records...)
			}
			return printIndexes(records)
		}
	},
}

// indexRecord is a line of list --json.
type indexRecord struct {
	Source       string `json:"source"`
	SourceBase64 []byte `json:"source_base64,omitempty"`
	Index        string `json:"index"`
	// Size is what the index takes on disk.
	Size       int64  `json:"size"`
	Files      int    `json:"files"`
	State      string `json:"state"`
	Error      string `json:"error,omitempty"`
	Mountpoint string `json:"mountpoint,omitempty"`
}

func describe(place home.Known) indexRecord {
	r := indexRecord{Source: place.Source, SourceBase64: pathOf(place.Source).PathBase64, Index: place.Index}
	err := place.Err
	if err == nil {
		var status control.Health
		status, err = ask(target{Place: place.Place}, control.Status, me())
		r.Files, r.State, r.Error, r.Mountpoint = status.Files, status.State, status.Error, status.Mountpoint
	}
	if err != nil {
		r.State, r.Error = "failed", err.Error()
	}
	_ = filepath.Walk(place.Index, func(_ string, info fs.FileInfo, err error) error {
		if err == nil { // the stores' files come and go
			r.Size += info.Sys().(*syscall.Stat_t).Blocks * 512
		}
		return nil
	})
	return r
}

func printIndexes(records []indexRecord) error {
	if len(records) == 0 {
		warn("there is no index yet; make one with dowsefs index or dowsefs mount")
		return nil
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "SOURCE\tSTATE\tFILES\tSIZE\tMOUNT\tINDEX") // Flush has the error
	for _, r := range records {
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n",
			display.Escape(cmp.Or(r.Source, "?")), r.State, humanize.Comma(int64(r.Files)),
			humanize.IBytes(uint64(r.Size)), display.Escape(cmp.Or(r.Mountpoint, "-")), display.Escape(r.Index))
		if r.Error != "" {
			defer warn(r.Index + ": " + r.Error)
		}
	}
	return table.Flush()
}
