package query

import (
	"strings"
	"unicode"
)

// plainForms has what people type in place of a character that normalization
// leaves alone. Letters are in lower case.
var plainForms = func() map[rune]string {
	forms := map[rune]string{}
	for plain, variants := range map[string]string{
		"a": "ⱥɑ", "b": "ƀɓƃ", "c": "ȼƈ", "d": "đðɖɗƌ", "e": "ɇɛəǝ", "f": "ƒ", "g": "ǥɠɡɣ", "h": "ħɦⱨ",
		"i": "ɨɩɪ", "j": "ɉȷ", "k": "ƙⱪꝁ", "l": "łƚɫⱡɬ", "n": "ŋɲƞ", "o": "øɔɵ", "p": "ƥᵽ", "q": "ĸɋ",
		"r": "ɍɽ", "t": "ŧƭʈⱦ", "u": "ʉʊ", "v": "ʋ", "w": "ⱳ", "y": "ɏƴ", "z": "ƶȥʒⱬ",
		"ae": "æ", "oe": "œ", "th": "þ",

		"\u0627": "\u0671\u0672\u0673",       // alef: with wasla, with a wavy hamza
		"\u064a": "\u06cc\u0649",             // yeh: the Persian one, alef maksura
		"\u0643": "\u06a9",                   // kaf: the Persian one
		"\u0647": "\u0629\u06d5\u06c1\u06c3", // heh: ta marbuta, and the Persian and Urdu forms of both

		"\u05d5\u05d5": "\u05f0", // the ligatures of Yiddish
		"\u05d5\u05d9": "\u05f1",
		"\u05d9\u05d9": "\u05f2",
		"-":            "\u05be", // maqaf
		`"`:            "\u05f4", // gershayim
	} {
		for _, r := range variants {
			forms[r] = plain
		}
	}
	return forms
}()

// apostrophes are the quotes, modifier letters, primes and lone accents that are
// written for one, with the Greek, Armenian and Hebrew signs and the saltillo.
const apostrophes = "‘’‛ʹʻʼʽʾʿˈˊˋ′‵´" + "\u0374\u0384\u1fbd\u1fbf\u1ffd\u1ffe" + "\u055a\u05f3\ua78b\ua78c"

// unseen are the characters that do not count, beside the marks of [abjads].
var unseen = &unicode.RangeTable{R16: []unicode.Range16{
	{Lo: 0x00ad, Hi: 0x00ad, Stride: 1}, // soft hyphen
	{Lo: 0x0300, Hi: 0x036f, Stride: 1}, // accents
	{Lo: 0x061c, Hi: 0x061c, Stride: 1}, // Arabic direction mark
	{Lo: 0x0640, Hi: 0x0640, Stride: 1}, // tatweel, which stretches a word
	{Lo: 0x064b, Hi: 0x0655, Stride: 1}, // the vowel marks and hamzas that Arabic and Syriac share
	{Lo: 0x0670, Hi: 0x0670, Stride: 1}, // dagger alef
	{Lo: 0x06e5, Hi: 0x06e6, Stride: 1}, // the Quran's small waw and yeh
	{Lo: 0x17b4, Hi: 0x17b5, Stride: 1}, // Khmer's invisible vowels
	{Lo: 0x1ab0, Hi: 0x1aff, Stride: 1}, // accents
	{Lo: 0x1dc0, Hi: 0x1dff, Stride: 1}, // accents
	{Lo: 0x200c, Hi: 0x200f, Stride: 1}, // joiners and direction marks
	{Lo: 0x2060, Hi: 0x2060, Stride: 1}, // word joiner
	{Lo: 0xfc5e, Hi: 0xfc63, Stride: 1}, // Arabic vowel marks as presentation forms
	{Lo: 0xfe20, Hi: 0xfe2f, Stride: 1}, // halves of accents
	{Lo: 0xfe70, Hi: 0xfe7f, Stride: 1}, // Arabic vowel marks as presentation forms
}, LatinOffset: 1}

// abjads are the scripts whose vowel marks and points are mostly left out.
var abjads = []*unicode.RangeTable{unicode.Arabic, unicode.Hebrew, unicode.Syriac}

// unspaced are the scripts in which spaces do not tell where a word ends.
var unspaced = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Bopomofo, unicode.Yi,
	unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Tibetan,
	unicode.Tai_Le, unicode.New_Tai_Lue, unicode.Tai_Tham, unicode.Tai_Viet, unicode.Ahom,
	unicode.Javanese, unicode.Balinese, unicode.Buginese,
}

// simplify is a mapping for [strings.Map]. It drops what does not count, and gives
// apostrophes and digits their ASCII form.
func simplify(r rune) rune {
	switch {
	case unicode.In(r, unseen, unicode.Variation_Selector), unicode.IsMark(r) && unicode.In(r, abjads...):
		return -1
	case strings.ContainsRune(apostrophes, r):
		return '\''
	case unicode.IsDigit(r):
		return asciiDigit(r)
	}
	return r
}

// asciiDigit relies on Unicode's rule that digits come in runs from 0 to 9.
func asciiDigit(digit rune) rune {
	first := digit
	for unicode.IsDigit(first - 1) {
		first--
	}
	return '0' + (digit-first)%10
}

func isThaiOrLaoMark(r rune) bool {
	return unicode.In(r, unicode.Thai, unicode.Lao) && unicode.IsMark(r)
}

// putTonesLast moves each Thai or Lao tone mark behind the vowel marks of its
// letter. Both orders look the same, and normalization unites only some.
func putTonesLast(runes []rune) {
	isTone := func(r rune) bool { return 0x0e48 <= r && r <= 0x0e4b || 0x0ec8 <= r && r <= 0x0ecb }
	for i := 1; i < len(runes); i++ {
		if isTone(runes[i-1]) && isThaiOrLaoMark(runes[i]) && !isTone(runes[i]) {
			runes[i-1], runes[i] = runes[i], runes[i-1]
		}
	}
}
