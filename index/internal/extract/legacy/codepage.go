package legacy

import (
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
	"golang.org/x/text/encoding/unicode"
)

// codePage is the number by which Windows knows an encoding.
type codePage int

const (
	utf16LE  codePage = 1200
	western  codePage = 1252
	macRoman codePage = 10000
	utf8     codePage = 65001
)

var encodings = map[codePage]encoding.Encoding{
	437: charmap.CodePage437, 850: charmap.CodePage850, 852: charmap.CodePage852, 855: charmap.CodePage855,
	858: charmap.CodePage858, 860: charmap.CodePage860, 862: charmap.CodePage862, 863: charmap.CodePage863,
	865: charmap.CodePage865, 866: charmap.CodePage866, 874: charmap.Windows874,
	932: japanese.ShiftJIS, 936: simplifiedchinese.GBK, 949: korean.EUCKR, 950: traditionalchinese.Big5,
	1250: charmap.Windows1250, 1251: charmap.Windows1251, 1253: charmap.Windows1253, 1254: charmap.Windows1254,
	1255: charmap.Windows1255, 1256: charmap.Windows1256, 1257: charmap.Windows1257, 1258: charmap.Windows1258,
	macRoman: charmap.Macintosh, 10001: japanese.ShiftJIS, 10002: traditionalchinese.Big5, 10003: korean.EUCKR,
	10007: charmap.MacintoshCyrillic, 10008: simplifiedchinese.GBK, 20866: charmap.KOI8R, 28592: charmap.ISO8859_2,
	32768: charmap.Macintosh, // Excel's own number for it
	54936: simplifiedchinese.GB18030, utf8: unicode.UTF8,
}

// decode reads text of one or two bytes to a character. A page that is not listed
// counts as Windows-1252.
func (p codePage) decode(text block) string {
	known := encodings[p]
	if known == nil {
		known = charmap.Windows1252
	}
	decoded, _ := known.NewDecoder().Bytes(text) // decoders replace what they cannot read
	return string(decoded)
}

// charsetPages are the code pages of the character sets that a font may have, but for
// ANSI, which programs also write when they do not know.
var charsetPages = map[int]codePage{
	77: macRoman, 128: 932, 129: 949, 134: 936, 136: 950, 161: 1253, 162: 1254, 163: 1258,
	177: 1255, 178: 1256, 186: 1257, 204: 1251, 222: 874, 238: 1250,
}
