package main

import (
	"context"
	"errors"
	"fmt"
)

var waitCommand = command{
	name: "wait", operands: "[PATH]", summary: "Return when the index has caught up",
	define: func(in *invocation) func() error {
		rescan := in.flags.Bool("rescan", false, "scan the source first; without a mount, it always is")
		timeout := in.flags.Duration("timeout", 0, "give up after this `DURATION`, such as 30s or 5m")
		return in.onTarget(mustExist, func(t target) error {
			switch {
			case *timeout < 0:
				return errors.New("--timeout cannot be negative")
			case *timeout == 0:
				return t.catchUp(context.Background(), *rescan)
			}
			late := fmt.Errorf("timed out: the index has not caught up after %s; see dowsefs status", *timeout)
			ctx, cancel := context.WithTimeoutCause(context.Background(), *timeout, late)
			defer cancel()
			return t.catchUp(ctx, *rescan)
		})
	},
}
