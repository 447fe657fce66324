package legacy

import (
	"slices"

	"golang.org/x/text/encoding"

	"dowsefs/index/internal/extract/markup/charset"
)

// codePage is the number by which Windows knows an encoding.
type codePage int

const (
	utf16LE       codePage = 1200
	western       codePage = 1252
	macRoman      codePage = 10000
	excelMacRoman codePage = 32768
	utf8          codePage = 65001
)

// believedPages are those that count where a file declares them. Any other stands for Windows-1252.
var believedPages = []codePage{
	437, 850, 852, 855, 858, 860, 862, 863, 865, 866, 874, 932, 936, 949, 950, 1250, 1251, 1253, 1254, 1255, 1256,
	1257, 1258, macRoman, 10001, 10002, 10003, 10007, 10008, 20866, 28592, 54936, utf8,
}

func (p codePage) encoding() encoding.Encoding {
	switch {
	case p == excelMacRoman:
		p = macRoman
	case !slices.Contains(believedPages, p):
		p = western
	}
	return charset.CodePage(int(p))
}

// decode reads text of one or two bytes to a character.
func (p codePage) decode(text block) string {
	decoded, _ := p.encoding().NewDecoder().Bytes(text) // decoders replace what they cannot read
	return string(decoded)
}

// fontPage returns the code page of a font's character set, or 0.
func fontPage(characterSet int) codePage { return codePage(charset.FontPage(characterSet)) }
