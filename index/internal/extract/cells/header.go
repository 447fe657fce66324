package cells

import (
	"regexp"
	"strings"
)

// headerCode matches a font, a size, a colour, a page number with an offset, or a
// code of one character (ECMA-376 part 1, 18.3.1.39).
var headerCode = regexp.MustCompile(`(?s)&("[^"]*"?|\d{1,3}|K[[:xdigit:]]{6}|K\d\d[-+]\d{3}|P[-+]\d+|.|$)`)

// HeaderText returns the text of a sheet's header or footer without its & codes,
// and with its left, centre and right sections on a line each.
func HeaderText(code string) string {
	return strings.TrimSpace(headerCode.ReplaceAllStringFunc(code, func(code string) string {
		switch {
		case len(code) == 1:
		case code[1] == '&':
			return "&"
		case strings.ContainsAny(code[1:2], "LCR"):
			return "\n"
		case strings.ContainsAny(code[1:2], "PNDTAFZG"): // filled in when printing
			return " "
		}
		return ""
	}))
}
