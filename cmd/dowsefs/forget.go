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
			s, err := openSession(*chosenIndex, operands[0], mayBeGone)
			if err != nil {
				return err
			}
			defer s.close()
			return s.consult(func(backend control.Backend) error { return backend.Forget(s.Scope) })
		}
	},
}
