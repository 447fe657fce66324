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
	"dowsefs/cmd/dowsefs/internal/display"
	"dowsefs/query"
)

var searchCommand = command{
	name: "search", operands: "[PATH] QUERY...", summary: "Print the hits below PATH, a line each",
	reorder: flagsFirst,
	define: func(in *invocation) func() error {
		format := formatFlags(in.flags)
		where := everywhereFlags(in.flags)
		return func() error {
			if err := format.check(); err != nil {
				return err
			}
			return search(in, where, *format)
		}
	},
}

// flagsFirst makes -draft a term: only --long flags, -0 and a first -h are flags.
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
				i++
				if i == len(args) {
					return front
				}
				front = append(front, args[i])
			}
		case arg == "-0" || arg == "-h" && len(operands) == 0 && !slices.Contains(args, "--all"):
			front = append(front, arg)
		default:
			operands = append(operands, arg)
		}
	}
	return append(append(front, "--"), operands...)
}

func search(in *invocation, where *everywhere, format hitFormat) error {
	engine, err := where.cluster()
	if err != nil {
		return err
	}
	words := in.operands
	if !where.all {
		words = words[1:]
	}
	request := format.request(strings.Join(words, " "))
	q, err := query.Parse(request.Text, time.Now())
	if err != nil {
		return err
	}
	var result query.Result
	if where.all {
		result, err = searchAll(in.chosenIndex, engine, request)
	} else if result, err = searchBelow(in, request); errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%w; the folder to search comes first, as in dowsefs search . QUERY, or give --all", err)
	}
	if err != nil && !errors.Is(err, exitError) {
		return err
	}
	result.Hits = format.printable(result.Hits, q)
	if err := format.print(result.Hits); err != nil {
		return fmt.Errorf("printing the hits: %w", err)
	}
	warnOfGaps(result.Gaps)
	if err == nil && len(result.Hits) == 0 {
		if result.Suggestion != "" {
			warn("nothing was found; did you mean " + display.Quote(result.Suggestion) + "?")
		}
		return exitNothing
	}
	return err
}

// searchBelow returns the hits with their paths joined to the one given.
func searchBelow(in *invocation, request query.Request) (query.Result, error) {
	t, err := in.target(mustExist)
	if err != nil {
		return query.Result{}, err
	}
	return t.search(request, in.path())
}

// search asks as this user, and joins the path of each hit to top.
func (t target) search(request query.Request, top string) (query.Result, error) {
	if request.Lines {
		if err := t.checkRelease(); err != nil {
			return query.Result{}, err
		}
	}
	request.Scope, request.Caller, request.Patience = t.Scope, me(), control.ShortWait
	result, err := control.ResultOf(ask(t, control.Search, request))
	for i := range result.Hits {
		result.Hits[i].Path = below(top, result.Hits[i].Path)
	}
	return result, err
}

func warnOfGaps(gaps []string) {
	for _, gap := range gaps {
		warn("the results may be incomplete. " + gap)
	}
}
