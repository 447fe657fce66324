package main

import (
	"fmt"

	"github.com/spf13/pflag"

	"dowsefs/cmd/dowsefs/internal/control"
	"dowsefs/cmd/dowsefs/internal/display"
)

var whyCommand = command{
	name: "why", operands: "PATH", summary: "Say why this file is, or is not, searchable",
	define: func(flags *pflag.FlagSet) func([]string) error {
		chosenIndex := indexFlag(flags)
		return func(operands []string) error {
			return consult(*chosenIndex, operands[0], mayBeGone, func(s *session, backend control.Backend) error {
				reason, err := backend.Why(me(), s.Scope)
				if err != nil {
					return fmt.Errorf("%s: %w", operands[0], err)
				}
				_, err = fmt.Println(display.Escape(operands[0] + ": " + reason))
				return err
			})
		}
	},
}
