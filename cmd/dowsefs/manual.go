package main

import (
	"fmt"
	"os"

	"dowsefs/cmd/dowsefs/internal/manual"
)

var manualCommand = command{
	name: "manual", summary: "Print the man page",
	define: func(in *invocation) func() error {
		markdown := in.flags.Bool("markdown", false, "print it as Markdown")
		return func() (err error) {
			if *markdown {
				_, err = fmt.Print(manual.Markdown(described()))
			} else {
				_, err = os.Stdout.Write(manual.Roff(described(), version()))
			}
			return err
		}
	},
}

func described() (all []manual.Command) {
	for _, c := range commands {
		description, _, _ := c.describe()
		all = append(all, description)
	}
	return all
}
