package pdf

import (
	"strings"
	"unicode"
)

// lineHyphen is how PDFium shows a hyphen and the end of the line after it.
const (
	lineHyphenCode = 0xfffe
	lineHyphen     = string(rune(lineHyphenCode))
)

var plainer = strings.NewReplacer(
	"\u2010\r\n", lineHyphen, "\u00ad\r\n", "", "\u00ad", "", "\r\n", "\n", "\x00", "",
	"ﬀ", "ff", "ﬁ", "fi", "ﬂ", "fl", "ﬃ", "ffi", "ﬄ", "ffl", "ﬅ", "st", "ﬆ", "st",
)

// words turns the characters of a page into the words that a reader sees.
func words(text string) string { return joinHyphenated(plainer.Replace(text)) }

// joinHyphenated joins the words that a line's end divides. The hyphen may belong to
// the word, so the parts follow the page, unless the page shows which it is.
func joinHyphenated(text string) string {
	var page, others strings.Builder
	apart := func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) && !unicode.IsMark(c) }
	pieces := strings.Split(text, lineHyphen)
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
