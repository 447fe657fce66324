// Package percent spells the escapes by which a name holds a query or a tag.
package percent

import (
	"fmt"
	"strings"
)

// Unfit has the characters that a name cannot hold, here or on Windows. A query takes an escape for each.
const Unfit = `:"*?<>|/\`

var escaper, restorer = newEscaper(), newRestorer()

func escapeOf(character rune) string { return fmt.Sprintf("%%%02X", character) }

func newEscaper() *strings.Replacer {
	var pairs []string
	for _, character := range Unfit + "%\x00" {
		pairs = append(pairs, string(character), escapeOf(character))
	}
	return strings.NewReplacer(pairs...)
}

func newRestorer() *strings.Replacer {
	var pairs []string
	for _, character := range Unfit {
		escape := escapeOf(character)
		pairs = append(pairs, escape, string(character), strings.ToLower(escape), string(character))
	}
	return strings.NewReplacer(pairs...)
}

// Escape makes a text fit for a name. No two texts get the same.
func Escape(text string) string { return escaper.Replace(text) }

// EscapeFirst makes a name that starts with an ASCII character differ from a reserved one.
func EscapeFirst(name string) string { return escapeOf(rune(name[0])) + name[1:] }

// AsTyped undoes the escapes of the search box, which are those of [Unfit] alone.
func AsTyped(name string) string { return restorer.Replace(name) }
