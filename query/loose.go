package query

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"dowsefs/query/internal/forms"
)

// Match is the value of match=.
type Match uint8

// The ways of matching. Without match=, the [Request] decides.
const (
	MatchUnsaid Match = iota
	MatchExact
	MatchLoose
)

// Languages returns the codes of those that [Query.Loosen] knows.
func Languages() []string { return forms.Languages() }

// CheckLanguages refuses a code that [Query.Loosen] does not know.
func CheckLanguages(codes []string) error {
	known := forms.Languages()
	for _, code := range codes {
		if !slices.Contains(known, code) {
			return fmt.Errorf("there is no language %q; the languages are %s", code, strings.Join(known, ", "))
		}
	}
	return nil
}

// IsLoose reports whether the query is to be loosened for a request.
func (q *Query) IsLoose(r Request) bool {
	return q.Match == MatchLoose || q.Match == MatchUnsaid && r.Loose
}

// Loosen lets each word that is not under a NOT match its other forms in some languages, or else in
// English, its other spellings and the compounds that have it. A number then matches under any separators.
func (q *Query) Loosen(languages []string) {
	if len(languages) == 0 {
		languages = []string{"en"}
	}
	l := loosener{languages, map[*Content]*Content{}}
	q.Exact, q.Root = q.Root, l.node(q.Root)
}

type loosener struct {
	languages []string
	// loose has what each Content has become, as a name may share one with the text.
	loose map[*Content]*Content
}

func (l loosener) node(node Node) Node {
	switch n := node.(type) {
	case And:
		return l.all(n)
	case Or:
		var either Or
		for _, member := range n {
			either = appendEither(either, l.node(member), member)
		}
		return either
	case *Content:
		return l.variants(n, n, func(words *Content) Node { return words })
	case *Field:
		if n.glue == "" {
			return l.variants(n, n.words, func(words *Content) Node { return words.In(n.Property) })
		}
	case *Name:
		if n.words != nil {
			return l.variants(n, n.words, nameLikeWords)
		}
		if n.typed != nil {
			return Or{n, l.variants(nameWithWords(n.typed), n.typed, nameLikeWords)}
		}
	}
	return node
}

// appendEither keeps the alternatives of one term side by side, where ranking takes them as one.
func appendEither(either Or, loose, exact Node) Or {
	_, wasOr := exact.(Or)
	members, isOr := loose.(Or)
	if wasOr || !isOr {
		return append(either, loose)
	}
	for _, member := range members {
		either = appendEither(either, member, nil)
	}
	return either
}

// variants returns a test of some words as it is, or else the tests that as makes of their loose forms.
func (l loosener) variants(exact Node, words *Content, as func(*Content) Node) Node {
	if number := numberOf(words); number != nil {
		return Or{exact, as(number)}
	}
	if l.loose[words] == nil {
		l.loose[words] = phraseOf(words, l.languages)
	}
	if l.loose[words] == nil {
		return exact
	}
	if hasNumber := len(l.loose[words].terms) < len(words.pieces); hasNumber {
		return Or{exact, as(l.loose[words])} // it may have been typed in other groups than a number takes
	}
	return as(l.loose[words])
}

// all also takes the groups of a number that was typed with spaces as one.
func (l loosener) all(members And) (loose And) {
	for len(members) > 0 {
		count, typed := groupsAtStart(members)
		var each And
		for _, member := range members[:max(count, 1)] {
			each = append(each, l.node(member))
		}
		if number := numberOf(newContent(typed, false)); count > 1 && number != nil {
			each = And{Or{each, number, nameLikeWords(number)}}
		}
		loose, members = append(loose, each...), members[max(count, 1):]
	}
	return loose
}

// groupsAtStart counts the bare terms that may be groups of one number, and joins them.
func groupsAtStart(members And) (count int, typed string) {
	for i, member := range members {
		text := bareText(member)
		isBankCode := i == 1 && len(text) == 4 && ibanHead.MatchString(typed)
		if !isGroup(text) && !isBankCode {
			break
		}
		count, typed = i+1, typed+text+" "
	}
	return count, typed
}

// bareText returns what was typed for a term without a field, or "" for any other node.
func bareText(node Node) string {
	either, _ := node.(Or)
	if len(either) < 2 {
		return ""
	}
	words, isContent := either[0].(*Content)
	if _, isName := either[1].(*Name); !isContent || !isName || !words.isPlain() {
		return ""
	}
	return words.typed
}

// isPlain is false for a prefix, a word~ and a pattern.
func (c *Content) isPlain() bool { return len(c.pieces) > 0 && !c.prefix && c.edits == 0 }

var transcriber = strings.NewReplacer("ä", "ae", "ö", "oe", "ü", "ue", "Ä", "Ae", "Ö", "Oe", "Ü", "Ue")

// phraseOf returns nil for words that match nothing but themselves, or that are no plain words.
func phraseOf(words *Content, languages []string) *Content {
	isOdd := func(p piece) bool { return p.kind&joining == 0 || p.tight || len(p.text) > longestFuzzy }
	transcribed := newContent(transcriber.Replace(norm.NFC.String(words.typed)), false).pieces
	if !words.isPlain() || len(transcribed) != len(words.pieces) || slices.ContainsFunc(slices.Concat(words.pieces, transcribed), isOdd) {
		return nil
	}
	var p phrase
	var terms []Term
	isLoose, follows := false, false
	for i := 0; i < len(words.pieces); i++ {
		groups := digitsAtStart(words.pieces[i:])
		if n := numberIn(groups); n != "" {
			p, i, isLoose, follows = append(p, n), i+len(groups)-1, true, false
			continue
		}
		text := string(words.pieces[i].text)
		word := forms.Of(text, string(transcribed[i].text), languages)
		starts, insides := word.Marks()
		terms = append(terms, Term{Text: text, Like: &Likeness{starts, insides, word.StandsFor, follows}})
		p, isLoose, follows = append(p, looseWord{word}), isLoose || !word.IsAlone(), true
	}
	if !isLoose || p.width() > longestSequence {
		return nil
	}
	return &Content{sequence: p, terms: terms}
}

func digitsAtStart(pieces []piece) []piece {
	end := slices.IndexFunc(pieces, func(p piece) bool { return countDigits(string(p.text)) < len(p.text) })
	if end < 0 {
		return pieces
	}
	return pieces[:end]
}

// nameLikeWords is nameWithWords for loose ones.
func nameLikeWords(words *Content) Node {
	n := &Name{words: words, Ranks: true}
	for _, term := range words.terms {
		n.hint(commonText(slices.Concat(term.Like.Starts, term.Like.Insides)))
	}
	return n
}

// commonText returns the longest text that each of some contains.
func commonText(texts []string) (common string) {
	letters := []rune(texts[0])
	for start := range letters {
		for end := len(letters); end > start; end-- {
			text := string(letters[start:end])
			if len(text) > len(common) && !slices.ContainsFunc(texts, func(t string) bool { return !strings.Contains(t, text) }) {
				common = text
			}
		}
	}
	return common
}
