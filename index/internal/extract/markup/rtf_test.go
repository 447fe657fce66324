package markup_test

import (
	"encoding/binary"
	"fmt"
	"strings"
	"testing"

	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/extract/markup"
)

func sized(data string) string {
	return string(binary.LittleEndian.AppendUint32(nil, uint32(len(data)))) + data
}

func packaged(name, content string) string {
	native := "\x02\x00" + name + "\x00origin\x00\x00\x00\x03\x00" + sized("temporary\x00") + sized(content)
	return "\x01\x05\x00\x00\x02\x00\x00\x00" + sized("Package\x00") + sized("") + sized("") + sized(native)
}

var rtfSamples = []sample{
	{"runs and cells", `{\rtf1 un{\b bro}\i k` + "\r\n" + `en op\-tion\par a\cell b\cell\row c\tab d\emdash e\~f \{g\}}`, "unbroken option a b c d e f g", "", ""},
	{"tables", `{\rtf1{\fonttbl{\f0 Arial;}}{\stylesheet{\s0 Normal;}}{\*\generator Writer}{\*\new {\title inner}}{\pict 89abcdef}text}`,
		"text", "Arial|Normal|Writer|inner|89abcdef", ""},
	{"code pages", `{\rtf1\ansicpg1251\deff3{\fonttbl{\f1\fcharset238 A;}{\f2\fcharset128 B;}{\f3 C;}{\f4\cpg1253 D;}}` +
		`\'ec\'e8\'f0 {\f1 \'b3\'f3d\'9f} \f2 \'83e\'83{\b X}\'83\'67 \f4 \'e1 \plain \'e4\'e0}`, "мир łódź テスト α да", "", ""},
	{"title in the document's page", `{\rtf1\ansicpg932\deff0{\fonttbl{\f0\fcharset0 A;}}{\info{\title \'83\'65}{\author Port office}}}`, "テ|Port office", "", ""},
	{"unknown page", `{\rtf1\ansicpg1361 \'88\'61 rest}`, "rest", "", document.Undecodable},
	{"bullets", `{\rtf1{\fonttbl{\f1\fcharset128 A;}{\f2\fcharset2 B;}}{\listtext\f1 \'96\tab}item{\f2 J}}`, "item", "J", ""},
	{"Unicode", `{\rtf1 Gr\u252?\u223\'dfe {\uc2\u28450\'8a\'bf}\u23383? \uc0\u-10240\u-8398 x {\upr{\title old}{\*\ud{\title n\u233 w}}}}`, "Grüße 漢字 𐌲x|néw", "old", ""},
	{"binary", `{\rtf1 a{\pict\bin5 }}\{x}b}`, "a b", "x", ""},
	{"asides", `{\rtf1{\header top}wo{\footnote below}{\*\annotation remark}rd on{\shp{\*\shpinst{\sp{\sn fillColor}{\sv 255}}` +
		`{\sp{\sn gtextUNICODE}{\sv art}}{\shptxt boxed}}}\par}`, "word on|top|below|remark|art|boxed", "fillColor|255", ""},
	{"fields and changes", `{\rtf1{\field{\*\fldinst HYPERLINK "x"}{\fldrslt shown}} {\deleted gone}{\revised new}}`, "shown new", "HYPERLINK|gone", ""},
	{"star in a text", `{\rtf1{\b\*\cs7 styled}}`, "styled", "", ""},
	{"wrapped HTML", `{\rtf1\fromhtml1{\*\htmltag <style>p\{margin\}</style><td>}a<b{\*\htmltag <td>}caf{\*\htmltag &eacute;}\htmlrtf twice\htmlrtf0 {\*\htmltag <img alt="gull">}}`,
		"a b café gull", "margin|td|twice", ""},
	{"package", fmt.Sprintf(`{\rtf1{\object{\*\objclass Package}{\*\objdata %x}}}`, packaged("note.txt", "packed words")), "note txt packed words", "origin|Package", ""},
	{"padding", "{\\rtf1 text}\r\n\x00junk}", "text", "junk", ""},
	{"brace too many", `{\rtf1 before}\par after}`, "before after", "", ""},
	{"cut short", `{\rtf1 kept{\footnote note \'e`, "kept|note", "", document.Damaged},
	{"binary beyond the end", `{\rtf1 kept\bin99999999999 x}`, "kept", "", document.Damaged},
	{"deep", `{\rtf1 ` + strings.Repeat("{", 100_000) + "core", "core", "", document.Damaged},
}

func TestRTF(t *testing.T) { check(t, "letter.rtf", rtfSamples) }

func FuzzRTF(f *testing.F) { fuzz(f, markup.RTF, rtfSamples) }
