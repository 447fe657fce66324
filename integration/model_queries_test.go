package integration

import (
	"fmt"
	"io/fs"
	"math"
	"math/rand/v2"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/width"
)

// The vocabulary is small, and full of near misses, so that most queries have
// both hits and entries that a careless search would take for hits.
var (
	modelWords = strings.Fields(`budget budgets Budgie bugdet gadget annual report Reports old Goldman q3 2025
		max retry count std vector home include c parse http header parseHTTPHeader maxRetryCount utf8Decoder
		XMLReport annualBudget café cafe Résumé naïve Việt ＢＵＤＧＥＴ ｑ３ ﬁnal final Straße STRASSE
		отчёт Отчет годовойОтчёт йод λόγος ΛΟΓΟΣ 東京 京都 東京都 報告書 都 q3報告 がっこう かっこう データ ﾃﾞｰﾀ テータ 한국어 국어 하구
		Łódź lodz Tromsø Œuvre oeuvre كِتَاب کتاب سـلام سلام סֵפֶר ספר ข้าว ข่าว กินข้าว`)
	modelLiterals   = strings.Fields(`C++ c# $HOME $homeDir #include 100% budget! report, +café __count max_retry_ 東京。`)
	modelCompounds  = strings.Fields(`retry_count max_retry_count std::vector annual-report q3.2025 東京-都 l’été l'ete пʼять`)
	modelGaps       = []string{" ", " ", " ", " ", "\n", ", ", "_", "-", ". ", "\t", "。", ""}
	modelExtensions = []string{".txt", ".txt", ".TXT", ".md", ".log", ".old.txt", ""}
	modelRegexes    = []string{`^bud`, `\.txt$`, `p.+t`, `^[g-m].*\.md$`, `^(old|gold|max)`, `\d{2,4}`, `^[^.]+$`, `ОТЧ`, `東京?都`, `\s`}
)

// dice makes every random choice of one seed.
type dice struct{ *rand.Rand }

func oneOf[T string | int | time.Time | *diskEntry](d dice, choices ...T) T {
	return choices[d.IntN(len(choices))]
}

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

// disguise changes only what a search disregards, and camelCase.
func (d dice) disguise(text string) string {
	switch d.IntN(12) {
	case 0:
		return strings.ToUpper(text)
	case 1:
		return strings.ToLower(text)
	case 2, 3:
		return norm.NFD.String(text)
	case 4:
		if !strings.ContainsFunc(text, func(r rune) bool { return !isWordRune(r) }) {
			return width.Widen.String(text)
		}
	}
	return text
}

func (d dice) text(words int) string {
	var text strings.Builder
	for range words {
		vocabulary := [][]string{modelLiterals, modelCompounds, modelWords}[min(d.IntN(12), 2)]
		text.WriteString(d.disguise(oneOf(d, vocabulary...)) + oneOf(d, modelGaps...))
	}
	return text.String()
}

func (d dice) content() string { return d.text(oneOf(d, 0, 1, 3, 8, 8, 15, 15, 30, 130)) }

func (d dice) name() string {
	name := d.disguise(oneOf(d, modelWords...))
	switch d.IntN(8) {
	case 0, 1, 2:
		name += oneOf(d, " ", "_", "-", "") + d.disguise(oneOf(d, modelWords...))
	case 3:
		name += " " + oneOf(d, modelLiterals...)
	}
	return name
}

// moment returns a time at the edge of a year, month or day, or a recent one.
func (d dice) moment() time.Time {
	if d.oneIn(3) {
		return time.Now().AddDate(0, 0, -oneOf(d, 1, 3, 10))
	}
	midnight := time.Date(oneOf(d, 2024, 2025), time.Month(oneOf(d, 1, 3)), oneOf(d, 1, 15), 0, 0, 0, 0, time.Local)
	return oneOf(d, midnight, midnight.Add(-time.Nanosecond), midnight.Add(12*time.Hour))
}

// binding says how tightly a spelling holds together.
type binding int

const (
	bindsAsTerm binding = iota
	bindsAsNot
	bindsAsOr
	bindsAsAnd
)

// clause is a node of a query's tree. Its meaning is made beside its spelling,
// never from it, so the oracle has no parser.
type clause struct {
	spelling string
	binds    binding
	matches  func(*diskEntry) bool
}

func termClause(spelling string, matches func(*diskEntry) bool) clause {
	return clause{spelling, bindsAsTerm, matches}
}

func (c clause) within(loosest binding) string {
	if c.binds > loosest {
		return "(" + c.spelling + ")"
	}
	return c.spelling
}

type modelQuery struct {
	clause
	order string
	limit int
}

// queryMaker draws on the entries, because blind phrases and sizes seldom hit.
type queryMaker struct {
	dice
	entries []*diskEntry
}

