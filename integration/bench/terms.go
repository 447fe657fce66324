package main

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A row asks each term once, so it has at most this many runs.
const termsPerRow = 15

var (
	ordinaryPhrases = []string{
		"memory barrier", "page cache", "critical section", "race condition", "reference count",
		"interrupt handler", "error code", "return value", "file system", "data structure",
		"user space", "command line", "state machine", "ring buffer", "hash table",
	}
	commonPhrases = []string{
		"of the", "in the", "to the", "for the", "if the", "on the", "is not", "this is",
		"to be", "from the", "with the", "and the", "by the", "it is", "that the",
	}
)

// terms are chosen from the corpus, so that any corpus will do.
type terms struct{ Rare, Frequent, Names []string }

func (b *bench) terms() (t terms) {
	path := b.kept("terms-"+b.tag+".json", b.chooseTerms)
	data := must(os.ReadFile(path))
	check(json.Unmarshal(data, &t))
	return t
}

func (b *bench) chooseTerms(path string) {
	corpus := surveyOf(b.corpus)
	counts, stems := map[string]*wordCount{}, map[string]bool{}
	for i, file := range corpus.regular {
		check(b.ctx.Err())
		data := must(os.ReadFile(filepath.Join(b.corpus, file)))
		countWords(counts, data, i+1)
		stem, _, _ := strings.Cut(filepath.Base(file), ".")
		if len(stem) >= 6 && strings.Trim(stem, letters) == "" {
			stems[stem] = true
		}
	}
	words := slices.Sorted(maps.Keys(counts))
	rare := slices.DeleteFunc(slices.Clone(words), func(w string) bool {
		return len(w) < 9 || counts[w].files < 2 || counts[w].files > 5
	})
	goal := min(1000, len(corpus.regular)/4)
	distance := func(w string) int { return max(counts[w].files-goal, goal-counts[w].files) }
	slices.SortStableFunc(words, func(v, w string) int { return distance(v) - distance(w) })
	expect(len(rare) > 0 && len(stems) > 0, "the corpus is too small to choose words from")
	chosen := terms{spread(rare), words[:min(termsPerRow, len(words))], spread(slices.Sorted(maps.Keys(stems)))}
	writeFile(path, must(json.Marshal(chosen)))
}

const letters = "abcdefghijklmnopqrstuvwxyz"

type wordCount struct{ files, lastFile int }

// countWords counts only plain words, which dowsefs and ripgrep read alike.
func countWords(counts map[string]*wordCount, data []byte, file int) {
	separates := func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') }
	for word := range bytes.FieldsFuncSeq(lowerASCII(data), separates) {
		if len(word) < 6 || len(word) > 16 || bytes.ContainsAny(word, "0123456789") {
			continue
		}
		switch c := counts[string(word)]; {
		case c == nil:
			counts[string(word)] = &wordCount{1, file}
		case c.lastFile != file:
			*c = wordCount{c.files + 1, file}
		}
	}
}

func spread(all []string) []string {
	chosen := make([]string, min(termsPerRow, len(all)))
	for i := range chosen {
		chosen[i] = all[(2*i+1)*len(all)/(2*len(chosen))]
	}
	return chosen
}
