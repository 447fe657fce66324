package main

import (
	"fmt"

	"github.com/spf13/pflag"
)

var (
	pauseCommand  = pausing("pause", "Hold background indexing", true)
	resumeCommand = pausing("resume", "Continue background indexing", false)
)

func pausing(name, summary string, paused bool) command {
	return command{
		name: name, operands: "PATH", summary: summary,
		define: func(flags *pflag.FlagSet) func([]string) error {
			chosenIndex := indexFlag(flags)
			return func(operands []string) error {
				return withSession(*chosenIndex, operands[0], mustExist, func(s *session) error {
					if s.client == nil {
						return fmt.Errorf("nothing is indexing %s now, so there is nothing to %s", s.Source, name)
					}
					return s.client.Pause(paused)
				})
			}
		},
	}
}
