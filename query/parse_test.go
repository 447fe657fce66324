package query

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"
)

var now = time.Date(2025, 3, 14, 15, 9, 26, 0, time.FixedZone("east", 3600))

// spell writes a tree out. A bare word is just itself.
func spell(node Node) string {
	list := func(nodes []Node, separator string) string {
		var parts []string
		for _, n := range nodes {
			parts = append(parts, spell(n))
		}
		return "(" + strings.Join(parts, separator) + ")"
	}
	switch n := node.(type) {
	case And:
		return list(n, " & ")
	case Or:
		if c, ok := n[0].(*Content); ok {
			if _, ok := n[1].(*Name); ok {
				return strings.TrimPrefix(spell(c), "text:")
			}
		}
		return list(n, " | ")
	case Not:
		return "-" + spell(n.Operand)
	case *Content:
		text := "text:"
		for i, p := range n.pieces {
			if i > 0 && !p.tight {
				text += "·"
			}
			text += string(p.text)
		}
		if n.prefix {
			text += "…"
		}
		return text + strings.Repeat("~", n.edits)
	case *Name:
		if n.regex != nil {
			return "regex:" + n.regex.String()
		}
		if n.glob != "" {
			return "like:" + n.glob
		}
		return "name:" + n.Hint
	case *Field:
		names := map[Property]string{From: "from", To: "to", Subject: "subject", Title: "title", Author: "author"}
		return names[n.Property] + "=" + strings.TrimPrefix(spell(n.words), "text:")
	case Written:
		return "written=" + n.From.Format(time.DateOnly) + ".." + n.Until.Format(time.DateOnly)
	case Below:
		return fmt.Sprintf("in:%d,%v", len(n.Folders), n.FromTop)
	}
	return fmt.Sprint(node)
}

func TestHowAQueryIsRead(t *testing.T) {
	for text, want := range map[string]string{
		"a b":                          "(a & b)",
		"a AND b and c":                "(a & b & and & c)",
		"a b OR c d":                   "(a & (b | c) & d)",
		"a|b | c":                      "(a | b | c)",
		"-a !b NOT c NOT(d)":           "(-a & -b & -c & -d)",
		"-(a b) OR ((c))":              "(-(a & b) | c)",
		"Report (1).pdf":               "(report & (1).pdf)",
		"f(a, b) printf( (x OR g())":   "(f(a, & b) & printf( & (x | g()))",
		`{a (b} "c d" “e f”`:           "(a·b & c·d & e·f)",
		"{1234}.txt":                   "{1234}.txt",
		"Re: std::vector path::Path":   "(re: & std·vector & path·path)",
		"Q1 - Q2 & more":               "(q1 & q2 & more)",
		"--force -> != {-}":            "(--force & -> & != & -)",
		"budg* starts=budg *.pdf a?c":  "(budg… & budg… & like:*.pdf & like:a?c)",
		"a~ b~2 notes.txt~":            "(a~ & b~~ & notes.txt~)",
		"TEXT=a Content:{b c} text:d*": "(text:a & text:b·c & text:d…)",
		"name=Q3 filename:*[1]*":       `(name:q3 & like:*\[1]*)`,
		"regex={a{2} b} regex:x|y":     "(regex:(?i)a{2} b & regex:(?i)x|y)",
		"in=a%2fb dir:/c path:d":       "(in:2,false & in:1,true & in:1,false)",
		"ext:pdf;.DOCX":                "((like:?*.pdf | like:?*.docx) & -folder)",
		"kind:Image,mail mime:a%2F*":   "((image | mail) & (a/))",
		"%22a b%22 100% %41 %252A":     "(a·b & 100% & %41 & %2a)",
		"limit=3":                      "()",
	} {
		q, err := Parse(text, now)
		if err != nil {
			t.Errorf("%q: %v", text, err)
		} else if got := spell(q.Root); got != want {
			t.Errorf("%q is read as %s, want %s", text, got, want)
		}
	}
}

func TestOptionsHoldForTheWholeQuery(t *testing.T) {
	q, err := Parse("(a Sort:-size) limit=20 view=tree date=today", now)
	if err != nil || q.Order != BySize || !q.Reverse || q.Limit != 20 || q.View != ViewTree || !q.Timely {
		t.Errorf("got %+v, %v", q, err)
	}
}

func TestSizes(t *testing.T) {
	const k, m, g, open = 1 << 10, 1 << 20, 1 << 30, math.MaxInt64
	for text, want := range map[string]Size{
		"size=100": {100, 100}, "size=0": {0, 0}, "size=10M": {10 * m, 11*m - 1}, "size=1.5k": {1536, 1638},
		"size=10M..1G": {10 * m, g}, "size=..4KiB": {0, 4 * k}, "size=1g..max": {g, open}, "size=1g..": {g, open},
		"size:>10mb": {10*m + 1, open}, "size>=10M": {10 * m, open}, "size<1k": {0, k - 1}, "size<=1k": {0, k},
		"size>0.1k": {103, open}, "size<0.1k": {0, 102}, "size=010": {10, 10},
	} {
		if q, err := Parse(text, now); err != nil || q.Root != want {
			t.Errorf("%q gives %+v, %v; want %v", text, q, err, want)
		}
	}
}