func (g queryMaker) query() modelQuery {
	const room = 180 // of a name's 255 bytes; escapes and the view need the rest
	q := modelQuery{clause: g.clause(oneOf(g.dice, 0, 0, 1, 1, 2, 3), false)}
	if g.oneIn(4) {
		q.order = oneOf(g.dice, "", "-") + oneOf(g.dice, "date", "size", "name")
		q.spelling += " " + g.field("sort") + q.order
	}
	if q.order != "" && !g.oneIn(4) || g.oneIn(20) {
		q.limit = 1 + g.IntN(6)
		q.spelling = fmt.Sprint(g.field("limit"), q.limit, " ", q.spelling)
	}
	if len(q.spelling) > room {
		return g.query()
	}
	return q
}

func (g queryMaker) clause(depth int, negated bool) clause {
	if depth == 0 {
		return g.term(negated)
	}
	kind := g.IntN(5)
	if kind == 0 {
		c := g.clause(depth-1, true)
		return clause{oneOf(g.dice, "-", "!", "NOT ") + c.within(bindsAsTerm), bindsAsNot, func(e *diskEntry) bool { return !c.matches(e) }}
	}
	a, b := g.clause(depth-1, negated), g.clause(g.IntN(depth), negated)
	if kind <= 2 {
		spelling := a.within(bindsAsOr) + oneOf(g.dice, " OR ", " OR ", "|", " | ") + b.within(bindsAsOr)
		return clause{spelling, bindsAsOr, func(e *diskEntry) bool { return a.matches(e) || b.matches(e) }}
	}
	spelling := a.spelling + oneOf(g.dice, " ", " ", " AND ", " & ", " - ") + b.within(binding(oneOf(g.dice, int(bindsAsNot), int(bindsAsAnd))))
	return clause{spelling, bindsAsAnd, func(e *diskEntry) bool { return a.matches(e) && b.matches(e) }}
}

func (g queryMaker) term(negated bool) clause {
	bare := func() clause { return g.bare(negated) }
	kinds := []func() clause{
		bare, bare, bare, bare, bare, g.phrase, g.phrase, g.prefix, g.fuzzy, g.pattern,
		g.nameField, g.regex, g.ancestor, g.extension, g.kind, g.size, g.date,
	}
	return kinds[g.IntN(len(kinds))]()
}

func (g queryMaker) field(spellings ...string) string {
	name := oneOf(g.dice, spellings...)
	return oneOf(g.dice, name, name, name, strings.ToUpper(name)) + oneOf(g.dice, "=", "=", ":")
}

func (g queryMaker) entry() *diskEntry { return oneOf(g.dice, g.entries...) }

// words returns up to count words or parts that follow each other in some entry,
// now and then with two of them swapped.
func (g queryMaker) words(count int) []string {
	e := g.entry()
	p := e.content
	if len(p.spans) == 0 || g.oneIn(4) {
		p = e.name
	}
	var words []string
	for next := p.spans; len(next) > 0 && len(words) < count; {
		span := next[g.IntN(len(next))]
		words = append(words, p.at(span))
		next = slices.DeleteFunc(slices.Clone(p.spans), func(after wordSpan) bool { return !p.follows(span, after) })
	}
	if len(words) > 1 && g.oneIn(6) {
		words[0], words[1] = words[1], words[0]
	}
	return words
}

// spacedWord returns a folded word of a script that has spaces.
func (g queryMaker) spacedWord() []rune {
	for {
		if word := folded(oneOf(g.dice, modelWords...)); !strings.ContainsFunc(word, isCJK) {
			return []rune(word)
		}
	}
}

func (g queryMaker) fragment(text string) string {
	runes := []rune(text)
	start := g.IntN(len(runes))
	for start > 0 && unicode.IsMark(runes[start]) {
		start--
	}
	return string(runes[start : start+1+g.IntN(len(runes)-start)])
}

// byWords makes a term that looks at both content and name, or under text= at content alone.
func (g queryMaker) byWords(spelling string, found func(prose) bool, orName func(*diskEntry) bool) clause {
	if g.oneIn(4) {
		return termClause(g.field("text", "content")+spelling, func(e *diskEntry) bool { return found(e.content) })
	}
	return termClause(spelling, func(e *diskEntry) bool { return found(e.content) || found(e.name) || orName != nil && orName(e) })
}

