package display

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"dowsefs/index"
	"dowsefs/walker"
)

// Problems returns the text of @problems.txt for a folder of the source: a line for each.
func Problems(problems []index.Problem, target []string, folder string) string {
	var out strings.Builder
	for _, p := range problems {
		path := cmp.Or(p.Path, ".")
		if p.IsFolder {
			path += "/"
		}
		fmt.Fprintf(&out, "%s: %s\n", Escape(path), Remedied(p.Reason, target, walker.Join(folder, p.Path)))
	}
	return out.String()
}

// The words by which a reason advises a setting. Indexes have stored these, so they stay as they are.
var (
	encodingAdvice = regexp.MustCompile(`, as in --encoding '[^=']*=([\w-]+)'`)
	otherAdvice    = regexp.MustCompile(`(?:give|with) (--ocr|--mode deep)\b`)
)

// Remedied returns the reason why the file at a path in the source is not searched. If a setting would
// mend that, it ends in the command to paste, in which the words of target stand for the index.
func Remedied(reason string, target []string, path string) string {
	var flags []string
	if advice := encodingAdvice.FindStringSubmatch(reason); advice != nil {
		reason = strings.Replace(reason, advice[0], "", 1)
		flags = []string{"--add", "--encoding", Quote(patternOf(path) + "=" + advice[1])}
	} else if advice := otherAdvice.FindStringSubmatch(reason); advice != nil {
		flags = []string{strings.Replace(advice[1], "--ocr", "--ocr eng", 1)}
	}
	if flags == nil {
		return Escape(reason)
	}
	command := []string{"dowsefs", "set"}
	for _, word := range target {
		command = append(command, Quote(word))
	}
	return Escape(reason) + ". For example: " + strings.Join(append(command, flags...), " ")
}

// patternOf returns one in gitignore syntax for a single file. A wildcard stands for what it cannot hold.
func patternOf(path string) string {
	var pattern strings.Builder
	for _, r := range "/" + path {
		switch {
		case r == utf8.RuneError || unicode.IsControl(r):
			pattern.WriteByte('*')
		case strings.ContainsRune(`\*?[ `, r):
			pattern.WriteString(`\` + string(r))
		default:
			pattern.WriteRune(r)
		}
	}
	return pattern.String()
}
