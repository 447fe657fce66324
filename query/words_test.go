package query

import (
	"flag"
	"maps"
	"slices"
	"strings"
	"testing"
	"unicode"

	"golang.org/x/text/unicode/norm"
	"pgregory.net/rapid"
)

// The properties run from a fixed seed; -rapid.seed gives another.
func init() { _, _ = flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true") }

// pieces cuts a text every size bytes, with no regard for characters.
func pieces(text string, size int, visit func(piece []byte, last bool)) {
	for ; len(text) > size; text = text[size:] {
		visit([]byte(text[:size]), false)
	}
	visit([]byte(text), true)
}

func termsOf(text string, size int) (terms []string) {
	var t Tokenizer
	pieces(text, size, func(piece []byte, last bool) {
		t.Feed(piece, last, func(term []byte, _ Role) { terms = append(terms, string(term)) })
	})
	return terms
}

func matchesIn(c *Content, text string, size int) (n int) {
	var f Finder
	f.Start(c)
	pieces(text, size, func(piece []byte, last bool) { n += f.Feed(piece, last) })
	return n
}

const whole = 1 << 30

// TestTheTermsOfAText pins the stored format.
func TestTheTermsOfAText(t *testing.T) {
	for text, want := range map[string]string{
		"Hello, World!":            "hello world",
		"max_retry_count = 3":      "max retry count 3",
		"parseHTTPHeader":          "parsehttpheader parse http header",
		"utf8Decoder base64URL":    "utf8decoder utf8 decoder base64url base64 url",
		"NASA Paris":               "nasa paris",
		"Café Cafe\u0301 CAFÉ":     "cafe cafe cafe",
		"Straße STRASSE":           "strasse strasse",
		"ＡＢＣ１２３ ﬁle":               "abc123 file",
		"ΟΔΟΣ οδός":                "οδοσ οδοσ",
		"KIRMIZI kırmızı İzmir":    "kirmizi kirmizi izmir",
		"ПриветМир":                "приветмир привет мир",
		"हिन्दी भाषा":              "हिन्दी भाषा",
		"防火墙":                      "防 防火 火 火墙 墙",
		"Linux内核，好":                "linux 内 内核 核 好",
		"ｶﾞｽ か\u3099 か":            "ガ ガス ス が か",
		"\u1112\u1161\u11ab글":      "한 한글 글",
		"ACME™ budget¹":            "acmetm acme tm budget1 budget 1",
		"hy\u00adphen ❤️love":      "hyphen love",
		"caf\xe9 au\x00lait":       "caf au lait",
		"l’été пʼять Hawaiʻi d´or": "l ete п ять hawai i d or",
		"Łódź SØREN Đà Ħal Sámiŋ":  "lodz soren da hal samin",
		"Æble Œuvre Þórður ǣ":      "aeble oeuvre thordur ae",
		"XMLÆble minØl":            "xmlaeble xml aeble minol min ol",
		"كِتَابٌ كتـــاب کتاب":     "كتاب كتاب كتاب",
		"أحمد إلى ٱلۡحَمۡدُ":       "احمد الي الحمد",
		"٢٠٢٥ ۲۰۲۵ २०२५ ๒๕๖๘ 𝟡":    "2025 2025 2025 2568 9",
		"שָׁלוֹם בֵּית־סֵ֫פֶר":     "שלום בית ספר",
		"ที่นี่ดี":                 "ที่ ที่นี่ นี่ นี่ดี ดี",
		"ปี2568":                   "ปี 2568",
		"ខ្មែរ":                    "ខ្ ខ្មែ មែ មែរ រ",
		"zero\u200bwidth 防\u200b火": "zero width 防 防火 火",
		strings.Repeat("é9", 40):   strings.Repeat("e9", 32) + "+",
		strings.Repeat("я", 40):    strings.Repeat("я", 32) + "+",
	} {
		if got := strings.Join(termsOf(text, whole), " "); got != want {
			t.Errorf("%q has the terms %q, want %q", text, got, want)
		}
	}
}

func contentOf(t *testing.T, term string) *Content {
	t.Helper()
	q, err := Parse("text="+term, now)
	if err != nil {
		t.Fatal(err)
	}
	c, _ := q.Root.(*Content)
	return c
}

func TestWhatATermFindsInText(t *testing.T) {
	for _, c := range []struct{ term, finds, misses string }{
		{"header", "parseHTTPHeader", "headers"},
		{"httpheader", "HTTPHeader", "parseHTTPHeader"},
		{"{http header}", "parseHTTPHeader", "httpheader"},
		{"retry_count", "max_retry_count", "retry the count"},
		{"{annual report}", "Annual,\r\n\t report", "report annual"},
		{"{annual report}", "annual" + strings.Repeat(" -", 50_000) + "report", "annual reports"},
		{"C++", "in c++17", "abc++ c+ +"},
		{"$HOME", "cd $HOME/x", "$HOMEDIR HOME $ HOME"},
		{"->", "a->b", "a - > b"},
		{"budg*", "myBudget", "abudget"},
		{"retry_co*", "retry count", "retry xco"},
		{"budget~", "bugdet", "bdgt"},
		{"budget~2", "bdgt", "bdg"},
		{"a~", "b", "防"},
		{"防火墙", "请检查防火墙设置", "防火，墙"},
		{"墙", "请检查防火墙设置", "防火"},
		{"{防火 设置}", "防火，设置", "防火墙设置"},
		{"か", "かき", "が"},
		{"하", "하다", "\u1112\u1161\u11ab"},
		{"dogs'", "the dogs’ bowls", "the dogs bowls"},
		{"’tis", "'Tis so", "tis so"},
		{"ʻokina", "an ‘okina", "an okina"},
		{"5′", "5' tall", "5 tall"},
		{"o'zbek", "Oʻzbek tili", "ozbek"},
		{"d’or", "Côte d´Or", "dor"},
		{"ג'ירפה", "ג׳ִירָפָה", "גירפה"},
		{"bjorn", "Bjørn", "Bjærn"},
		{"cœur", "COEUR", "cur"},
		{"a*", "Æble", "ble"},
		{"علي", "عَلی", "علم"},
		{"مكتبه", "مَكْتَبَةٌ", "مكتب"},
		{"كتب", "\ufedb\ufe77\ufe98\ufe76\ufe90", "كتاب"},
		{"خانه", "خانۀ", "خان"},
		{"װאס", "וואָס", "ואס"},
		{"ข้าว", "ฉันกินข้าวเช้า", "ฉันอ่านข่าวสีขาว"},
		{"ตก", "ฝนตกหนัก", "ตกิ"},
		{"น้ำ", "แม่น\u0e4d\u0e49าโขง", "น้า นำ"},
		{"ที่", "ท\u0e48\u0e35นี่", "ทีม"},
		{"ລາວ", "ຂ້ອຍເວົ້າພາສາລາວໄດ້", "ລາ ວ"},
		{"ភាសាខ្មែរ", "រៀន\u200bភាសា\u200bខ្មែរ", "ភាសា ខ្មែរ"},
		{"မြန်မာ", "ကျွန်တော်မြန်မာစကားပြောတယ်", "မြန်မြန်"},
		{"བོད་སྐད", "ང་བོད་སྐད་ཤེས།", "བོད་ཡིག"},
		{"a~", "b", "ก"},
		{strings.Repeat("a", 70), strings.Repeat("A", 70), strings.Repeat("a", 71)},
	} {
		for _, size := range []int{whole, 1000, 1} {
			if size == 1 && len(c.finds) > 1000 {
				continue
			}
			content := contentOf(t, c.term)
			if matchesIn(content, c.finds, size) == 0 || matchesIn(content, c.misses, size) > 0 {
				t.Errorf("%q must find %.40q and miss %q, in pieces of %d", c.term, c.finds, c.misses, size)
			}
		}
	}
}

func TestNamesAreFoldedLikeText(t *testing.T) {
	for term, name := range map[string]string{
		"john's": "John’s notes.txt", "malmo": "Malmö-Køge.pdf", "koge": "Malmö-Køge.pdf", "تقرير": "تَقْرِیـر.doc",
		"2024": "٢٠٢٤.xls", `צה"ל`: "צה״ל.txt", "בית-ספר": "בֵּית־סֵפֶר", "งาน": "รายงานประจำปี.pdf",
	} {
		if nameContaining(term).Match([]byte(name), new(Finder)) == NoFit {
			t.Errorf("%q misses the name %q", term, name)
		}
	}
}

func TestEachVariantHasOnePlainFormInEitherCase(t *testing.T) {
	for _, variant := range slices.Concat(slices.Collect(maps.Keys(plainForms)), []rune(apostrophes)) {
		small, capital := Fold(string(variant)), Fold(string(unicode.ToUpper(variant)))
		if small == string(variant) || small != capital || Fold(small) != small {
			t.Errorf("%U folds to %q, its capital to %q, and that to %q", variant, small, capital, Fold(small))
		}
	}
}

var fragments = []string{
	"a", "b", "ab", "A", "B", "Ab", "1", " ", " ", "_", "+", "\n", "é", "e\u0301", "É", "ß", "я", "Я", "Ａ", "™",
	"防", "火", "か", "が", "か\u3099", "ｶﾞ", "한", "\u1112\u1161", "\u11ab", "क", "ि", "\u00ad", "\xff", "\xe9",
	"’", "ʼ", "'", "Æ", "ø", "ك", "ی", "أ", "\u064e", "\u0640", "٣", "ש", "\u05b8", "น", "\u0e49", "\u0e35", "ำ", "\u200b",
}

func texts(most int) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(fragments), 1, most), func(parts []string) string { return strings.Join(parts, "") })
}

