package integration

// The oracle is a brute-force search written from the contract. It is naive on
// purpose: it must not share an idea, and so a mistake, with the index.

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// unaccented drops width, accents and vowel marks but keeps case, which camelCase needs.
func unaccented(text string) string {
	return norm.NFC.String(strings.Map(func(r rune) rune {
		switch {
		case 0x300 <= r && r <= 0x36f, 0x590 <= r && r <= 0x6ff && unicode.IsMark(r), r == '\u0640':
			return -1
		case r == '’' || r == 'ʼ':
			return '\''
		}
		return r
	}, norm.NFKD.String(text)))
}

// plainLetters covers the letters of the model's words.
var plainLetters = strings.NewReplacer("ł", "l", "ø", "o", "œ", "oe", "\u06cc", "\u064a", "\u06a9", "\u0643")

func caseless(text string) string { return plainLetters.Replace(cases.Fold().String(text)) }

func folded(text string) string { return caseless(unaccented(text)) }

func isCJK(r rune) bool {
	return r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai)
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) }

// wordSpan is a word or a camelCase part, as offsets into a folded text.
type wordSpan struct {
	start, end int
	whole, cjk bool
}

// prose is a name, a content or a term, cut into words and parts.
type prose struct {
	folded string
	spans  []wordSpan
}

func newProse(text string) (p prose) {
	runes := []rune(unaccented(text))
	add := func(piece []rune) (start, end int) {
		start = len(p.folded)
		p.folded += caseless(string(piece))
		return start, len(p.folded)
	}
	for len(runes) > 0 {
		length := slices.IndexFunc(runes, func(r rune) bool { return !isWordRune(r) || isCJK(r) })
		if length < 0 {
			length = len(runes)
		}
		if length == 0 {
			length = 1
			for length < len(runes) && unicode.IsMark(runes[length]) {
				length++
			}
			if start, end := add(runes[:length]); isCJK(runes[0]) {
				p.spans = append(p.spans, wordSpan{start: start, end: end, whole: true, cjk: true})
			}
			runes = runes[length:]
			continue
		}
		wordStart, parts := len(p.folded), camelParts(runes[:length])
		for _, part := range parts {
			if start, end := add(part); len(parts) > 1 {
				p.spans = append(p.spans, wordSpan{start: start, end: end})
			}
		}
		p.spans = append(p.spans, wordSpan{start: wordStart, end: len(p.folded), whole: true})
		runes = runes[length:]
	}
	return p
}

func camelParts(word []rune) (parts [][]rune) {
	start := 0
	for i := 1; i < len(word); i++ {
		lowerNext := i+1 < len(word) && unicode.IsLower(word[i+1])
		if unicode.IsUpper(word[i]) && (!unicode.IsUpper(word[i-1]) || lowerNext) {
			parts, start = append(parts, word[start:i]), i
		}
	}
	return append(parts, word[start:])
}

func (p prose) at(span wordSpan) string { return p.folded[span.start:span.end] }

func (p prose) words() []wordSpan {
	return slices.DeleteFunc(slices.Clone(p.spans), func(span wordSpan) bool { return !span.whole })
}

func (p prose) hasWord(accept func(string) bool) bool {
	return slices.ContainsFunc(p.spans, func(span wordSpan) bool { return accept(p.at(span)) })
}

// follows reports whether nothing of a word stands between two spans.
func (p prose) follows(before, after wordSpan) bool {
	return before.end <= after.start && !strings.ContainsFunc(p.folded[before.end:after.start], isWordRune)
}

func (p prose) hasPhrase(term prose) bool {
	var reached []wordSpan
	words := term.words()
	for i, word := range words {
		glued := i > 0 && word.cjk && words[i-1].cjk && words[i-1].end == word.start
		var next []wordSpan
		for _, span := range p.spans {
			continues := func(before wordSpan) bool { return p.follows(before, span) && (!glued || before.end == span.start) }
			if p.at(span) == term.at(word) && (i == 0 || slices.ContainsFunc(reached, continues)) {
				next = append(next, span)
			}
		}
		reached = next
	}
	return len(reached) > 0
}

