package markup_test

import (
	"fmt"
	"strings"
	"testing"

	"dowsefs/index/internal/extract/document"
	"dowsefs/index/internal/extract/extracttest"
	"dowsefs/index/internal/extract/markup"
)

const picture = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9\nawAAAABJRU5ErkJggg=="

func laughs() string {
	bomb := `<!DOCTYPE a [<!ENTITY e0 "ha">`
	for i := range 12 {
		bomb += fmt.Sprintf(`<!ENTITY e%d "%s">`, i+1, strings.Repeat(fmt.Sprintf("&e%d;", i), 10))
	}
	return bomb + "]><a>first &e12;</a>"
}

var xmlSamples = []sample{
	{"data", `<?xml version="1.0"?><row id="key"><a>left</a><b>right</b><!-- remark --><名>値</名><style>Baroque</style><c><![CDATA[x<y]]></c></row>`,
		"left right 値 Baroque x y", "row|key|remark|version|名", ""},
	{"mixed content", `<book><para>un<emphasis>bro</emphasis>ken <x>W</x>ord<footnote><para>note</para></footnote>one<lb/>two</para><p><b>jo</b><i>ined</i></p></book>`,
		"unbroken Word note one two joined", "", ""},
	{"Word", `<d:wordDocument xmlns:d="http://schemas.microsoft.com/office/word/2003/wordml">
		<DocumentProperties xmlns="urn:schemas-microsoft-com:office:office"><Title>Tides</Title><Version>16</Version></DocumentProperties>
		<d:p><d:r><d:t>spl</d:t></d:r>
		<d:r><d:rPr><d:b/></d:rPr><d:t>it</d:t><d:t> </d:t><d:t>run</d:t><d:tab/><d:t>tab</d:t><d:instrText>PAGEREF</d:instrText><d:delText>gone</d:delText></d:r></d:p>
		<d:p><d:r><d:t>next</d:t></d:r></d:p></d:wordDocument>`, "Tides split run tab next", "16|PAGEREF|gone", ""},
	{"SVG", `<svg><style>.a{fill:red}</style><script>run()</script><text>Wo<tspan>r</tspan><tspan>d</tspan><tspan x="0" dy="9">below</tspan></text></svg>`,
		"Word below", "fill|run", ""},
	{"feed", `<rss><item><title>a &lt;b</title><description>&lt;p class="x"&gt;caf&amp;eacute;&lt;/p&gt;</description>
		<content:encoded><![CDATA[<div>full <b>t</b>ext</div>]]></content:encoded></item></rss>`, "a b café full text", "class|div", ""},
	{"base64", "<a><data>" + picture + "</data><sum>" + strings.Repeat("ab12", 32) + "</sum></a>", strings.Repeat("ab12", 32), "awAAAABJRU5ErkJggg", ""},
	{"entities", `<!DOCTYPE a [<!-- it's --><!ENTITY firm "Gull &amp; <b>T</b>ern"><!ENTITY far SYSTEM "other.xml">]><a>&firm; caf&eacute; &#x41;&#66; &far; &notes;</a>`,
		"Gull Tern café AB notes", "firm|other|far", ""},
	{"entity in itself", `<!DOCTYPE a [<!ENTITY e "x &e;">]><a>&e; after</a>`, "after", "", document.Damaged},
	{"bomb", laughs(), "first", "", document.TooPacked},
	{"charset", "<?xml version='1.0' encoding='windows-1251'?><a>\xec\xe8\xf0</a>", "мир", "", ""},
	{"UTF-16 without a mark", "<\x00a\x00>\x00\xe9\x00<\x00/\x00a\x00>\x00", "é", "a", ""},
	{"not UTF-8", "<a>caf\xe9 noir</a>", "noir", "", document.Undecodable},
	{"sloppy", `<a b=c d="<e>">R&D 1 < 2<br>more</A><a>second root</a>`, "R D 1 2 more second root", "e", ""},
	{"plain text", "just <some> words", "just some words", "", ""},
	{"cut short", "<a><b>kept</b><c>last wor", "kept last wor", "", document.Damaged},
	{"cut before the root", `<?xml version="1.0"?><!-- licence -->`, "", "licence", document.Damaged},
	{"wrong end tag", "<a><b>before</c>after</a>", "before after", "", document.Damaged},
	{"lost quote", `<a><b c="d>inside</b><e f="g">after</e></a>`, "inside after", "g", document.Damaged},
	{"deep", strings.Repeat("<a>", 10000) + "core" + strings.Repeat("</a>", 10000), "core", "", ""},
}

func TestXML(t *testing.T) { check(t, "data.xml", xmlSamples) }

func TestTagsAndCharactersSurviveTheEndOfABuffer(t *testing.T) {
	for _, content := range []string{strings.Repeat("<tag>é</tag> ", 5000), strings.Repeat("éé&#233; ", 110_000)} {
		r := extracttest.Read(t, "data.xml", []byte("<a>"+content+"</a>")).Reports("")
		if rest := strings.Trim(r.Text, "é \n"); rest != "" {
			t.Errorf("the text has %.40q", rest)
		}
	}
}

func TestDocumentsFromLibreOffice(t *testing.T) {
	for _, name := range []string{"letter.fodt", "letter.xml", "letter.rtf", "letter.html"} {
		extracttest.ReadFixture(t, name).Reports("").
			Has("Tide tables", "unbroken Grüße мир 漢字", "left right", "a footnote", "running head").Lacks("Liberation", "Standard")
	}
}

func FuzzXML(f *testing.F) { fuzz(f, markup.XML, xmlSamples) }
