package mail

import (
	"slices"

	"golang.org/x/text/encoding"

	"dowsefs/index/internal/extract/markup/charset"
)

// windowsPages has, for each code page that Windows keeps 8-bit strings in, the
// languages that use it and the code pages that their mail is sent in.
var windowsPages = []struct {
	page             int
	languages, mails []uint32
}{
	{874, []uint32{0x1e}, nil},
	{932, []uint32{0x11}, []uint32{50220, 50221, 50222, 51932, 20932}},
	{950, []uint32{0x0404, 0x0c04, 0x1404}, nil},
	{936, []uint32{0x04}, []uint32{52936, 54936}},
	{949, []uint32{0x12}, []uint32{51949, 50225}},
	{1251, []uint32{0x02, 0x19, 0x22, 0x23, 0x2f, 0x3f, 0x40, 0x44, 0x50, 0x0c1a, 0x1c1a, 0x281a}, []uint32{20866, 21866, 28595}},
	{1250, []uint32{0x05, 0x0e, 0x15, 0x18, 0x1a, 0x1b, 0x1c, 0x24}, []uint32{28592}},
	{1253, []uint32{0x08}, []uint32{28597}},
	{1254, []uint32{0x1f, 0x2c}, []uint32{28599}},
	{1255, []uint32{0x0d}, []uint32{28598, 38598}},
	{1256, []uint32{0x01, 0x20, 0x29}, []uint32{28596}},
	{1257, []uint32{0x25, 0x26, 0x27}, []uint32{28594, 28603}},
	{1258, []uint32{0x2a}, nil},
	{1252, nil, []uint32{20127, 28591, 28605}},
}

// codePage returns the encoding that a message declares for its 8-bit strings, or nil.
func (it *item) codePage() encoding.Encoding {
	if e := charset.CodePage(int(it.numbers[tagPage])); e != nil && it.numbers[tagPage] != 1200 {
		return e
	}
	locale, mail := it.numbers[tagLocale], it.numbers[tagInternetPage]
	for _, w := range windowsPages {
		if slices.Contains(w.languages, locale) || slices.Contains(w.languages, locale&0x3ff) {
			return charset.CodePage(w.page)
		}
	}
	for _, w := range windowsPages {
		if mail == uint32(w.page) || slices.Contains(w.mails, mail) || w.languages == nil && locale != 0 {
			return charset.CodePage(w.page)
		}
	}
	return nil
}
