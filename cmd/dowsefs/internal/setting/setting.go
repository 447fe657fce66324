// Package setting has the flags by which a command changes the settings of an index.
package setting

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"dowsefs/index"
	"dowsefs/walker"
)

// Change has the values of the flags. Only those that Given names count.
type Change struct {
	Given                                          []string
	Mode, OCR                                      string
	Depth                                          int
	Rules, Exclude, Encodings, Pictures, Languages []string
	// Adds has patterns added to the remembered ones, which they would otherwise replace.
	Adds bool
}

var flagNames = []string{"mode", "rules", "exclude", "encoding", "depth", "ocr", "ocr-pictures", "language"}

// Declare adds the flags to a set. Once that is parsed, the function returns what they say.
func Declare(flags *pflag.FlagSet) func() Change {
	var c Change
	const repeatable = "repeatable; replaces the remembered ones, and '' clears them"
	flags.StringVar(&c.Mode, "mode", "", "the `MODE` of indexing: shallow for names and metadata, content for hash, "+
		"type and text too, deep for media tags and thumbnails too (default: as before, at first content)")
	flags.StringSliceVar(&c.Rules, "rules", nil, "what the index skips: "+
		"a list of the `RULES` hidden, dev, system and gitignore, or none (default: as before, at first all four)")
	flags.StringArrayVar(&c.Exclude, "exclude", nil, "skip this `PATTERN` too, in gitignore syntax; "+repeatable)
	flags.StringArrayVar(&c.Encodings, "encoding", nil,
		"decode text that is not Unicode, by `PATTERN=LABEL` such as '*.csv=windows-1252'; "+repeatable)
	flags.IntVar(&c.Depth, "depth", 0,
		"index `N` levels only; 1 is the folder's own entries, and 0 all (default: as before, at first all)")
	flags.StringVar(&c.OCR, "ocr", "", "read PDF pages that have no text, in these `LANGS` of Tesseract such as eng+deu, "+
		"or none (default: as before, at first none)")
	flags.StringArrayVar(&c.Pictures, "ocr-pictures", nil,
		"have OCR read the pictures that match this `PATTERN` too, in gitignore syntax; "+repeatable)
	flags.StringSliceVar(&c.Languages, "language", nil, "the `LANGUAGES` in which match=loose knows the forms of words, "+
		"such as en,de (default: as before, at first en)")
	return func() Change {
		c.Given = slices.DeleteFunc(slices.Clone(flagNames), func(name string) bool { return !flags.Changed(name) })
		return c
	}
}

// Apply changes the settings that were given, leaves the others, and checks the outcome.
func (c Change) Apply(settings *index.Settings) error {
	for _, name := range c.Given {
		switch name {
		case "mode":
			// Who lowers the mode wants the room back. Who repeats it, as fstab does, does not.
			if !index.Mode(c.Mode).Includes(settings.Mode) {
				settings.Deepened = nil
			}
			settings.Mode = index.Mode(c.Mode)
		case "rules":
			if err := c.applyRules(&settings.Rules); err != nil {
				return err
			}
		case "exclude":
			settings.Rules.Exclude = c.list(settings.Rules.Exclude, c.Exclude)
		case "encoding":
			settings.Encodings = c.list(settings.Encodings, c.Encodings)
		case "depth":
			settings.Rules.Depth = c.Depth
		case "ocr":
			settings.OCR.Languages = c.OCR
			if c.OCR == "none" {
				settings.OCR.Languages = ""
			}
		case "ocr-pictures":
			settings.OCR.Pictures = c.list(settings.OCR.Pictures, c.Pictures)
		case "language":
			settings.Languages = c.list(languagesOf(*settings), c.Languages)
		}
	}
	return settings.Check()
}

// Check tries the change on new settings, and on this machine.
func (c Change) Check() error {
	settings := index.DefaultSettings()
	if err := c.Apply(&settings); err != nil {
		return err
	}
	if err := settings.OCR.CheckProgram(); err != nil {
		return fmt.Errorf("--ocr: %w", err)
	}
	return nil
}

// list puts what is added last, where a pattern counts most.
func (c Change) list(remembered, given []string) (values []string) {
	for _, value := range remembered {
		if c.Adds && !slices.Contains(given, value) {
			values = append(values, value)
		}
	}
	for _, value := range given {
		if value != "" {
			values = append(values, value)
		}
	}
	return values
}

var ruleNames = []string{"hidden", "dev", "system", "gitignore"}

func switchesOf(rules *walker.Rules) []*bool {
	return []*bool{&rules.Hidden, &rules.Dev, &rules.System, &rules.Gitignore}
}

func (c Change) applyRules(rules *walker.Rules) error {
	isUnknown := func(name string) bool { return !slices.Contains(ruleNames, name) }
	if len(c.Rules) == 0 || slices.ContainsFunc(c.Rules, isUnknown) && !slices.Equal(c.Rules, []string{"none"}) {
		return errors.New("--rules takes a list of hidden, dev, system and gitignore, or none alone")
	}
	for i, isOn := range switchesOf(rules) {
		*isOn = slices.Contains(c.Rules, ruleNames[i]) || c.Adds && *isOn
	}
	return nil
}

func languagesOf(settings index.Settings) []string {
	if len(settings.Languages) == 0 {
		return []string{"en"}
	}
	return settings.Languages
}

// Flag is one with its value.
type Flag struct{ Name, Value string }

// Flags returns those that would give some settings. An empty list is one flag with an empty value.
func Flags(settings index.Settings) (flags []Flag) {
	add := func(name string, values ...string) {
		if len(values) == 0 {
			values = []string{""}
		}
		for _, value := range values {
			flags = append(flags, Flag{name, value})
		}
	}
	var rules []string
	for i, isOn := range switchesOf(&settings.Rules) {
		if *isOn {
			rules = append(rules, ruleNames[i])
		}
	}
	add("mode", string(settings.Mode))
	add("rules", cmp.Or(strings.Join(rules, ","), "none"))
	add("exclude", settings.Rules.Exclude...)
	add("encoding", settings.Encodings...)
	add("depth", strconv.Itoa(settings.Rules.Depth))
	add("ocr", cmp.Or(settings.OCR.Languages, "none"))
	add("ocr-pictures", settings.OCR.Pictures...)
	add("language", strings.Join(languagesOf(settings), ","))
	return flags
}