func TestDates(t *testing.T) {
	day := func(y int, m time.Month, d int) time.Time { return time.Date(y, m, d, 0, 0, 0, 0, now.Location()) }
	soon, weekAgo := now.Add(time.Nanosecond), now.AddDate(0, 0, -7)
	for text, want := range map[string]Date{
		"date=2024":                {day(2024, 1, 1), day(2025, 1, 1)},
		"dm:2024-12":               {day(2024, 12, 1), day(2025, 1, 1)},
		"modified:2024-02-29":      {day(2024, 2, 29), day(2024, 3, 1)},
		"date=2023-06..2024-01-31": {day(2023, 6, 1), day(2024, 2, 1)},
		"date=2024..now":           {day(2024, 1, 1), soon},
		"date=..2023":              {Until: day(2024, 1, 1)},
		"date>2024":                {From: day(2025, 1, 1)},
		"date>=2024":               {From: day(2024, 1, 1)},
		"date<2024":                {Until: day(2024, 1, 1)},
		"date=Today":               {day(2025, 3, 14), day(2025, 3, 15)},
		"date=yesterday":           {day(2025, 3, 13), day(2025, 3, 14)},
		"date=7d":                  {weekAgo, soon},
		"date=6m":                  {now.AddDate(0, -6, 0), soon},
		"date=10y..1y":             {now.AddDate(-10, 0, 0), soon.AddDate(-1, 0, 0)},
		"date=..1w":                {Until: weekAgo.Add(time.Nanosecond)},
	} {
		q, err := Parse(text, now)
		if err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		if got, _ := q.Root.(Date); !got.From.Equal(want.From) || !got.Until.Equal(want.Until) {
			t.Errorf("%q gives %v, want %v", text, got, want)
		}
	}
}