func (g queryMaker) bare(negated bool) clause {
	text, has := oneOf(g.dice, modelWords...), prose.hasPhrase
	switch g.IntN(8) {
	case 0:
		text, has = oneOf(g.dice, modelLiterals...), prose.hasLiteral
	case 1:
		text = oneOf(g.dice, modelCompounds...)
	case 2:
		text = strings.Join(g.words(3), oneOf(g.dice, "_", "-", ".", "/", "::", ""))
	case 3:
		text = g.fragment(folded(text))
	}
	// In capitals a fragment could be an operator.
	if disguised := g.disguise(text); !slices.Contains([]string{"AND", "OR", "NOT"}, disguised) {
		text = disguised
	}
	term := newProse(text)
	return g.byWords(text, func(p prose) bool { return has(p, term) },
		func(e *diskEntry) bool { return !negated && strings.Contains(e.name.folded, term.folded) })
}

func (g queryMaker) phrase() clause {
	text := g.disguise(strings.Join(g.words(1+g.IntN(4)), " "))
	term := newProse(text)
	return g.byWords(oneOf(g.dice, "{"+text+"}", `"`+text+`"`), func(p prose) bool { return p.hasPhrase(term) }, nil)
}

func (g queryMaker) prefix() clause {
	word := g.spacedWord()
	start := string(word[:1+g.IntN(len(word))])
	found := func(p prose) bool {
		return p.hasWord(func(word string) bool { return strings.HasPrefix(word, start) })
	}
	if g.oneIn(2) {
		return termClause(g.field("starts")+g.disguise(start), func(e *diskEntry) bool { return found(e.content) || found(e.name) })
	}
	return g.byWords(g.disguise(start)+"*", found, func(e *diskEntry) bool { return strings.HasPrefix(e.name.folded, start) })
}

func (g queryMaker) fuzzy() clause {
	word := g.spacedWord()
	for range g.IntN(3) {
		switch at, edit := g.IntN(len(word)), g.IntN(4); {
		case edit == 0 && at > 0:
			word[at-1], word[at] = word[at], word[at-1]
		case edit == 1 && at > 0:
			word = slices.Delete(word, at, at+1)
		case edit == 2:
			word[at] = 'x'
		default:
			word = slices.Insert(word, at, 'ж')
		}
	}
	edits, suffix := 1, "~"
	if g.oneIn(3) {
		edits, suffix = 2, "~2"
	}
	return g.byWords(g.disguise(string(word))+suffix, func(p prose) bool {
		// CJK matches as substrings only; otherwise q3~2 would find every such character.
		return p.hasWord(func(other string) bool {
			return !strings.ContainsFunc(other, isCJK) && editDistance(word, []rune(other)) <= edits
		})
	}, nil)
}

// namePattern never returns a word and a star, which is a prefix too.
func (g queryMaker) namePattern() (string, func(*diskEntry) bool) {
	word := []rune(folded(oneOf(g.dice, modelWords...)))
	extension, whole := oneOf(g.dice, ".txt", ".MD", ".l?g"), string(word)
	word[g.IntN(len(word))] = '?'
	pattern := g.disguise(oneOf(g.dice, "*"+extension, "*"+whole+"*", whole+"*"+extension, "*"+whole, string(word)+"*", "*"+string(word)+".*"))
	runes := []rune(folded(pattern))
	return pattern, func(e *diskEntry) bool { return matchesPattern(runes, []rune(e.name.folded)) }
}

func (g queryMaker) pattern() clause { return termClause(g.namePattern()) }

func (g queryMaker) nameField() clause {
	field := g.field("name", "filename")
	if g.oneIn(3) {
		pattern, matches := g.namePattern()
		return termClause(field+pattern, matches)
	}
	part := g.fragment(oneOf(g.dice, strings.Fields(g.entry().name.folded)...))
	return termClause(field+g.disguise(part), func(e *diskEntry) bool { return strings.Contains(e.name.folded, part) })
}

func (g queryMaker) regex() clause {
	expression := oneOf(g.dice, modelRegexes...)
	compiled := regexp.MustCompile("(?i)" + expression)
	return termClause(g.field("regex")+"{"+expression+"}", func(e *diskEntry) bool { return compiled.MatchString(path.Base(e.path)) })
}

func (g queryMaker) ancestor() clause {
	steps := strings.Split(g.entry().path, "/")
	start := g.IntN(max(1, len(steps)-1))
	value := strings.Join(steps[start:min(len(steps), start+oneOf(g.dice, 1, 1, 2))], "/")
	want := "/" + folded(value) + "/"
	if value = g.disguise(value); strings.Contains(value, " ") {
		value = "{" + value + "}"
	}
	return termClause(g.field("in", "dir", "path")+value, func(e *diskEntry) bool {
		return strings.Contains("/"+folded(path.Dir(e.path))+"/", want)
	})
}

func (g queryMaker) extension() clause {
	list := []string{oneOf(g.dice, "txt", "md", "log"), oneOf(g.dice, "md", "old", "tx")}[:1+g.IntN(2)]
	return termClause(g.field("ext")+g.disguise(strings.Join(list, oneOf(g.dice, ",", ";"))), func(e *diskEntry) bool {
		return !e.kind.IsDir() && slices.ContainsFunc(list, func(ext string) bool { return strings.HasSuffix(e.name.folded, "."+ext) })
	})
}

