package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"dowsefs/cmd/dowsefs/internal/display"
	"dowsefs/internal/hittable"
	"dowsefs/query"
)

// hitFormat is how search prints.
type hitFormat struct{ null, json, snippets, lines, count, csv bool }

func formatFlags(flags *pflag.FlagSet) *hitFormat {
	f := &hitFormat{}
	flags.BoolVarP(&f.null, "null", "0", false, "end each path with a NUL, for xargs -0")
	flags.BoolVar(&f.json, "json", false, "print a JSON record a line")
	flags.BoolVar(&f.snippets, "snippets", false, "show the matching passage under each hit, with the words marked")
	flags.BoolVar(&f.lines, "lines", false, "print PATH:LINE:TEXT for each matching line, as grep -n does")
	flags.BoolVar(&f.count, "count", false, "print only the number of hits")
	flags.BoolVar(&f.csv, "csv", false, "print a table for a spreadsheet")
	return f
}

func (f hitFormat) check() error {
	chosen := slices.DeleteFunc([]bool{f.null, f.json || f.snippets, f.lines, f.count, f.csv}, func(is bool) bool { return !is })
	if len(chosen) > 1 {
		return errors.New("give one of -0, --json, --snippets, --lines, --count and --csv; only --json and --snippets go together")
	}
	return nil
}

func (f hitFormat) request(text string) query.Request {
	return query.Request{Text: text, Details: f.json, Snippets: f.snippets, Lines: f.lines, Suggest: true}
}

// printable drops the hits that the format cannot show, and says so.
func (f hitFormat) printable(hits []query.Hit, q *query.Query) []query.Hit {
	found := len(hits)
	if f.lines {
		hits = slices.DeleteFunc(hits, func(hit query.Hit) bool { return len(hit.Lines) == 0 })
	}
	if found > 0 && len(hits) == 0 {
		warn("no line matches, but a search without --lines finds " + display.Count(found, "hit"))
	}
	// A program that deletes each line would take the end of such a path for another file.
	isTwoLines := func(hit query.Hit) bool { return strings.Contains(hit.Path, "\n") }
	if q.FindsCopies && f == (hitFormat{}) && slices.ContainsFunc(hits, isTwoLines) {
		warn("copies with a line break in their path are left out; -0 prints them")
		hits = slices.DeleteFunc(hits, isTwoLines)
	}
	return hits
}

// print takes hits with the paths that are to be shown.
func (f hitFormat) print(hits []query.Hit) (err error) {
	switch {
	case f.json:
		records := make([]hitRecord, len(hits))
		for i, hit := range hits {
			records[i] = recordOf(hit)
		}
		err = printJSON(records...)
	case f.lines:
		err = printLines(hits)
	case f.count:
		_, err = fmt.Println(len(hits))
	case f.csv:
		_, err = fmt.Print(hittable.Of(query.Result{Hits: hits}))
	default:
		err = f.printPaths(hits)
	}
	return err
}

func printLines(hits []query.Hit) error {
	out, terminal := bufio.NewWriter(os.Stdout), display.IsTerminal(os.Stdout)
	for _, hit := range hits {
		for _, line := range hit.Lines {
			_, _ = out.WriteString(display.Line(hit.Path, line, terminal) + "\n") // Flush has the error
		}
	}
	return out.Flush()
}

func (f hitFormat) printPaths(hits []query.Hit) error {
	out, end, terminal := bufio.NewWriter(os.Stdout), "\n", display.IsTerminal(os.Stdout)
	if f.null {
		end = "\x00"
	}
	for _, hit := range hits {
		hit.Path = hit.FullPath()
		line := hit.Path
		if terminal {
			line = display.Path(hit)
		}
		if hit.Snippet.Text != "" {
			line += "\n    " + display.Snippet(hit, terminal)
		}
		_, _ = out.WriteString(line + end) // Flush has the error
	}
	return out.Flush()
}
