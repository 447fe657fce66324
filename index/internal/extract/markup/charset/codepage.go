package charset

import (
	"cmp"
	"slices"
	"strconv"

	"golang.org/x/text/encoding"
)

// codePages has those whose label is not made of their number.
var codePages = map[int]string{
	708: "iso-8859-6", 858: "ibm00858", 932: "shift_jis", 936: "gbk", 949: "euc-kr", 950: "big5", 1200: "utf-16le", 1201: "utf-16be",
	10000: "macintosh", 10001: "shift_jis", 10002: "big5", 10003: "euc-kr", 10007: "x-mac-cyrillic", 10008: "gbk",
	20127: "us-ascii", 20866: "koi8-r", 20932: "euc-jp", 20936: "gbk", 21866: "koi8-u", 38598: "iso-8859-8",
	50220: "iso-2022-jp", 50221: "iso-2022-jp", 50222: "iso-2022-jp", 51932: "euc-jp", 51936: "gbk", 51949: "euc-kr",
	52936: "hz-gb-2312", 54936: "gb18030", 65001: "utf-8",
}

// CodePage returns the encoding of a Windows code page, or nil.
func CodePage(page int) encoding.Encoding {
	switch {
	case page <= 0:
		return nil
	case codePages[page] != "":
		return Registered(codePages[page])
	case page > 28590 && page < 28607:
		return Registered("iso-8859-" + strconv.Itoa(page-28590))
	case page == 874 || page >= 1250:
		return Registered("windows-" + strconv.Itoa(page))
	}
	return Registered("ibm" + strconv.Itoa(page))
}

// LanguagePage returns the code page that Windows uses for a locale id, or 0 for one of
// Western Europe.
func LanguagePage(locale int) int {
	return cmp.Or(languagePages[locale], languagePages[locale&0x3ff])
}

// languagePages has languages, and the whole ids of locales that differ from theirs.
var languagePages = map[int]int{
	0x01: 1256, 0x02: 1251, 0x04: 936, 0x05: 1250, 0x08: 1253, 0x0d: 1255, 0x0e: 1250, 0x11: 932, 0x12: 949,
	0x15: 1250, 0x18: 1250, 0x19: 1251, 0x1a: 1250, 0x1b: 1250, 0x1c: 1250, 0x1e: 874, 0x1f: 1254, 0x20: 1256,
	0x22: 1251, 0x23: 1251, 0x24: 1250, 0x25: 1257, 0x26: 1257, 0x27: 1257, 0x29: 1256, 0x2a: 1258, 0x2c: 1254,
	0x2f: 1251, 0x3f: 1251, 0x40: 1251, 0x44: 1251, 0x50: 1251,
	0x0404: 950, 0x0c04: 950, 0x1404: 950, 0x0c1a: 1251, 0x1c1a: 1251, 0x281a: 1251,
}

// FontPage returns the code page of a font's character set, or 0. ANSI has none, as programs also
// write it when they do not know.
func FontPage(characterSet int) int { return fontPages[characterSet] }

var fontPages = map[int]int{
	77: 10000, 128: 932, 129: 949, 134: 936, 136: 950, 161: 1253, 162: 1254, 163: 1258,
	177: 1255, 178: 1256, 186: 1257, 204: 1251, 222: 874, 238: 1250,
}

// SystemPage returns the code page in which Windows keeps text that is mailed in another, or 0.
func SystemPage(mailed int) int {
	for page, others := range mailedPages {
		if mailed == page || slices.Contains(others, mailed) {
			return page
		}
	}
	return 0
}

var mailedPages = map[int][]int{
	874: nil, 932: {50220, 50221, 50222, 51932, 20932}, 936: {52936, 54936}, 949: {51949, 50225}, 950: nil,
	1250: {28592}, 1251: {20866, 21866, 28595}, 1252: {20127, 28591, 28605}, 1253: {28597}, 1254: {28599},
	1255: {28598, 38598}, 1256: {28596}, 1257: {28594, 28603}, 1258: nil,
}