// longTexts has words and gaps that outgrow the windows.
func longTexts() *rapid.Generator[string] {
	return rapid.Custom(func(t *rapid.T) (text string) {
		for range rapid.IntRange(1, 5).Draw(t, "runs") {
			text += strings.Repeat(texts(3).Draw(t, "run"), rapid.SampledFrom([]int{1, 1, 30, 2500, 5000}).Draw(t, "times"))
		}
		return text
	})
}

type failer interface {
	Fatalf(format string, args ...any)
}

func checkCuts(t failer, text string, size int) {
	got, want := termsOf(text, size), termsOf(text, whole)
	if !slices.Equal(got, want) {
		t.Fatalf("in pieces of %d the terms are %.200q, and whole %.200q", size, got, want)
	}
}

// checkIndex holds the text index to the text: it may promise too much only where
// it says so, and never too little.
func checkIndex(t failer, c *Content, text string, size int) {
	found := matchesIn(c, text, whole)
	if cut := matchesIn(c, text, size); cut != found {
		t.Fatalf("%d matches in pieces of %d, and %d whole", cut, size, found)
	}
	terms := termsOf(text, whole)
	lookups, exact := c.Terms()
	indexed := !slices.ContainsFunc(lookups, func(l Term) bool {
		return !slices.ContainsFunc(terms, func(term string) bool {
			return term == l.Text || l.Prefix && strings.HasPrefix(term, l.Text) || l.Edits > 0 && c.Near([]byte(term))
		})
	})
	if found > 0 && !indexed || exact && indexed && found == 0 {
		t.Fatalf("%d matches, but the look-ups %+v (exact: %v) give %v in %.200q", found, lookups, exact, indexed, terms)
	}
}

