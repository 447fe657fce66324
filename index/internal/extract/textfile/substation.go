package textfile

import (
	"regexp"
	"slices"
	"strings"
)

// script is the state of reading SubStation Alpha, in its first form or the advanced one.
type script struct {
	// section is in lower case, and empty in a file of another format.
	section string
	// fields are those of an event, of which the last is its text.
	fields []string
}

const firstSection = "script info"

var (
	sectionStart = regexp.MustCompile(`(?i)^\[(script info|events|fonts|graphics|v4\+* styles\+?|aegisub [a-z ]+)\]$`)
	usualFields  = strings.Fields("layer start end style name marginl marginr marginv effect text")
	drawingCode  = regexp.MustCompile(`\\p(\d+)`)
	breaks       = strings.NewReplacer(`\N`, " ", `\n`, " ", `\h`, " ")
)

// enter notes the section that a line starts, if any.
func (s *script) enter(line string) {
	match := sectionStart.FindStringSubmatch(line)
	if match == nil {
		return
	}
	if s.section == "" {
		s.fields = usualFields
	}
	s.section = strings.ToLower(match[1])
}

// read returns what a line has of words. Styles, fonts and pictures have none.
func (s *script) read(line string) (speaker, text string) {
	if s.section == firstSection {
		return "", line
	}
	kind, rest, _ := strings.Cut(line, ":")
	switch kind = strings.ToLower(strings.TrimSpace(kind)); {
	case kind == "format" && s.section == "events":
		s.fields = strings.Split(strings.ToLower(strings.ReplaceAll(rest, " ", "")), ",")
	case kind == "dialogue":
		values := strings.SplitN(rest, ",", len(s.fields))
		name := slices.Index(s.fields, "name")
		if name >= 0 && name < len(values)-1 {
			speaker = strings.TrimSpace(values[name])
		}
		return speaker, withoutOverrides(values[len(values)-1])
	}
	return speaker, ""
}

// withoutOverrides drops what is between braces, and the drawings that a code there starts.
func withoutOverrides(event string) string {
	var text strings.Builder
	for isDrawing := false; ; {
		shown, rest, opens := strings.Cut(event, "{")
		codes, after, closes := strings.Cut(rest, "}")
		if !opens || !closes {
			shown = event
		}
		if isDrawing {
			shown = " "
		}
		text.WriteString(breaks.Replace(shown))
		if !closes {
			return text.String()
		}
		for _, scale := range drawingCode.FindAllStringSubmatch(codes, -1) {
			isDrawing = scale[1] != "0"
		}
		event = after
	}
}