func TestAMonthBeforeADayThatItLacksIsItsLast(t *testing.T) {
	got := before(time.Date(2024, 3, 31, 9, 0, 0, 0, time.UTC), 1, "m")
	if want := time.Date(2024, 2, 29, 9, 0, 0, 0, time.UTC); !got.Equal(want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestARefusalNamesThePlaceAndTheMend(t *testing.T) {
	for _, c := range []struct {
		text   string
		column int
		mend   string
	}{
		{"é%2A colour=red", 6, "the fields are"},
		{"a (b c", 3, "add the )"},
		{"a b)", 3, "closes nothing"},
		{"a {b c", 3, "add the }"},
		{`text="b c`, 1, `add the "`},
		{"{a b}c", 1, "put a space"},
		{"a ()", 3, "no term"},
		{"{}", 1, "remove it"},
		{"a OR", 3, "each side"},
		{"OR a", 1, "each side"},
		{"a || b", 3, "each side"},
		{"AND a", 1, "each side"},
		{"a NOT", 3, "after it"},
		{"a OR -", 1, "write {-}"},
		{"size=1,5G", 1, "a point for decimals"},
		{"size=1.000", 1, "whole bytes"},
		{"size=2G..1G", 1, "swap"},
		{"size=99999999P", 1, "max"},
		{"size=..", 1, "one end"},
		{"date=03-04-2025", 1, "year first"},
		{"date=2025-02-30", 1, "year first"},
		{"date>7d", 1, "older or newer"},
		{"date: 2024", 1, "needs a value"},
		{"ext=pdf, docx", 1, "without spaces"},
		{"type=pdf", 1, "use ext="},
		{"text=(a OR b)", 1, "repeat it"},
		{"text=a*b", 1, "name="},
		{"regex=[a", 1, "RE2"},
		{"regex={(a{40}){25}b{900}c{900}}", 1, "repeat counts"},
		{"a~3", 1, "~2"},
		{"防火~", 1, "substrings"},
		{"sort=big", 1, "rank, date"},
		{"limit=0", 1, "from 1"},
		{"limit=1 limit=2", 9, "keep one"},
		{"a OR (b view=tree)", 1, "whole query"},
		{" - ", 0, "nothing to search"},
		{strings.Repeat("a", maxLength+1), 0, "limit is 1024"},
		{strings.Repeat("(", 33) + "a" + strings.Repeat(")", 33), 33, "32 deep"},
		{strings.Repeat("NOT ", 33) + "a", 129, "32 deep"},
		{strings.Repeat("a ", 65), 129, "64 terms"},
	} {
		_, err := Parse(c.text, now)
		if e, ok := errors.AsType[*Error](err); !ok || e.Column != c.column || !strings.Contains(e.Reason, c.mend) {
			t.Errorf("%.40q gives %v; want character %d and %q", c.text, err, c.column, c.mend)
		}
	}
}

func TestNames(t *testing.T) {
	var match func(Node, string) bool
	match = func(node Node, name string) bool {
		switch n := node.(type) {
		case *Name:
			fit := n.Match([]byte(name), new(Finder))
			if fit != NoFit && !strings.Contains(Fold(name), n.Hint) {
				t.Errorf("%q matches without the hint %q", name, n.Hint)
			}
			return fit != NoFit
		case Not:
			return !match(n.Operand, name)
		case Or:
			return slices.ContainsFunc(n, func(o Node) bool { return match(o, name) })
		case And:
			return !slices.ContainsFunc(n, func(o Node) bool { return !match(o, name) })
		}
		return false
	}
	for _, c := range []struct{ text, finds, misses string }{
		{"udge", "Q3_BUDGET.txt", "bud.get"},
		{"-old", "Goldman.pdf", "myOldFile"},
		{"{annual report}", "AnnualReport.pdf", "annual reports"},
		{"résumé", "Re\u0301sume\u0301.doc", "resum"},
		{"caf\xe9", "caf\xe9.txt", "cafe.txt"},
		{"name=?.tx?", "é.TXT", "ab.txt"},
		{"*[1]*", "a[1].txt", "a1.txt"},
		{"ext=tar.gz", "a.TAR.gz", ".tar.gz"},
		{"regex=^É.$", "e\u0301x", "ex"},
	} {
		q, err := Parse(c.text, now)
		if err != nil || !match(q.Root, c.finds) || match(q.Root, c.misses) {
			t.Errorf("%q must find %q and miss %q (%v)", c.text, c.finds, c.misses, err)
		}
	}
}

// trees generates a query in any of its spellings, with the tree that it means.
func trees(t *rapid.T, depth int) (text, tree string) {
	kind := rapid.IntRange(0, min(3, 3*depth)).Draw(t, "kind")
	if kind == 0 {
		word := rapid.StringMatching(`[a-z]{1,5}`).Draw(t, "word")
		return word, word
	}
	a, aTree := trees(t, depth-1)
	if kind == 1 {
		return rapid.SampledFrom([]string{"-", "!", "NOT "}).Draw(t, "not") + "(" + a + ")", "-" + aTree
	}
	b, bTree := trees(t, depth-1)
	if kind == 2 {
		return "(" + a + rapid.SampledFrom([]string{" ", " AND ", "\u3000 "}).Draw(t, "and") + b + ")", "(" + aTree + " & " + bTree + ")"
	}
	return "( " + a + rapid.SampledFrom([]string{"|", " OR ", "%7C"}).Draw(t, "or") + b + " )", "(" + aTree + " | " + bTree + ")"
}

func TestEverySpellingGivesItsTree(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, want := trees(t, 5)
		q, err := Parse(text, now)
		if err != nil || spell(q.Root) != want {
			t.Fatalf("%q gives %+v, %v; want %s", text, q, err, want)
		}
	})
}

// checkTotal holds for any text: a tree that can be evaluated, or a placed error.
func checkTotal(t failer, text string) {
	q, err := Parse(text, now)
	if e, ok := errors.AsType[*Error](err); ok && e.Reason != "" && e.Column <= utf8.RuneCountInString(text) {
		return
	}
	if err != nil {
		t.Fatalf("%q gives %#v", text, err)
	}
	var walk func(Node)
	walk = func(node Node) {
		switch n := node.(type) {
		case nil:
			t.Fatalf("%q has an empty node", text)
		case And:
			for _, o := range n {
				walk(o)
			}
		case Or:
			walk(And(n))
		case Not:
			walk(n.Operand)
		case *Content:
			checkIndex(t, n, text, 3)
		case *Name:
			n.Match([]byte(text), new(Finder))
		}
	}
	walk(q.Root)
}

func TestAnyTextParsesOrIsRefused(t *testing.T) {
	tokens := append(strings.Fields(`( ) { } " “ ” | - ! ~ ~2 * ? = : > .. % %2F %22 \ , OR AND NOT text= name: regex= in= ext= size date= starts= sort= 7d 1k`), fragments...)
	rapid.Check(t, func(t *rapid.T) {
		for range 200 {
			checkTotal(t, strings.Join(rapid.SliceOfN(rapid.SampledFrom(tokens), 0, 8).Draw(t, "tokens"), ""))
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add(`-(a OR "b c") {d e} f* g~2 C++ 防火墙 text=h name=*.i regex={j{2}}`)
	f.Add("in=a%2Fb ext:c;d type=image size>1.5M date=2024-03..now sort=-size limit=2 view=tree")
	f.Fuzz(func(t *testing.T, text string) { checkTotal(t, text) })
}
