package pdf

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// lineHyphen is how PDFium shows a hyphen and the end of the line after it.
const lineHyphen = "\ufffe"

var plainer = strings.NewReplacer(
	"\u2010\r\n", lineHyphen, "\u00ad\r\n", "", "\u00ad", "", "\r\n", "\n", "\x00", "",
	"ﬀ", "ff", "ﬁ", "fi", "ﬂ", "fl", "ﬃ", "ffi", "ﬄ", "ffl", "ﬅ", "st", "ﬆ", "st",
)

// words turns the characters of a page into the words that a reader sees.
func words(text string) string { return joinHyphenated(mendTeX(plainer.Replace(text))) }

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

// texLigatures are the codes of ligatures in TeX's two encodings, which is what its
// bitmap fonts give.
var texLigatures = [' ']string{
	0x0b: "ff", 0x0c: "fi", 0x0d: "fl", 0x0e: "ffi", 0x0f: "ffl",
	0x1b: "ff", 0x1c: "fi", 0x1d: "fl", 0x1e: "ffi", 0x1f: "ffl",
}

// texAccents are the accents that TeX's older fonts draw as a character of their
// own, before the letter.
var texAccents = map[rune]rune{
	'`': 0x300, '´': 0x301, 'ˆ': 0x302, '˜': 0x303, '¯': 0x304, '˘': 0x306, '˙': 0x307,
	'¨': 0x308, '˚': 0x30a, '˝': 0x30b, 'ˇ': 0x30c, '¸': 0x327, '˛': 0x328,
}

func mendTeX(text string) string {
	var mended strings.Builder
	mended.Grow(len(text))
	chars := []rune(" " + text + "  ")
	for i := 1; i < len(chars)-2; i++ {
		before, c, after := chars[i-1], chars[i], chars[i+1]
		if c < ' ' && texLigatures[c] != "" && (unicode.IsLower(before) || unicode.IsLower(after)) {
			mended.WriteString(texLigatures[c])
			continue
		}
		if c == '`' || c >= '¨' && c <= '˝' {
			if letter, ok := accented(before, c, after); ok {
				c = letter
				i++
			}
		}
		mended.WriteRune(c)
	}
	return mended.String()
}

// accented puts an accent on the letter after it. People also type ´ as an
// apostrophe and ` as a quote, so those need a vowel, and ` the middle of a word.
func accented(before, accent, letter rune) (rune, bool) {
	if letter == 'ı' {
		letter = 'i'
	}
	mark, ok := texAccents[accent]
	if !ok || mark <= 0x301 && !strings.ContainsRune("aeiouyAEIOUY", letter) || accent == '`' && !unicode.IsLetter(before) {
		return 0, false
	}
	composed := []rune(norm.NFC.String(string([]rune{letter, mark})))
	return composed[0], len(composed) == 1 && unicode.IsLetter(letter)
}
