package search

import (
	"cmp"
	"context"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"dowsefs/query"
)

// Suggest returns the text of a query like one that has no hits, but with a word or two spelled as in
// some hits, or "". It knows only what search tells it, and so nothing that its caller may not know.
func Suggest(ctx context.Context, text string, search func(context.Context, query.Request) (query.Result, error)) string {
	const patience = 2 * time.Second
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	s := suggester{text: text, words: wordsIn(text), search: func(text string, hits int) []query.Hit {
		result, _ := search(ctx, query.Request{Text: text, Snippets: hits > 1, Page: query.Page{Size: hits}})
		return result.Hits
	}}
	unknown := slices.DeleteFunc(slices.Clone(s.words), func(w typedWord) bool { return s.hasHits(s.alone(w.text)) })
	const mostMended = 2
	suspects := [][]typedWord{unknown}
	switch {
	case len(unknown) > mostMended:
		return ""
	case len(unknown) == 0: // each is a word, but one may be the wrong one
		suspects = slices.Collect(slices.Chunk(s.words, 1))
	}
	for _, edits := range []string{"~", "~2"} {
		for _, words := range suspects {
			if mended := s.mend(words, edits); mended != "" {
				return mended
			}
		}
	}
	return ""
}

type suggester struct {
	text   string
	words  []typedWord
	search func(text string, hits int) []query.Hit
}

// typedWord is one that a query asks for, with its place in the text of that.
type typedWord struct {
	query.Span
	text string
}

// An escape or a field's name is found only to be passed over.
var wordOrOther = regexp.MustCompile(`%[[:xdigit:]]{2}|[\pL\pM\pN]+[=:*~]?`)

func wordsIn(text string) (words []typedWord) {
	const shortest, most = 3, 8
	q, err := query.Parse(text, time.Now())
	if err != nil {
		return nil
	}
	wanted := map[string]bool{}
	for _, node := range positive(q.Root) {
		if term, isTerm := node.(query.Lookup); isTerm && term.Hops() != nil {
			return nil // each try of a pattern may read all text
		}
		for _, word := range wordsOfNode(node) {
			wanted[word] = true
		}
	}
	for _, at := range wordOrOther.FindAllStringIndex(text, -1) {
		word := text[at[0]:at[1]]
		isOperator := slices.Contains([]string{"AND", "NOT"}, word)
		if wanted[query.Fold(word)] && utf8.RuneCountInString(word) >= shortest && !isOperator && !strings.ContainsAny(word, "0123456789") {
			words = append(words, typedWord{query.Span{Start: at[0], End: at[1]}, word})
		}
	}
	return words[:min(len(words), most)]
}

func wordsOfNode(node query.Node) (words []string) {
	switch n := node.(type) {
	case *query.Field:
		return wordsOfNode(n.Words())
	case *query.Name:
		if n.Ranks {
			return []string{n.Hint}
		}
	case *query.Content:
		terms, _ := n.Terms()
		for _, term := range terms {
			words = append(words, term.Text)
		}
	}
	return words
}

// alone returns a query for one word, that matches as the whole query does.
func (s suggester) alone(word string) string {
	q, _ := query.Parse(s.text, time.Now()) // it has words
	return word + [...]string{query.MatchExact: " match=exact", query.MatchLoose: " match=loose"}[q.Match]
}

func (s suggester) hasHits(text string) bool { return len(s.search(text, 1)) > 0 }

// with returns the query with other words in the place of some.
func (s suggester) with(words []typedWord, others []string) string {
	text := s.text
	for i, word := range slices.Backward(words) {
		text = text[:word.Start] + others[i] + text[word.End:]
	}
	return text
}

// mend tries the likeliest spellings of some words, until the query has hits.
func (s suggester) mend(words []typedWord, edits string) string {
	for _, spellings := range s.spellings(words, edits) {
		if mended := s.with(words, spellings); s.hasHits(mended) {
			return mended
		}
	}
	return ""
}

// spellings returns combinations of others for some words. It takes them from the hits of the query
// with those words made fuzzy. Inside a phrase or a name they cannot be, and are searched alone.
func (s suggester) spellings(words []typedWord, edits string) [][]string {
	const sample, mostOfEach = 30, 8
	fuzzy := make([]string, len(words))
	for i, word := range words {
		fuzzy[i] = word.text + edits
	}
	together := s.search(s.with(words, fuzzy), sample)
	combinations := [][]string{nil}
	for i, word := range words {
		near := nearWords(word.text, fuzzy[i], together)
		if len(near) == 0 {
			near = nearWords(word.text, fuzzy[i], s.search(fuzzy[i], sample))
		}
		var longer [][]string
		for _, combination := range combinations {
			for _, other := range near[:min(len(near), mostOfEach/len(words))] {
				longer = append(longer, append(slices.Clone(combination), other))
			}
		}
		combinations = longer
	}
	return combinations
}

// nearWords returns those in the names and snippets of some hits that a word~ matches, the commonest first.
func nearWords(word, fuzzy string, hits []query.Hit) []string {
	q, err := query.Parse("text="+fuzzy, time.Now())
	if err != nil {
		return nil
	}
	counts := map[string]int{}
	for _, hit := range hits {
		text := path.Base(hit.FullPath()) + "\n" + hit.Snippet.Text
		for _, place := range q.Root.(*query.Content).Places([]byte(text)) {
			if near := strings.ToLower(text[place.Start:place.End]); query.Fold(near) != query.Fold(word) && isOneWord(near) {
				counts[near]++
			}
		}
	}
	return slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b)) })
}

var isOneWord = regexp.MustCompile(`^[\pL\pM\pN]+$`).MatchString