func TestTermsDoNotDependOnWhereATextIsCut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		checkCuts(t, texts(40).Draw(t, "short"), rapid.IntRange(1, 9).Draw(t, "small"))
		checkCuts(t, longTexts().Draw(t, "long"), rapid.IntRange(500, 9000).Draw(t, "large"))
	})
}

func TestTermsDoNotDependOnNormalization(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := strings.ReplaceAll(texts(40).Draw(t, "text"), "™", "")
		for _, form := range []norm.Form{norm.NFC, norm.NFD, norm.NFKC, norm.NFKD} {
			if got, want := termsOf(form.String(text), whole), termsOf(text, whole); !slices.Equal(got, want) {
				t.Fatalf("form %d has the terms %q, want %q", form, got, want)
			}
		}
	})
}

func TestTheIndexAgreesWithTheText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		short, long := texts(60).Draw(t, "short"), longTexts().Draw(t, "long")
		for round := range 20 {
			c := newContent(texts(3).Draw(t, "term"), rapid.Bool().Draw(t, "literal"))
			if len(c.pieces) == 0 {
				continue
			}
			c.prefix = rapid.Bool().Draw(t, "prefix")
			checkIndex(t, c, short, rapid.IntRange(1, 9).Draw(t, "small"))
			if round < 3 {
				checkIndex(t, c, long, rapid.IntRange(500, 9000).Draw(t, "large"))
			}
		}
	})
}

func FuzzTokenizer(f *testing.F) {
	f.Add("parseHTTPHeader 防火墙 Cafe\u0301 \xff ｶﾞ™", "http header", uint8(3), false)
	f.Add("cd $HOME && c++", "$home", uint8(1), true)
	f.Fuzz(func(t *testing.T, text, term string, size uint8, literal bool) {
		checkCuts(t, text, 1+int(size))
		if c := newContent(term, literal); len(c.pieces) > 0 && len(term) <= maxLength {
			checkIndex(t, c, text, 1+int(size))
		}
	})
}

func TestRunsOfASCIIGiveTheSameTermsAsSingleBytes(t *testing.T) {
	ascii := rapid.SliceOfN(rapid.SampledFrom(append(fragments[:11:11], strings.Repeat("Z", 30))), 40, 300)
	rapid.Check(t, func(t *rapid.T) { checkCuts(t, strings.Join(ascii.Draw(t, "text"), ""), 1) })
}
