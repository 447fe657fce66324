package query

import (
	"bytes"
	"path"
	"regexp"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// Name holds for entries whose own name passes one test.
type Name struct {
	// Hint is folded text that every matching name contains. It may be empty.
	Hint string
	// Ranks is set when a match says that the entry is what the user is after,
	// as opposed to passing a filter.
	Ranks bool

	glob  string // for path.Match on the folded name
	regex *regexp.Regexp
	words *Content
	// typed has the words of a name that is tested for its letters, for a loose search.
	typed *Content
}

// Fit says how well a name matches.
type Fit uint8

// The fits, from worst to best.
const (
	NoFit     Fit = iota
	FitInside     // inside a word, or by a pattern
	FitWord       // on whole words
	FitWhole      // the name, less its extension, is what was asked for
)

func nameContaining(text string) *Name {
	return &Name{Hint: Fold(text), Ranks: true, typed: plainWords(value{text: text})}
}

func nameWithWords(words *Content) *Name {
	n := &Name{words: words, Ranks: true}
	if words.edits == 0 {
		for _, p := range words.pieces {
			n.hint(string(p.text))
		}
	}
	return n
}

var globEscaper = strings.NewReplacer(`\`, `\\`, `[`, `\[`, `*`, `\*`, `?`, `\?`)

// nameLike tests the whole name against a pattern with * and ?.
func nameLike(pattern string) *Name {
	n := &Name{}
	for pattern != "" {
		i := strings.IndexAny(pattern, wildcards)
		if i < 0 {
			i = len(pattern)
		}
		text := Fold(pattern[:i])
		n.hint(text)
		end := min(i+1, len(pattern))
		n.glob += globEscaper.Replace(text) + pattern[i:end]
		pattern = pattern[end:]
	}
	return n
}

func (n *Name) hint(text string) {
	if len(text) > len(n.Hint) {
		n.Hint = text
	}
}

// Match tests a name, using f as its working space.
func (n *Name) Match(name []byte, f *Finder) Fit {
	if n.regex != nil {
		return fitIf(n.regex.Match(norm.NFC.Bytes(name)), FitInside)
	}
	f.Start(n.words)
	if n.words != nil {
		return fitIf(f.Feed(name, true) > 0, FitWord)
	}
	w := &f.window
	w.append(name, true)
	if n.glob != "" {
		ok, _ := path.Match(n.glob, string(w.text)) // nameLike leaves no bad pattern
		return fitIf(ok, FitInside)
	}
	start := bytes.Index(w.text, []byte(n.Hint))
	end := start + len(n.Hint)
	switch {
	case start < 0:
		return NoFit
	case start == 0 && (end == len(w.text) || end == bytes.LastIndexByte(w.text, '.')):
		return FitWhole
	case w.isTerm(start, end, false):
		return FitWord
	}
	return FitInside
}

func fitIf(ok bool, fit Fit) Fit {
	if ok {
		return fit
	}
	return NoFit
}
