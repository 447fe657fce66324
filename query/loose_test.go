package query

import (
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/unicode/norm"
)

// holdsIn decides a query of words for a text, and returns the places that it marks.
func holdsIn(node Node, text string) (holds bool, marked []string) {
	switch n := node.(type) {
	case *Content:
		var f Finder
		f.Start(n)
		for _, place := range n.Places([]byte(text)) {
			marked = append(marked, text[place.Start:place.End])
		}
		return f.Feed([]byte(text), true) > 0, marked
	case Or:
		for _, member := range n {
			one, more := holdsIn(member, text)
			holds, marked = holds || one, append(marked, more...)
		}
		return holds, marked
	case And:
		holds = true
		for _, member := range n {
			one, more := holdsIn(member, text)
			holds, marked = holds && one, append(marked, more...)
		}
		return holds, marked
	case Not:
		holds, _ = holdsIn(n.Operand, text)
		return !holds, nil
	}
	return false, nil
}

func TestWhatALooseTermMatches(t *testing.T) {
	for _, c := range []struct{ languages, query, matches, lacks string }{
		{"en", "penalty", "penalties|Penalty", "penal|penaltyx"},
		{"en", "tries", "try|trying|tried", "trial"},
		{"en", "use", "using|used|uses", "user|us"},
		{"en", "possible", "possibility|possibly", "posse"},
		{"en", "{annual reports}", "annually reported|Annual, report|annualReport", "annual tax report|reports annual"},
		{"en", "frist", "Frist", "Kündigungsfristen"},
		{"en", "schroeder", "Schröder|Schroeder", "Schrader"},
		{"en", "Schröder", "Schroeder|Schroder", "Schrader"},
		{"en", "blue", "blues", "blu"},
		{"de", "vertrag", "Verträge|Vertraege|Vertrages|Mietverträgen|Vertragsende", "vertrauen"},
		{"en,de", "frist", "Kündigungsfristen|Fristablauf|Kündigungsfristende", "befristet|frisch"},
		{"de", "amt", "Finanzamt|Ämter|Amtsgericht", "samt|Gesamtbild"},
		{"de", "ei", "Ei", "Osterei"},
		{"fr", "signé", "signée|signer|signées|signèrent", "signal"},
		{"fr", "journal", "journaux", "jour"},
		{"es", "información", "informaciones|informar", "informe2"},
		{"pt", "informação", "informações", "infame"},
		{"it", "contratto", "contratti", "contro"},
		{"nl", "maan", "manen", "mand"},
		{"sv", "avtal", "avtalen|hyresavtalen", "antal"},
		{"ru", "красный", "красная|красного", "краска"},
		{"tr", "kitap", "kitapları|kitabı", "kitle"},
		{"ar", "كتاب", "الكتاب|بالكتاب", "كلب"},
		{"en", "12480.50", "12.480,50|12 480,50|12'480.50|1248050", "12.480,51|112.480,50"},
		{"en", "DE89370400440532013000", "DE89 3704 0044 0532 0130 00", "DE89 3704 0044 0532 0130 01"},
		{"en", "NL91 ABNA 0417 1643 00", "NL91ABNA0417164300", "NL91ABNA0417164301"},
		{"en", "+49 (30) 123 4567", "49-30-1234567|49301234567", "49 30 1234568"},
		{"en", "{total amounts 12480.50}", "total amount 12.480,50", "total amount 12.480,51"},
		{"en", "{penalty 20250301}", "penalties 2025-03-01", "penalty 2025"},
		{"en", "2025", "2025|2.025", "2 0 2 5"},
		{"en", "budg*", "budgets", "bud"},
	} {
		q, err := Parse(c.query+" match=loose", time.Now())
		if err != nil {
			t.Fatal(err)
		}
		q.Loosen(strings.Split(c.languages, ","))
		for text := range strings.SplitSeq(c.matches, "|") {
			if holds, marked := holdsIn(q.Root, "so "+text+" it is"); !holds || !slices.Contains(marked, text) {
				t.Errorf("in %s, %s holds for %q: %v, and marks %q", c.languages, c.query, text, holds, marked)
			}
		}
		for text := range strings.SplitSeq(c.lacks, "|") {
			if holds, _ := holdsIn(q.Root, text); holds {
				t.Errorf("in %s, %s matches %q", c.languages, c.query, text)
			}
		}
	}
}

func TestUnderNotAWordStaysExact(t *testing.T) {
	q, _ := Parse("fines -penalty", time.Now())
	q.Loosen(nil)
	kept, _ := holdsIn(q.Root, "a fine, and penalties")
	dropped, _ := holdsIn(q.Root, "a fine, and a penalty")
	if !kept || dropped {
		t.Errorf("it holds for the other form: %v, and for the word: %v", kept, dropped)
	}
}

func TestMatchAndGrepTakeOnlyTheEqualsSign(t *testing.T) {
	wantTrees(t, map[string]string{"match:loose": "match·loose", "grep:x": "grep·x"})
	for text, want := range map[string]string{
		"match=fuzzy": "exact or loose", "a OR match=loose": "whole query", "a grep={b(c}": `character 3, "grep={b(c}": missing closing )`,
		"grep={a[z-a]}": `at "z-a"`, "grep={(ab{500}){2}.{999}}": "2000 steps",
	} {
		if _, err := Parse(text, time.Now()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", text, err, want)
		}
	}
}

// mayHave decides from a text's terms alone, as the text index does, whether a pattern has to be tried on it.
func mayHave(pattern *Content, text string) bool {
	var terms []string
	new(Tokenizer).Feed([]byte(text), true, func(term []byte, _ Role) { terms = append(terms, string(term)) })
	lacks := func(wanted Term) bool {
		return !slices.ContainsFunc(terms, func(term string) bool {
			if wanted.Like != nil {
				return slices.ContainsFunc(wanted.Like.Insides, func(inside string) bool { return strings.Contains(term, inside) })
			}
			return term == wanted.Text || wanted.Prefix && strings.HasPrefix(term, wanted.Text)
		})
	}
	reached := map[int]bool{0: true}
	for _, hop := range pattern.Hops() {
		reached[hop.To] = reached[hop.To] || reached[hop.From] && !slices.ContainsFunc(hop.Terms, lacks)
	}
	return reached[1]
}

func TestTheTermsOfAPatternTurnNoTextAwayThatMatches(t *testing.T) {
	const sample = "βιβλίο ΒΙΒΛΊΟ किताब कुत्ता ការងារ ကောင်း น้ำแข็ง 防火墙が 한국어 Müller straße µm ǅ İstanbul x™y parseHTTP co\u00adop ﬁne مَرْحَبًا бойня"
	letters := []rune(sample)
	for start := range letters {
		for end := start + 1; end <= min(start+9, len(letters)); end++ {
			q, err := Parse("grep={"+string(letters[start:end])+"}", time.Now())
			if err != nil {
				continue // it has nothing but spaces and accents
			}
			for _, text := range []string{sample, norm.NFD.String(sample)} {
				if holds, _ := holdsIn(q.Root, text); !holds || !mayHave(q.Root.(*Content), text) {
					t.Errorf("%+q matches: %v, but asks for %+v", string(letters[start:end]), holds, q.Root.(*Content).Hops())
				}
			}
		}
	}
}
