package display

import (
	"strconv"
	"strings"

	"dowsefs/query"
)

// Snippet writes the passages of a hit, each after its place unless that is the one before.
func Snippet(hit query.Hit, terminal bool) string {
	var passages []string
	var last query.Place
	for _, passage := range hit.Snippet.Split() {
		text, place := marked(passage, terminal), passage.Passages[0].Place
		if hit.Part != nil {
			place.Part = "" // the line above has it
		}
		if place != last && place != (query.Place{}) {
			text = "[" + Escape(place.String()) + "] " + text
		}
		passages, last = append(passages, text), place
	}
	return strings.Join(passages, " … ")
}

// marked writes the matches in bold for a terminal, or else between pairs of asterisks.
func marked(s query.Snippet, terminal bool) string {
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

// Line writes a matching line as grep -n does. In place of a number it has the place in a document, or
// 0 where none is known, at which an editor still opens the file.
func Line(path string, line query.Line, terminal bool) string {
	place := line.Place.String()
	if line.Place == (query.Place{Line: line.Place.Line}) {
		place = strconv.Itoa(line.Place.Line)
	}
	text := path + ":" + place + ":" + line.Text
	if !terminal {
		return text
	}
	cells := strings.Split(strings.TrimSuffix(text, "\r"), "\t")
	for i, cell := range cells {
		cells[i] = Escape(cell)
	}
	return strings.Join(cells, "\t")
}
