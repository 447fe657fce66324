package main

import (
	"fmt"

	"dowsefs/cmd/dowsefs/internal/control"
	"dowsefs/cmd/dowsefs/internal/display"
)

var whyCommand = command{
	name: "why", operands: "PATH", summary: "Say why this file is, or is not, searchable",
	define: func(in *invocation) func() error {
		return in.onTarget(mayBeGone, func(t target) error {
			reason, err := ask(t, control.Why, t.request())
			if err != nil {
				return fmt.Errorf("%s: %w", in.path(), err)
			}
			_, err = fmt.Println(display.Escape(in.path() + ": " + reason))
			return err
		})
	},
}
