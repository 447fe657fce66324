// Command dowsefs mounts a folder as itself, and makes every search a folder.
package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"dowsefs/cmd/dowsefs/internal/display"
	"dowsefs/cmd/dowsefs/internal/manual"
	"dowsefs/cmd/dowsefs/internal/supervisor"
)

// exitCode is an outcome other than success that needs no further message.
type exitCode int

const (
	exitNothing    exitCode = 1
	exitError      exitCode = 2
	exitIncomplete exitCode = 3
)

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

// command is a subcommand.
type command struct {
	name, operands, summary string
	// define declares the flags, and returns what runs once they are parsed.
	define func(*invocation) func() error
	// reorder, if set, rewrites the arguments before they are parsed.
	reorder func(*pflag.FlagSet, []string) []string
}

// invocation is what a command was given.
type invocation struct {
	flags *pflag.FlagSet
	// operands are what is left of the flags, with the current folder for a PATH that was left out.
	operands []string
	// chosenIndex is the flag --index, which every command has.
	chosenIndex string
}

// path returns the first operand.
func (in *invocation) path() string { return in.operands[0] }

// commands is set in init, as some of them describe all.
var commands []command

func init() {
	commands = []command{
		mountCommand, unmountCommand, indexCommand, searchCommand, waitCommand, statusCommand,
		whyCommand, setCommand, verifyCommand, duCommand, dupesCommand, tagCommand, pauseCommand, resumeCommand,
		promoteCommand, forgetCommand, removeCommand, listCommand, completionCommand, manualCommand,
	}
}

func main() {
	// Started through /proc/self/exe, the process would be called "exe".
	_ = os.WriteFile("/proc/self/comm", []byte("dowsefs"), 0)
	if os.Getenv("PATH") == "" { // as under mount(8)
		_ = os.Setenv("PATH", "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin")
	}
	err := run(os.Args[1:])
	code, explained := errors.AsType[exitCode](err)
	if err != nil && !explained {
		warn(err.Error())
		code = exitError
	}
	os.Exit(int(code))
}

func warn(message string) { fmt.Fprintln(os.Stderr, "dowsefs:", display.Escape(message)) }

func run(args []string) error {
	if len(args) == 0 {
		fmt.Fprint(os.Stderr, manual.Overview(described()))
		return exitError
	}
	switch args[0] {
	case "--help", "-h", "help":
		if len(args) > 1 {
			return run([]string{args[1], "--help"})
		}
		_, err := fmt.Print(manual.Overview(described()))
		return err
	case "--version", "version":
		_, err := fmt.Println("dowsefs", version())
		return err
	case cobra.ShellCompRequestCmd, cobra.ShellCompNoDescRequestCmd:
		return completer().Execute()
	case supervisor.IndexerCommand:
		return supervisor.RunIndexer()
	}
	for _, c := range commands {
		if c.name == args[0] {
			return c.run(args[1:])
		}
	}
	if isMountCall(args) {
		return mountHelper.run(args)
	}
	if info, err := os.Stat(args[0]); err == nil && info.IsDir() {
		return fmt.Errorf("%s is a folder, and no command; to mount it, run dowsefs mount SOURCE MOUNTPOINT", args[0])
	}
	if like := completer().SuggestionsFor(args[0]); len(like) > 0 {
		return fmt.Errorf("there is no command %q; did you mean %s? See dowsefs --help",
			args[0], strings.Join(like, " or "))
	}
	return fmt.Errorf("there is no command %q; see dowsefs --help", args[0])
}

func (c command) describe() (_ manual.Command, in *invocation, action func() error) {
	in = &invocation{flags: pflag.NewFlagSet(c.name, pflag.ContinueOnError)}
	in.flags.SortFlags, in.flags.Usage = false, func() {}
	in.flags.StringVar(&in.chosenIndex, "index", "",
		"keep the index in `DIR` (default: a folder for the source under $XDG_STATE_HOME/dowsefs)")
	return manual.Command{Name: c.name, Operands: c.operands, Summary: c.summary, Flags: in.flags}, in, c.define(in)
}

func (c command) run(args []string) error {
	description, in, action := c.describe()
	flags := description.Flags
	if c.reorder != nil {
		args = c.reorder(flags, args)
	}
	err := flags.Parse(args)
	if errors.Is(err, pflag.ErrHelp) {
		_, err := fmt.Print(description.Help())
		return err
	}
	if err == nil {
		in.operands, err = c.operandsOf(flags)
	}
	if err != nil {
		return fmt.Errorf("%w; see dowsefs %s --help", err, c.name)
	}
	return action()
}

func (c command) operandsOf(flags *pflag.FlagSet) ([]string, error) {
	given, wanted := flags.Args(), strings.Fields(c.operands)
	if isAll, _ := flags.GetBool("all"); isAll {
		wanted = wanted[1:]
	} else if strings.HasPrefix(c.operands, "[PATH]") && len(given) == len(wanted)-1 {
		if len(given) == 1 && isFolderPath(given[0]) { // as when a script's variable for the query is empty
			return nil, fmt.Errorf("%s is a folder, so the query is missing", given[0])
		}
		given = append([]string{"."}, given...)
	}
	usage := strings.Join(wanted, " ")
	if len(given) < len(wanted) || len(given) > len(wanted) && !strings.HasSuffix(usage, "...") {
		return nil, fmt.Errorf("%s takes %s", c.name, cmp.Or(usage, "no operand"))
	}
	return given, nil
}

// isFolderPath leaves out a plain name, which people may well search for.
func isFolderPath(word string) bool {
	if word != "." && word != ".." && !strings.Contains(word, "/") {
		return false
	}
	info, err := os.Stat(word)
	return err == nil && info.IsDir()
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version
	}
	return "v0.0.0-devel"
}
