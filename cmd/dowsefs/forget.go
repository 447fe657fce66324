package main

import (
	"github.com/spf13/pflag"

	"dowsefs/cmd/dowsefs/internal/control"
)

var forgetCommand = command{
	name: "forget", operands: "PATH", summary: "Drop the entries of an offline share for good",
	define: func(flags *pflag.FlagSet) func([]string) error {
		chosenIndex := indexFlag(flags)
		return func(operands []string) error {
			return consult(*chosenIndex, operands[0], mayBeGone, func(s *session, backend control.Backend) error { return backend.Forget(s.Scope) })
		}
	},
}
