// Package hyphens joins the words that the end of a line divides.
package hyphens

import (
	"strings"
	"unicode"
)

// Break stands in a page's text for a hyphen and the end of the line after it, as in PDFium.
const Break = "\ufffe"

// Join takes the breaks out of a page. The hyphen may belong to
// the word, so the parts follow the page, unless the page shows which it is.
func Join(text string) string {
	var page, others strings.Builder
	apart := func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) && !unicode.IsMark(c) }
	pieces := strings.Split(text, Break)
	// Searching the page for each of very many words would take quadratic time.
	shows := func(word string) bool { return len(pieces) < 1000 && strings.Contains(text, word) }
	for i, piece := range pieces[:len(pieces)-1] {
		head := piece[len(strings.TrimRightFunc(piece, func(c rune) bool { return !apart(c) })):]
		tail := pieces[i+1]
		if end := strings.IndexFunc(tail, apart); end >= 0 {
			tail = tail[:end]
		}
		page.WriteString(piece)
		switch {
		case shows(head + tail):
		case shows(head + "-" + tail):
			page.WriteByte('-')
			others.WriteString("\n" + head + tail)
		default:
			others.WriteString("\n" + head + "-" + tail)
		}
	}
	return page.String() + pieces[len(pieces)-1] + others.String()
}
