package main

import (
	"fmt"
	"os"

	"dowsefs/cmd/dowsefs/internal/control"
	"dowsefs/cmd/dowsefs/internal/display"
	"dowsefs/cmd/dowsefs/internal/home"
)

var whyCommand = command{
	name: "why", operands: "[PATH]", summary: "Say why this file is, or is not, searchable",
	define: func(in *invocation) func() error {
		return func() error {
			label := in.path()
			var answer string
			var err error
			if file := leadsTo(in.path()); file != "" {
				answer, err = why(in.chosenIndex, file)
				label += " -> " + file
			}
			if answer == "" { // a link that leads out of all indexes answers for itself
				answer, err = why(in.chosenIndex, in.path())
				label = in.path()
			}
			if err == nil {
				_, err = fmt.Println(display.Escape(label) + ": " + answer)
			}
			return err
		}
	},
}

// leadsTo returns where a symlink leads. It gives "" for anything else, and on a share that hangs.
func leadsTo(path string) string {
	found := make(chan string, 1)
	answers := probe(func() {
		defer close(found)
		_, noLink := os.Readlink(path)
		_, missing := os.Stat(path)
		if noLink == nil && missing == nil {
			file, _ := home.Real(path)
			found <- file
		}
	})
	if !answers() {
		return ""
	}
	return <-found
}

func why(chosenIndex, path string) (string, error) {
	in := invocation{operands: []string{path}, chosenIndex: chosenIndex}
	t, err := in.target(mayBeGone)
	if err != nil && isServed(path) { // a hit, whose folder has no place in the source
		t, err = locate(chosenIndex, path, "")
	}
	if err != nil {
		return "", err
	}
	reason, err := ask(t, control.Why, t.request())
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	words := []string{below(path, "")}
	if chosenIndex != "" {
		words = append(words, "--index", chosenIndex)
	}
	return display.Remedied(reason, words, t.Scope), nil
}
