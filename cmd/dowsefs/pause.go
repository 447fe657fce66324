package main

import (
	"context"
	"fmt"

	"dowsefs/cmd/dowsefs/internal/control"
)

var (
	pauseCommand  = pausing("pause", "Hold background indexing", true)
	resumeCommand = pausing("resume", "Continue background indexing", false)
)

func pausing(name, summary string, paused bool) command {
	return command{
		name: name, operands: "[PATH]", summary: summary,
		define: func(in *invocation) func() error {
			return in.onTarget(mustExist, func(t target) error {
				client, claimed, err := t.acquire()
				switch {
				case client != nil:
					_, err = control.Pause.Do(context.Background(), client, paused)
				case claimed != nil:
					err = fmt.Errorf("nothing is indexing %s now, so there is nothing to %s", t.Source, name)
				}
				return err
			})
		},
	}
}
