package pdf

import (
	"strings"

	"dowsefs/index/internal/extract/hyphens"
)

// lineHyphen is how PDFium shows a hyphen and the end of the line after it.
const (
	lineHyphenCode = 0xfffe
	lineHyphen     = hyphens.Break
)

var plainer = strings.NewReplacer(
	"\u2010\r\n", lineHyphen, "\u00ad\r\n", "", "\u00ad", "", "\r\n", "\n", "\x00", "",
	"ﬀ", "ff", "ﬁ", "fi", "ﬂ", "fl", "ﬃ", "ffi", "ﬄ", "ffl", "ﬅ", "st", "ﬆ", "st",
)

// words turns the characters of a page into the words that a reader sees.
func words(text string) string { return hyphens.Join(plainer.Replace(text)) }
