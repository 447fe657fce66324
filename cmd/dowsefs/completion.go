package main

import (
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

var completionCommand = command{
	name: "completion", operands: "SHELL", summary: "Print a script that completes commands and flags",
	define: func(in *invocation) func() error {
		return func() error {
			switch in.flags.Arg(0) {
			case "bash":
				return completer().GenBashCompletionV2(os.Stdout, true)
			case "zsh":
				return completer().GenZshCompletion(os.Stdout)
			case "fish":
				return completer().GenFishCompletion(os.Stdout, true)
			}
			return errors.New("completion takes bash, zsh or fish")
		}
	},
}

// completer answers the scripts, which call the program at each Tab.
func completer() *cobra.Command {
	words := func(all ...string) cobra.CompletionFunc {
		return cobra.FixedCompletions(all, cobra.ShellCompDirectiveNoFileComp)
	}
	folders := cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	paths := cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)
	values := map[string]cobra.CompletionFunc{
		"SOURCE": folders, "MOUNTPOINT": folders, "DIR": folders, "PATH": paths, "FILE": paths,
		"SHELL": words("bash", "zsh", "fish"), "MODE": words("shallow", "content", "deep"),
		"LIST": words("hidden", "dev", "system", "gitignore", "none"),
	}
	valuesOf := func(placeholder string) cobra.CompletionFunc {
		if complete := values[placeholder]; complete != nil {
			return complete
		}
		return words()
	}
	root := &cobra.Command{Use: "dowsefs", SuggestionsMinimumDistance: 2}
	for _, c := range described() {
		sub := &cobra.Command{Use: c.Name, Short: c.Summary, Run: func(*cobra.Command, []string) {}}
		operand := func(_ *cobra.Command, given []string, start string) ([]string, cobra.ShellCompDirective) {
			operands := append(strings.Fields(c.Operands), "")
			return valuesOf(operands[min(len(given), len(operands)-1)])(sub, given, start)
		}
		sub.ValidArgsFunction = operand
		sub.Flags().AddFlagSet(c.Flags)
		c.Flags.VisitAll(func(flag *pflag.Flag) {
			if placeholder, _ := pflag.UnquoteUsage(flag); placeholder != "" {
				_ = sub.RegisterFlagCompletionFunc(flag.Name, valuesOf(placeholder)) // the flag is there, and new
			}
		})
		root.AddCommand(sub)
	}
	return root
}
