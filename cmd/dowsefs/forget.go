package main

import "dowsefs/cmd/dowsefs/internal/control"

var forgetCommand = command{
	name: "forget", operands: "[PATH]", summary: "Drop the entries of an offline share for good",
	define: func(in *invocation) func() error {
		return in.onTarget(mayBeGone, func(t target) error {
			_, err := ask(t, control.Forget, t.Scope)
			return err
		})
	},
}
