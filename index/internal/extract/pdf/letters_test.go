package pdf_test

import (
	"fmt"
	"strings"
	"testing"
	"unicode"
)

// inFont is a page of text operators. The font is the first of its objects.
func inFont(font []string, operators string) []byte {
	return file{objects: font, pages: []page{{content: "BT /T 10 Tf 50 700 Td " + operators + " ET"}}}.bytes()
}

var helvetica = []string{"<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>"}

// bitmapFont names no letter. Its glyphs are half an em wide, and all but the short ones are tall.
func bitmapFont(short string) []string {
	var names, shapes strings.Builder
	for code := range 256 {
		shape := 11
		if strings.ContainsRune("acemnorsuvwxz"+short, rune(code)) {
			shape = 12
		}
		fmt.Fprintf(&names, "/g%d", code)
		fmt.Fprintf(&shapes, "/g%d %d 0 R", code, shape)
	}
	return []string{
		"<</Type/Font/Subtype/Type3/FontMatrix[.001 0 0 .001 0 0]/FontBBox[0 0 500 700]/FirstChar 0/LastChar 255" +
			"/Widths[" + strings.Repeat("500 ", 256) + "]/Encoding<</Differences[0" + names.String() + "]>>/CharProcs<<" + shapes.String() + ">>>>",
		stream("", "500 0 20 0 480 700 d1 20 0 460 700 re f"),
		stream("", "500 0 20 0 480 430 d1 20 0 460 430 re f"),
	}
}

// typeset parts words by gaps, as TeX does. A < steps back over an accent, and @ is the code of a space.
func typeset(text string) string {
	return "[(" + strings.NewReplacer(" ", ")-333(", "<", ")500(", "@", " ").Replace(text) + ")] TJ "
}

func TestBitmapFontsInT1(t *testing.T) {
	text := `Stra\377e f\374r \034nal o\036ce c\367ur \212\363d\271 Dvo\260\341k Kad\031k\366y \020quoted\021`
	read(t, inFont(bitmapFont("\x19"), typeset(text))).Has("Straße für final office cœur Łódź Dvořák Kadıköy quoted").Reports("")
	read(t, inFont(bitmapFont(""), typeset(`the \034rst e\033ect`))).Has("the first effect")
}

func TestBitmapFontsInOT1(t *testing.T) {
	text := `Stra\031e f\177<ur \014nal o\016ce c\033ur K\034benhavn \023<et\023<e na\177<\020ve ma~<nana by@<lo`
	read(t, inFont(bitmapFont("\x1b\x1c"), typeset(text))).Has("Straße für final office cœur København été naïve mañana było").Reports("")
	read(t, inFont(bitmapFont(""), typeset(`Fu\031ball`))).Has("Fußball")
}

func TestOtherBitmapFontsAreNotTeXs(t *testing.T) {
	read(t, inFont(bitmapFont(""), `(we don\222t go to L'Ha\377) Tj`)).Has("we don t go to L Haÿ")
}

func TestSymbolsAreNotTheLettersOfT1(t *testing.T) {
	read(t, inFont(bitmapFont(""), typeset(`f\374r Word`)+`(\256) Tj`)).Has("für Word")
}

func TestAccentsGoToTheLetterUnderThem(t *testing.T) {
	read(t, inFont(helvetica, `[(M\250)444(uller Fran\270)416(cais d\264un)] TJ`)).Has("Müller Français d un")
	// TeX raises the accent of a capital, and draws it by itself.
	read(t, inFont(helvetica, `2 2 Td (\250) Tj -2 -2 Td (Ubung macht) Tj`)).Has("Übung macht")
}

// spaced leaves a gap, in thousandths of an em, after each character.
func spaced(text string, gap int) string {
	var operator strings.Builder
	for _, c := range text {
		fmt.Fprintf(&operator, "(%c)%d", c, -gap)
	}
	return "[" + operator.String() + "] TJ "
}

func TestSpacedLettersAreWords(t *testing.T) {
	for _, gap := range []int{100, 170, 300, 700} {
		read(t, inFont(helvetica, spaced("SKILLS OF A TEAM, 2024", gap))).Has("SKILLS OF A TEAM 2024")
		read(t, inFont(helvetica, "(it is ) Tj "+spaced("important", gap)+"( to us) Tj")).Has("it is important to us")
	}
	read(t, inFont(helvetica, spaced("ANNUAL", 250)+"[-400] TJ "+spaced("REPORT", 250))).Has("ANNUAL REPORT")
	read(t, inFont(helvetica, "(T Y P E D   H E A D I N G) Tj")).Has("TYPED HEADING")
}

func TestSingleLettersStayApart(t *testing.T) {
	for letters, gap := range map[string]int{"abcdefgh": 330, "MTWTFSS": 400, "AEIOU": 330, "YNYYN": 400, "ABACDA": 400, "2024": 330, "NAME": 1500} {
		read(t, inFont(helvetica, spaced(letters, gap))).Has(strings.Join(strings.Split(letters, ""), " "))
	}
	read(t, inFont(helvetica, "(the keys q w e r t y are in a row) Tj")).Has("keys q w e r t y are in a row")
	read(t, inFont(helvetica, typeset("if x y or a is o k to u"))).Has("if x y or a is o k to u")
}

// drawn is a line of glyphs from left to right. One between braces stands for several characters,
// and a mark is raised over the glyph before it.
func drawn(glyphs string) []byte {
	var names, operators strings.Builder
	rest := []rune(glyphs)
	code := 0
	for ; len(rest) > 0; code++ {
		text := rest[:1]
		if rest[0] == '{' {
			inner, _, _ := strings.Cut(string(rest[1:]), "}")
			text, rest = []rune(inner), rest[len([]rune(inner))+1:]
		}
		rest = rest[1:]
		fmt.Fprintf(&names, "<%02x><", code+'A')
		for _, c := range text {
			fmt.Fprintf(&names, "%04x", c)
		}
		names.WriteString(">\n")
		if unicode.IsMark(text[0]) {
			fmt.Fprintf(&operators, "] TJ 6 Ts [500<%02x>] TJ 0 Ts [", code+'A')
		} else {
			fmt.Fprintf(&operators, "<%02x>", code+'A')
		}
	}
	font := bitmapFont("")
	font[0] = strings.Replace(font[0], "/Subtype", "/ToUnicode 13 0 R/Subtype", 1)
	font = append(font, stream("", fmt.Sprintf("begincmap %d beginbfchar\n%sendbfchar endcmap", code, &names)))
	return inFont(font, "["+operators.String()+"] TJ")
}

// The glyphs are listed one by one, as an editor would show them reordered in a string.
func TestRightToLeftIsInReadingOrder(t *testing.T) {
	for want, glyphs := range map[string][]string{
		"سلام لمن":                 {"ن", "{لم}", " ", "م", "{لا}", "س"},
		"علا":                      {"\ufefc", "ع"},
		"كتَب":                     {"ب", "ت", "\u064e", "ك"},
		"عام 2024/03 تم":           {"م", "ت", " 2024/03 ", "م", "ا", "ع"},
		"عن Dell XPS 13 هنا":       {"ا", "ن", "ه", " Dell XPS 13 ", "ن", "ع"},
		"של Red Hat גם":            {"ם", "ג", " Red Hat ", "ל", "ש"},
		"ב-15 במאי 2023":           {"2023 ", "י", "א", "מ", "ב", " 15-", "ב"},
		"they say מה זה every day": {"they say ", "ה", "ז", " ", "ה", "מ", " every day"},
	} {
		read(t, drawn(strings.Join(glyphs, ""))).Has(want).Reports("")
	}
}
