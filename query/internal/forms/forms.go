// Package forms tells which words a loose word stands for: its forms, its spellings, and the compounds
// that it is a part of. All words here are folded.
//
// The index has no stems, so that a change of language costs nothing. Instead, each form is known to
// start with one of a few strings, and the words of the index that do are stemmed when a search asks.
package forms

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The bounds, in letters.
const (
	// longestEnding is how much longer than its start a form may be.
	longestEnding = 16
	// Each part of a compound has shortestPart, and one in its middle has shortestMiddle.
	shortestPart, shortestMiddle = 3, 4
)

// Word is one of a query. It is safe for concurrent use.
type Word struct {
	spellings []string
	families  []family
}

// family is the words that have the same stem in one language.
type family struct {
	*language
	stems, starts []string
	// cores has what the word is inside a compound, if the language makes those.
	cores []string
}

// Of takes a word, the same with an e after each umlaut, and the codes of some languages.
func Of(word, transcribed string, codes []string) *Word {
	w := &Word{spellings: distinct(append(spellingsOf(transcribed), word))}
	if !isOfLetters([]byte(word)) {
		return w
	}
	for _, code := range codes {
		if l := languages[code]; l != nil {
			w.families = append(w.families, familyOf(l, w.spellings))
		}
	}
	return w
}

func familyOf(l *language, spellings []string) family {
	f := family{language: l}
	for _, spelling := range spellings {
		f.stems = append(f.stems, l.stemsOf(spelling)...)
	}
	f.stems = distinct(f.stems)
	for _, stem := range f.stems {
		f.starts = append(f.starts, l.startsOf(stem)...)
	}
	f.starts = shortest(f.starts, strings.HasPrefix)
	if l.hasCompounds {
		f.cores = f.coresOf(spellings)
	}
	return f
}

func (f family) coresOf(spellings []string) []string {
	cores := slices.Concat(f.stems, spellings)
	if f.hasUmlauts {
		cores = append(cores, f.starts...)
	}
	cores = slices.DeleteFunc(cores, func(core string) bool { return utf8.RuneCountInString(core) < shortestPart })
	return distinct(cores)
}

func distinct(words []string) []string {
	slices.Sort(words)
	return slices.Compact(words)
}

// shortest leaves out each word that has another.
func shortest(words []string, has func(word, other string) bool) (kept []string) {
	words = distinct(slices.Clone(words))
	for _, word := range words {
		if !slices.ContainsFunc(words, func(other string) bool { return other != word && has(word, other) }) {
			kept = append(kept, word)
		}
	}
	return kept
}

// Marks returns what each word that it stands for starts with, or else contains.
func (w *Word) Marks() (starts, insides []string) {
	starts = slices.Clone(w.spellings)
	for _, f := range w.families {
		starts, insides = append(starts, f.starts...), append(insides, f.cores...)
	}
	return shortest(starts, strings.HasPrefix), shortest(insides, strings.Contains)
}

// IsAlone reports whether it stands for no word but itself.
func (w *Word) IsAlone() bool { return len(w.spellings) == 1 && len(w.families) == 0 }

// StandsFor tests a word.
func (w *Word) StandsFor(word []byte) bool {
	for _, spelling := range w.spellings {
		if spelling == string(word) {
			return true
		}
	}
	for i := range w.families {
		if f := &w.families[i]; f.has(word) || f.isPartOf(word) {
			return true
		}
	}
	return false
}

func (f *family) has(word []byte) bool {
	for _, start := range f.starts {
		if len(word) >= len(start) && string(word[:len(start)]) == start {
			return utf8.RuneCount(word[len(start):]) <= longestEnding && isOfLetters(word) && f.sharesStem(string(word))
		}
	}
	return false
}

func (f *family) sharesStem(word string) bool {
	return slices.ContainsFunc(f.stemsOf(word), func(stem string) bool { return slices.Contains(f.stems, stem) })
}

func (f *family) isPartOf(compound []byte) bool {
	for _, core := range f.cores {
		for at := 0; ; at++ {
			i := bytes.Index(compound[at:], []byte(core))
			if i < 0 {
				break
			}
			at += i
			if f.isPartAt(compound, at, core) {
				return isOfLetters(compound)
			}
		}
	}
	return false
}

// isPartAt knows no dictionary, so it takes any few letters for another part.
func (f *family) isPartAt(compound []byte, at int, core string) bool {
	before, after := utf8.RuneCount(compound[:at]), utf8.RuneCount(compound[at+len(core):])
	switch {
	case before == 0:
		return after >= shortestPart
	case before < shortestPart:
		return false
	}
	return after >= shortestPart && utf8.RuneCountInString(core) >= shortestMiddle || f.has(compound[at:])
}

func isOfLetters(word []byte) bool {
	return !bytes.ContainsFunc(word, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsMark(r) })
}