func (p prose) hasLiteral(term prose) bool {
	for offset := range p.folded {
		cut := func(word wordSpan) bool {
			return !slices.ContainsFunc(p.spans, func(span wordSpan) bool {
				return span.start == offset+word.start && span.end == offset+word.end
			})
		}
		if strings.HasPrefix(p.folded[offset:], term.folded) && !slices.ContainsFunc(term.words(), cut) {
			return true
		}
	}
	return false
}

// editDistance is the optimal string alignment distance.
func editDistance(a, b []rune) int {
	table := make([][]int, len(a)+1)
	for i := range table {
		table[i] = make([]int, len(b)+1)
		for j := range table[i] {
			if i == 0 || j == 0 {
				table[i][j] = i + j
				continue
			}
			table[i][j] = min(table[i-1][j], table[i][j-1], table[i-1][j-1]) + 1
			if a[i-1] == b[j-1] {
				table[i][j] = min(table[i][j], table[i-1][j-1])
			}
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				table[i][j] = min(table[i][j], table[i-2][j-2]+1)
			}
		}
	}
	return table[len(a)][len(b)]
}

func matchesPattern(pattern, name []rune) bool {
	switch {
	case len(pattern) == 0:
		return len(name) == 0
	case pattern[0] == '*':
		return matchesPattern(pattern[1:], name) || len(name) > 0 && matchesPattern(pattern, name[1:])
	default:
		return len(name) > 0 && (pattern[0] == '?' || pattern[0] == name[0]) && matchesPattern(pattern[1:], name[1:])
	}
}

// diskEntry is an entry as the source has it.
type diskEntry struct {
	path     string
	kind     fs.FileMode
	size     int64
	modified time.Time
	// text, name and content are set by read.
	text          string
	name, content prose
}

func (e *diskEntry) below(folder string) bool {
	return folder == "." || strings.HasPrefix(e.path, folder+"/")
}

// oracle looks at a source directly, never through the mount.
type oracle struct {
	source string
	known  map[string]prose
}

// list returns every entry in a fixed order, so that a seed repeats its choices.
func (o *oracle) list() (entries []*diskEntry, err error) {
	err = fs.WalkDir(os.DirFS(o.source), ".", func(at string, entry fs.DirEntry, err error) error {
		if err != nil || at == "." {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			entries = append(entries, &diskEntry{path: at, kind: entry.Type(), size: info.Size(), modified: info.ModTime()})
		}
		return err
	})
	return entries, err
}

// read is list with the words of each entry and the size of each folder.
func (o *oracle) read() ([]*diskEntry, error) {
	entries, err := o.list()
	if err != nil {
		return nil, err
	}
	for _, e := range entries {
		if e.kind.IsRegular() {
			data, err := os.ReadFile(path.Join(o.source, e.path))
			if err != nil {
				return nil, err
			}
			e.text = string(data)
		}
		if e.kind.IsDir() {
			e.size = 0
			for _, other := range entries {
				if other.kind.IsRegular() && other.below(e.path) {
					e.size += other.size
				}
			}
		}
		e.name, e.content = o.prose(path.Base(e.path)), o.prose(e.text)
	}
	return entries, nil
}

func (o *oracle) prose(text string) prose {
	if _, ok := o.known[text]; !ok {
		o.known[text] = newProse(text)
	}
	return o.known[text]
}

// bruteForce returns a query's hits in its order, before any limit.
func bruteForce(entries []*diskEntry, scope string, q modelQuery) (hits []*diskEntry) {
	for _, e := range entries {
		if e.below(scope) && q.matches(e) {
			hits = append(hits, e)
		}
	}
	order, reversed := strings.CutPrefix(q.order, "-")
	slices.SortFunc(hits, func(a, b *diskEntry) int {
		byKey := map[string]int{
			"date": b.modified.Compare(a.modified),
			"size": cmp.Compare(b.size, a.size),
			"name": cmp.Compare(a.name.folded, b.name.folded),
		}
		return cmp.Or(byKey[order], cmp.Compare(a.path, b.path))
	})
	if reversed {
		slices.Reverse(hits)
	}
	return hits
}
