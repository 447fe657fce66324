package main

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"dowsefs/cmd/dowsefs/internal/control"
	"dowsefs/query"
)

var searchCommand = command{
	name: "search", operands: "PATH QUERY...", summary: "Print the hits below PATH, a line each",
	reorder: flagsFirst,
	define: func(flags *pflag.FlagSet) func([]string) error {
		chosenIndex := indexFlag(flags)
		var format hitFormat
		flags.BoolVarP(&format.null, "null", "0", false, "end each path with a NUL, for xargs -0")
		flags.BoolVar(&format.json, "json", false, "print a JSON record a line")
		flags.BoolVar(&format.snippets, "snippets", false, "show the matching passage under each hit, with the words marked")
		where := everywhereFlags(flags)
		return func(operands []string) error {
			if format.null && (format.json || format.snippets) {
				return errors.New("-0 prints paths alone; give it without --json and --snippets")
			}
			return search(*chosenIndex, where, operands, format)
		}
	},
}

// flagsFirst makes -draft a term: after PATH, only --long flags and -0 are flags.
func flagsFirst(flags *pflag.FlagSet, args []string) []string {
	var front, operands []string
	for i := 0; i < len(args); i++ {
		arg := args[i]
		switch {
		case arg == "--":
			operands, i = append(operands, args[i+1:]...), len(args)
		case strings.HasPrefix(arg, "--"):
			front = append(front, arg)
			if flag := flags.Lookup(arg[2:]); flag != nil && flag.NoOptDefVal == "" {
				if i++; i == len(args) {
					return front
				}
				front = append(front, args[i])
			}
		case arg == "-0" || len(operands) == 0 && !slices.Contains(args, "--all") && len(arg) > 1 && arg[0] == '-':
			front = append(front, arg)
		default:
			operands = append(operands, arg)
		}
	}
	return append(append(front, "--"), operands...)
}

// patience is how long a search waits for earlier writes.
const patience = 5 * time.Second

func search(chosenIndex string, where *everywhere, operands []string, format hitFormat) error {
	engine, err := where.cluster()
	if err != nil {
		return err
	}
	request := query.Request{Text: strings.Join(operands, " "), Details: format.json, Snippets: format.snippets}
	var result query.Result
	if where.all {
		result, err = searchAll(chosenIndex, engine, request)
	} else {
		request.Text = strings.Join(operands[1:], " ")
		if _, err = query.Parse(request.Text, time.Now()); err == nil {
			result, err = searchBelow(chosenIndex, operands[0], request)
		}
		if errors.Is(err, fs.ErrNotExist) {
			err = fmt.Errorf("%w; the folder to search comes first, as in dowsefs search . QUERY, or give --all", err)
		}
	}
	if err := format.print(result.Hits); err != nil {
		return fmt.Errorf("printing the hits: %w", err)
	}
	if warnOfGaps(result.Gaps); err == nil && len(result.Hits) == 0 {
		return exitNothing
	}
	return err
}

// searchBelow returns the hits with their paths joined to the one given.
func searchBelow(chosenIndex, path string, request query.Request) (result query.Result, _ error) {
	err := consult(chosenIndex, path, mustExist, func(s *session, backend control.Backend) (err error) {
		request.Scope, request.Caller, request.Patience = s.Scope, me(), patience
		result, err = backend.Search(request)
		return err
	})
	if err != nil {
		return query.Result{}, err
	}
	for i := range result.Hits {
		result.Hits[i].Path = below(path, result.Hits[i].Path)
	}
	return result, nil
}

func warnOfGaps(gaps []string) {
	for _, gap := range gaps {
		warn("the results may be incomplete. " + gap)
	}
}
