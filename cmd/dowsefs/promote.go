package main

import (
	"fmt"
	"os"

	"github.com/spf13/pflag"

	"dowsefs/cmd/dowsefs/internal/control"
	"dowsefs/cmd/dowsefs/internal/home"
	"dowsefs/index"
)

var promoteCommand = command{
	name: "promote", operands: "PATH", summary: "Make an ephemeral index durable, and index more of this folder",
	define: func(flags *pflag.FlagSet) func([]string) error {
		chosenIndex := indexFlag(flags)
		mode := flags.String("mode", string(index.Content), "the `MODE` below PATH: shallow, content or deep; never less than before")
		return func(operands []string) error {
			request := control.Promotion{Mode: index.Mode(*mode)}
			err := request.Mode.Check()
			if info, statErr := os.Stat(operands[0]); statErr == nil && !info.IsDir() {
				err = fmt.Errorf("%s is no folder; promote the one that it lies in", operands[0])
			}
			if *chosenIndex != "" && err == nil {
				request.Index, err = home.Real(*chosenIndex)
			}
			if err != nil {
				return err
			}
			return withSession(*chosenIndex, operands[0], mustExist, func(s *session) error {
				request.Path = s.Scope
				promote := func(backend control.Backend) error {
					if err := backend.Promote(request); err != nil {
						return fmt.Errorf("%s: %w", operands[0], err)
					}
					return nil
				}
				if s.client != nil {
					return promote(s.client)
				}
				return s.indexOnce(make(chan error, 1), promote)
			})
		}
	},
}
