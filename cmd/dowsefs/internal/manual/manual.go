// Package manual makes the help, the man page and docs/commands.md from one source: the
// commands with their flags, and the prose in manual.md.
package manual

import (
	_ "embed"
	"fmt"
	"strings"

	"github.com/cpuguy83/go-md2man/v2/md2man"
	"github.com/spf13/pflag"
)

// prose has a section for each command that needs one. It keeps to paragraphs, lists and
// indented examples, which read as well in a terminal.
//
//go:embed manual.md
var prose string

// Command describes a subcommand.
type Command struct {
	Name, Operands, Summary string
	Flags                   *pflag.FlagSet
}

func section(title string) string {
	_, text, _ := strings.Cut("\n"+prose, "\n# "+title+"\n")
	text, _, _ = strings.Cut(text, "\n# ")
	if text = strings.Trim(text, "\n"); text == "" {
		return ""
	}
	return text + "\n\n"
}

func plain(markdown string) string { return strings.ReplaceAll(markdown, "`", "") }

func (c Command) usage() string {
	return strings.TrimSpace("dowsefs " + c.Name + " [FLAGS] " + c.Operands)
}

// Help is the text of dowsefs COMMAND --help.
func (c Command) Help() string {
	const onOrOff = "[=true|false]"
	flags := strings.ReplaceAll(c.Flags.FlagUsagesWrapped(100), onOrOff, strings.Repeat(" ", len(onOrOff)))
	return strings.TrimSuffix(fmt.Sprintf("Usage: %s\n\n%s.\n\nFlags:\n%s\n%s", c.usage(), c.Summary, flags, plain(section(c.Name))), "\n")
}

// Overview is the text of dowsefs --help.
func Overview(commands []Command) string {
	var list strings.Builder
	for _, c := range commands {
		fmt.Fprintf(&list, "  %-26s %s\n", c.Name+" "+c.Operands, c.Summary)
	}
	return plain(section("Introduction") + "Usage: dowsefs COMMAND [FLAGS] ...\n\n" + list.String() + "\n" + section("Paths") +
		"Exit codes:\n" + strings.TrimSuffix(section("Exit codes"), "\n"))
}

var literal = strings.NewReplacer("*", `\*`, "_", `\_`, "<", `\<`)

func reference(commands []Command, level string) string {
	var out strings.Builder
	for _, c := range commands {
		fmt.Fprintf(&out, "%s %s\n\n    %s\n\n%s.\n\n", level, c.Name, c.usage(), c.Summary)
		listed := false
		c.Flags.VisitAll(func(flag *pflag.Flag) {
			if flag.Name == "index" { // every command has it
				return
			}
			value, usage := pflag.UnquoteUsage(flag)
			name := strings.TrimSpace("--" + flag.Name + " " + value)
			if flag.Shorthand != "" {
				name = "-" + flag.Shorthand + ", " + name
			}
			if value != "" && flag.DefValue != "" && strings.Trim(flag.DefValue, "[]0s") != "" {
				usage += " (default " + flag.DefValue + ")"
			}
			listed = true
			fmt.Fprintf(&out, "- `%s`: %s\n", name, literal.Replace(usage))
		})
		if listed {
			out.WriteString("\n")
		}
		out.WriteString(section(c.Name))
	}
	return out.String()
}

func closing() (text string) {
	for _, title := range []string{"Exit codes", "Environment", "Files"} {
		text += "## " + title + "\n\n" + section(title)
	}
	return strings.TrimSuffix(text, "\n")
}

// Markdown is the text of docs/commands.md.
func Markdown(commands []Command) string {
	var list strings.Builder
	for _, c := range commands {
		fmt.Fprintf(&list, "| [`%s`](#%s) | %s |\n", strings.TrimSpace(c.Name+" "+c.Operands), c.Name, c.Summary)
	}
	return "<!-- Made by: go run ./cmd/dowsefs manual --markdown > docs/commands.md -->\n\n# Commands\n\n| Command | What it does |\n|---|---|\n" +
		list.String() + "\n" + section("Paths") + reference(commands, "##") + closing()
}

// Roff is the man page.
func Roff(commands []Command, version string) []byte {
	return md2man.Render([]byte(fmt.Sprintf("# DOWSEFS 1 \"\" \"dowsefs %s\"\n\n## NAME\n\ndowsefs - mount a folder as itself, and make every search a folder\n\n", version) +
		"## SYNOPSIS\n\n**dowsefs** *COMMAND* [*FLAGS*] ...\n\n**dowsefs** *SOURCE* *MOUNTPOINT* **-o** *OPTIONS*\n\n" +
		"## DESCRIPTION\n\n" + section("Introduction") + section("Paths") + "## COMMANDS\n\n" + reference(commands, "###") +
		strings.NewReplacer("## Exit codes", "## EXIT STATUS", "## Environment", "## ENVIRONMENT", "## Files", "## FILES").Replace(closing())))
}
