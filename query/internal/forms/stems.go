package forms

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
)

// stemsOf returns the folded stems of all that a folded word may have been.
func (l *language) stemsOf(word string) (stems []string) {
	if l.hasUmlauts {
		word = withoutE(word)
	}
	for _, reading := range l.readings(word) {
		env := snowballstem.NewEnv(reading)
		l.stem(env)
		if stem := l.bare(env.Current()); stem != "" && !slices.Contains(stems, stem) {
			stems = append(stems, stem)
		}
	}
	return stems
}

// readings returns a word with each way in which a few of its last letters may have had accents.
func (l *language) readings(word string) []string {
	const ending, mostAccents = 6, 2
	readings, accents := []string{word}, []int{0}
	for at, left := len(word), ending; at > 0 && left > 0 && l.accented != nil; left-- {
		letter, size := utf8.DecodeLastRuneInString(word[:at])
		at -= size
		for i, reading := range readings {
			for _, accented := range l.accented[letter] {
				if accents[i] < mostAccents {
					readings = append(readings, reading[:at]+string(accented)+reading[at+size:])
					accents = append(accents, accents[i]+1)
				}
			}
		}
	}
	return readings
}

func (l *language) bare(stem string) string {
	for letter, accented := range l.accented {
		for _, one := range accented {
			stem = strings.ReplaceAll(stem, string(one), string(letter))
		}
	}
	return stem
}

// startsOf returns what the words with a stem start with.
func (l *language) startsOf(stem string) []string {
	const fewest = 2
	letters := []rune(stem)
	if l.rewritten == "" || strings.ContainsRune(l.rewritten, letters[len(letters)-1]) {
		letters = letters[:max(len(letters)-l.rewrites, min(len(letters), fewest))]
	}
	start := string(letters)
	starts := []string{start}
	for _, article := range l.articles {
		starts = append(starts, article+start)
	}
	if l.hasUmlauts {
		starts = append(starts, withE(start)...)
	}
	return starts
}
