package mail

import (
	"slices"

	"golang.org/x/text/encoding"

	"dowsefs/index/internal/extract/markup/charset"
)

// windowsPages has, for each code page that Windows keeps 8-bit strings in, the others
// that such text is mailed in.
var windowsPages = map[int][]int{
	874: nil, 932: {50220, 50221, 50222, 51932, 20932}, 936: {52936, 54936}, 949: {51949, 50225}, 950: nil,
	1250: {28592}, 1251: {20866, 21866, 28595}, 1252: {20127, 28591, 28605}, 1253: {28597}, 1254: {28599},
	1255: {28598, 38598}, 1256: {28596}, 1257: {28594, 28603}, 1258: nil,
}

// codePage returns the encoding that a message declares for its 8-bit strings, or nil.
func (it *item) codePage() encoding.Encoding {
	if e := charset.CodePage(int(it.numbers[tagPage])); e != nil && it.numbers[tagPage] != 1200 {
		return e
	}
	locale, mailed := int(it.numbers[tagLocale]), int(it.numbers[tagInternetPage])
	if page := charset.LanguagePage(locale); page != 0 {
		return charset.CodePage(page)
	}
	for page, others := range windowsPages {
		if mailed == page || slices.Contains(others, mailed) {
			return charset.CodePage(page)
		}
	}
	if locale != 0 {
		return charset.CodePage(1252)
	}
	return nil
}
