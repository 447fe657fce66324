package main

import (
	"context"
	"fmt"
	"os"

	"dowsefs/cmd/dowsefs/internal/control"
	"dowsefs/cmd/dowsefs/internal/home"
	"dowsefs/index"
)

var promoteCommand = command{
	name: "promote", operands: "[PATH]", summary: "Make an ephemeral index durable, and index more of this folder",
	define: func(in *invocation) func() error {
		mode := in.flags.String("mode", string(index.Content),
			"the `MODE` below PATH: shallow, content or deep; never less than before")
		return in.onTarget(mustExist, func(t target) error { return promote(in, t, index.Mode(*mode)) })
	},
}

func promote(in *invocation, t target, mode index.Mode) error {
	info, err := os.Stat(in.path())
	if err == nil && !info.IsDir() {
		return fmt.Errorf("%s is no folder; promote the one that it lies in", in.path())
	}
	request := control.Promotion{Path: t.Scope, Mode: mode}
	err = mode.Check()
	if err == nil && in.chosenIndex != "" {
		request.Index, err = home.Real(in.chosenIndex)
	}
	if err != nil {
		return err
	}
	call := func(client *control.Client) error {
		if _, err := control.Promote.Do(context.Background(), client, request); err != nil {
			return fmt.Errorf("%s: %w", in.path(), err)
		}
		return nil
	}
	client, claimed, err := t.acquire()
	switch {
	case client != nil:
		return call(client)
	case claimed != nil:
		return t.indexOnce(context.Background(), claimed, call)
	}
	return err
}
