package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/pflag"
)

var waitCommand = command{
	name: "wait", operands: "PATH", summary: "Return when the index has caught up",
	define: func(flags *pflag.FlagSet) func([]string) error {
		chosenIndex := indexFlag(flags)
		rescan := flags.Bool("rescan", false, "scan the source first; without a mount, it always is")
		timeout := flags.Duration("timeout", 0, "give up after this `DURATION`, such as 30s or 5m")
		return func(operands []string) error {
			if *timeout < 0 {
				return errors.New("--timeout cannot be negative")
			}
			giveUp := make(chan error, 2)
			if *timeout > 0 {
				time.AfterFunc(*timeout, func() {
					giveUp <- fmt.Errorf("timed out: the index has not caught up after %s; see dowsefs status", *timeout)
				})
			}
			return withSession(*chosenIndex, operands[0], mustExist, func(s *session) error {
				return s.catchUp(*rescan, giveUp)
			})
		}
	},
}
