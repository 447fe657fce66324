package display

import (
	"strings"

	"dowsefs/query"
)

// Snippet writes a passage with its matches marked: in bold for a terminal, or else
// between pairs of asterisks.
func Snippet(s query.Snippet, terminal bool) string {
	on, off := "**", "**"
	if terminal {
		on, off = "\x1b[1m", "\x1b[0m"
	}
	var out strings.Builder
	at := 0
	for _, mark := range s.Marks {
		out.WriteString(Escape(s.Text[at:mark.Start]) + on + Escape(s.Text[mark.Start:mark.End]) + off)
		at = mark.End
	}
	return out.String() + Escape(s.Text[at:])
}