func (g queryMaker) kind() clause {
	name := oneOf(g.dice, "file", "folder", "link")
	want := map[string]fs.FileMode{"file": 0, "folder": fs.ModeDir, "link": fs.ModeSymlink}[name]
	return termClause(g.field("type", "kind")+name, func(e *diskEntry) bool { return e.kind == want })
}

// rangeEnd is a size or a date as spelled, with the first and last value it stands for.
type rangeEnd struct {
	spelling    string
	first, last int64
}

// between compares a value with two ends in one of the ways the language has.
func (g queryMaker) between(fields []string, a, b rangeEnd, value func(*diskEntry) int64) clause {
	if a.first > b.first {
		a, b = b, a
	}
	field := g.field(fields...)
	comparing := oneOf(g.dice, fields[0], fields[0]+":")
	ranges := []rangeEnd{
		{field + a.spelling, a.first, a.last},
		{field + a.spelling + ".." + b.spelling, a.first, b.last},
		{field + a.spelling + "..", a.first, math.MaxInt64},
		{field + ".." + b.spelling, math.MinInt64, b.last},
		{comparing + ">" + a.spelling, a.last + 1, math.MaxInt64},
		{comparing + ">=" + a.spelling, a.first, math.MaxInt64},
		{comparing + "<" + b.spelling, math.MinInt64, b.first - 1},
		{comparing + "<=" + b.spelling, math.MinInt64, b.last},
	}
	return ranges[g.IntN(len(ranges))].clause(value)
}

func (r rangeEnd) clause(value func(*diskEntry) int64) clause {
	return termClause(r.spelling, func(e *diskEntry) bool { return r.first <= value(e) && value(e) <= r.last })
}

func (g queryMaker) size() clause {
	size := func(e *diskEntry) int64 { return e.size }
	if g.oneIn(4) {
		kilo := 1 + g.Int64N(2)
		spelling := fmt.Sprint(g.field("size"), kilo, oneOf(g.dice, "K", "k", "kb"))
		if g.oneIn(2) {
			return rangeEnd{spelling + "..max", kilo << 10, math.MaxInt64}.clause(size)
		}
		return rangeEnd{spelling, kilo << 10, (kilo+1)<<10 - 1}.clause(size)
	}
	a, b := g.entry().size, g.entry().size
	return g.between([]string{"size"}, rangeEnd{fmt.Sprint(a), a, a}, rangeEnd{fmt.Sprint(b), b, b}, size)
}

func (g queryMaker) date() clause {
	fields := []string{"date", "modified", "dm"}
	modified := func(e *diskEntry) int64 { return e.modified.UnixNano() }
	period := func(spelling string, start, end time.Time) rangeEnd {
		return rangeEnd{spelling, start.UnixNano(), end.UnixNano() - 1}
	}
	if now := time.Now(); g.oneIn(3) {
		today := time.Date(now.Year(), now.Month(), now.Day(), 0, 0, 0, 0, time.Local)
		field, tomorrow := g.field(fields...), today.AddDate(0, 0, 1)
		return []rangeEnd{
			period(field+"today", today, tomorrow),
			period(field+"yesterday", today.AddDate(0, 0, -1), today),
			period(field+"7d", now.AddDate(0, 0, -7), tomorrow),
			period(field+"2025..now", time.Date(2025, 1, 1, 0, 0, 0, 0, time.Local), tomorrow),
		}[g.IntN(4)].clause(modified)
	}
	end := func() rangeEnd {
		year, month, day := g.moment().Date()
		at := func(month time.Month, day int) time.Time { return time.Date(year, month, day, 0, 0, 0, 0, time.Local) }
		return []rangeEnd{
			period(at(1, 1).Format("2006"), at(1, 1), at(13, 1)),
			period(at(month, 1).Format("2006-01"), at(month, 1), at(month+1, 1)),
			period(at(month, day).Format(time.DateOnly), at(month, day), at(month, day+1)),
		}[g.IntN(3)]
	}
	return g.between(fields, end(), end(), modified)
}

// folderName spells a query as one name, sometimes as a Windows user must.
func (d dice) folderName(query string) string {
	const longest = 255
	escape := func(characters string) string {
		var name strings.Builder
		for _, r := range query {
			if strings.ContainsRune(characters, r) {
				fmt.Fprintf(&name, "%%%02X", r)
			} else {
				name.WriteRune(r)
			}
		}
		return name.String()
	}
	if name := escape(`/\%:"*?<>|`); d.oneIn(4) && len(name) <= longest {
		return name
	}
	return escape("/")
}
