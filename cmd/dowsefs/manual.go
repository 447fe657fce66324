package main

import (
	"fmt"
	"os"

	"github.com/spf13/pflag"

	"dowsefs/cmd/dowsefs/internal/manual"
)

var manualCommand = command{
	name: "manual", summary: "Print the man page",
	define: func(flags *pflag.FlagSet) func([]string) error {
		indexFlag(flags)
		markdown := flags.Bool("markdown", false, "print it as Markdown")
		return func([]string) (err error) {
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
		description, _ := c.describe()
		all = append(all, description)
	}
	return all
}
