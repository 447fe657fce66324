// Package display writes for people: status, problems and progress.
package display

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Escape spells out what a terminal would act on or hide: control characters,
// changes of writing direction, and bytes that are not UTF-8.
func Escape(text string) string {
	var out strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&out, `\x%02x`, text[0])
		case isControl(r):
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			out.WriteString(text[:size])
		}
		text = text[size:]
	}
	return out.String()
}

// EscapeJSON does as [Escape] for a line of JSON, without changing what it means.
// An encoder leaves DEL, the C1 controls and changes of direction as they are.
func EscapeJSON(line string) string {
	var out strings.Builder
	for _, r := range line {
		if r != '\n' && isControl(r) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

func isControl(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Quote returns text as one word for a shell.
func Quote(text string) string {
	const plain = "/._-+,=:@"
	needs := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(plain, r)
	}
	if text != "" && !strings.ContainsFunc(text, needs) {
		return text
	}
	if Escape(text) != text {
		return "$'" + Escape(strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(text)) + "'"
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
