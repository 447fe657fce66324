// Bench measures the dowsefs binary beside the programs that people would use
// instead, checks that their answers agree, and prints a Markdown table.
//
//	go run ./integration/bench [-only NAME,...] [-runs N] [-work DIR] [-chart FILE.svg] CORPUS
//
// CORPUS is never written to. A missed target is a row of the table; only a
// wrong answer or a failed command gives exit code 1.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
)

// A row is what -only selects. It prints one or more lines of the table.
type row struct {
	name    string
	measure func(*bench)
}

// The first index leads, because the searches reuse it. The cold search is
// last, because it empties the caches.
var rows = []row{
	{"index", firstIndex}, {"recoll", againstRecoll}, {"rescan", rescan},
	{"rare", rareWord}, {"word", frequentWord}, {"phrase", ordinaryPhrase},
	{"common", commonPhrase}, {"name", fileName},
	{"loose", looseWord}, {"grep", grepRows}, {"ranking", ranking},
	{"fresh", freshWhenIdle}, {"fresh-busy", freshWhenBusy},
	{"io", withPassthrough}, {"io-daemon", withoutPassthrough},
	{"find", repeatedFind}, {"git", repeatedGitStatus}, {"tar", untar},
	{"ls", longListing}, {"page", firstPage}, {"rename", renameFolder}, {"ephemeral", ephemeralMemory},
	{"mailbox", mailbox}, {"ocr", ocrSpeed}, {"ocr-words", ocrWords},
	{"line", longLine}, {"snippets", sharedSnippet},
	{"growth", growth}, {"names", manyNames}, {"wide", wideFolder}, {"clients", manyClients},
	{"share-index", shareFirstIndex}, {"share-rescan", shareRescan}, {"share-search", shareSearch},
	{"share-scattered", shareScatteredSearch}, {"share-poll", sharePolling},
	{"cold", coldSearch},
}

type options struct {
	only, work, chart, dowsefs string
	engine, judged             string
	runs, slowRuns             int
	scale                      float64
	skipSlowPeers              bool
}

func main() {
	opts := options{runs: 5, slowRuns: 1}
	var names []string
	for _, r := range rows {
		names = append(names, r.name)
	}
	flag.StringVar(&opts.only, "only", "", "measure only these `rows`, of "+strings.Join(names, ","))
	flag.StringVar(&opts.work, "work", "", "keep and reuse trees and indexes in this `folder`")
	flag.StringVar(&opts.chart, "chart", "", "write an SVG chart to this `file`")
	flag.StringVar(&opts.dowsefs, "dowsefs", "", "measure this `binary` instead of building one")
	flag.StringVar(&opts.engine, "engine", "bleve",
		"keep the text indexes on the cluster at this `URL`, and leave them there")
	flag.StringVar(&opts.judged, "judged", "", "measure the ranking on the collections in these `folders`, in the layout of BEIR")
	flag.Float64Var(&opts.scale, "scale", 1, "multiply the size of generated data by this")
	flag.BoolVar(&opts.skipSlowPeers, "skip-slow-peers", false, "leave out FTS5 and Recoll")
	runs := flag.Int("runs", 0, "runs of each measurement (default 5, and 1 of a first index)")
	flag.Parse()
	if flag.NArg() != 1 || *runs < 0 || opts.scale <= 0 {
		fmt.Fprintln(os.Stderr, "usage: go run ./integration/bench [flags] CORPUS")
		flag.PrintDefaults()
		os.Exit(2)
	}
	if *runs > 0 {
		opts.runs, opts.slowRuns = *runs, *runs
	}
	if opts.only != "" {
		for name := range strings.SplitSeq(opts.only, ",") {
			if !slices.Contains(names, name) {
				fmt.Fprintf(os.Stderr, "bench: no row %q; there are %s\n", name, strings.Join(names, ","))
				os.Exit(2)
			}
		}
		names = strings.Split(opts.only, ",")
	}
	if err := run(opts, flag.Arg(0), names); err != nil {
		fmt.Fprintln(os.Stderr, "bench: FAILED:", err)
		os.Exit(1)
	}
}

func run(opts options, corpus string, names []string) (err error) {
	// SIGPIPE would otherwise end "bench | head" with its mounts still up.
	ctx, stop := signal.NotifyContext(context.Background(),
		os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	defer stop()
	b := &bench{options: opts, ctx: ctx}
	defer func() { err = errors.Join(err, b.rowCleanup.run(), b.finalCleanup.run()) }()
	if err := attempt(func() { b.prepare(corpus) }); err != nil {
		return err
	}
	b.printHeader()
	for _, r := range rows {
		if !slices.Contains(names, r.name) {
			continue
		}
		if err := b.measureRow(r); err != nil {
			return fmt.Errorf("%s: %w", r.name, err)
		}
	}
	if opts.chart == "" {
		return nil
	}
	return os.WriteFile(opts.chart, chart(b.results), 0o644)
}
