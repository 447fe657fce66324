package forms

import "strings"

const vowels = "aeiouy"

// mayBeUmlaut reports whether a folded word has a vowel at an offset that is not the end of a
// diphthong or of qu.
func mayBeUmlaut(word string, at int) bool {
	return strings.IndexByte("aou", word[at]) >= 0 && (at == 0 || strings.IndexByte(vowels+"q", word[at-1]) < 0)
}

// digraphs returns the offsets of each e that may stand for the dots of an umlaut. One that ends a word does not.
func digraphs(word string) (offsets []int) {
	for at := 1; at < len(word)-1; at++ {
		if word[at] == 'e' && mayBeUmlaut(word, at-1) {
			offsets = append(offsets, at)
		}
	}
	return offsets
}

func withoutE(word string) string {
	offsets := digraphs(word)
	for i := len(offsets) - 1; i >= 0; i-- {
		word = word[:offsets[i]] + word[offsets[i]+1:]
	}
	return word
}

// withE returns a word with each one of its vowels in turn spelled as an umlaut.
func withE(word string) (spellings []string) {
	for at := range len(word) {
		if mayBeUmlaut(word, at) {
			spellings = append(spellings, word[:at+1]+"e"+word[at+1:])
		}
	}
	return spellings
}

// spellingsOf returns a word with and without the e of each of its last few digraphs.
func spellingsOf(word string) []string {
	const most = 3
	spellings, offsets := []string{word}, digraphs(word)
	for i := len(offsets) - 1; i >= max(len(offsets)-most, 0); i-- {
		for _, spelling := range spellings {
			spellings = append(spellings, spelling[:offsets[i]]+spelling[offsets[i]+1:])
		}
	}
	return spellings
}
