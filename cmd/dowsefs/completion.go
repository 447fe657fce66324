package main

import (
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"dowsefs/query"
)

var completionCommand = command{
	name: "completion", operands: "SHELL", summary: "Print a script that completes commands and flags",
	define: func(in *invocation) func() error {
		return func() error {
			switch in.operands[0] {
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
		"SOURCE": folders, "MOUNTPOINT": folders, "DIR": folders, "[PATH]": paths, "PATH": paths, "FILE": paths,
		"SHELL": words("bash", "zsh", "fish"), "MODE": words("shallow", "content", "deep"),
		"RULES": words("hidden", "dev", "system", "gitignore", "none"), "LANGUAGES": words(query.Languages()...),
		"LANGS": words("eng", "deu", "fra", "spa", "none"), "QUERY": completeQuery,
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
			if c.Name == "search" && strings.Contains(start, "=") {
				return completeQuery(sub, given, start)
			}
			operands, isRepeated := strings.CutSuffix(c.Operands, "...")
			placeholders := strings.Fields(operands)
			if !isRepeated {
				placeholders = append(placeholders, "")
			}
			return valuesOf(placeholders[min(len(given), len(placeholders)-1)])(sub, given, start)
		}
		sub.ValidArgsFunction = operand
		sub.Flags().AddFlagSet(c.Flags)
		c.Flags.VisitAll(func(flag *pflag.Flag) {
			var placeholder string
			placeholder, flag.Usage = pflag.UnquoteUsage(flag)
			if placeholder != "" {
				_ = sub.RegisterFlagCompletionFunc(flag.Name, valuesOf(placeholder)) // the flag is there, and new
			}
		})
		root.AddCommand(sub)
	}
	return root
}

// completeQuery offers the fields, and their values where those are few.
func completeQuery(_ *cobra.Command, _ []string, start string) ([]string, cobra.ShellCompDirective) {
	field, _, hasSign := strings.Cut(start, "=")
	var words []string
	for name, values := range query.Fields() {
		if !hasSign {
			words = append(words, name+"=")
		} else if name == field {
			for _, value := range values {
				words = append(words, name+"="+value)
			}
		}
	}
	if !hasSign {
		return words, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
	}
	return words, cobra.ShellCompDirectiveNoFileComp
}
