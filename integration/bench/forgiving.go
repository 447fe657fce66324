package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

func looseWord(b *bench) {
	m := b.corpusMount()
	for kind, words := range [][]string{b.terms().Rare, b.terms().Frequent} {
		words = words[len(words)-min(b.runs, len(words)):] // not those that the other rows have asked
		var exact, loose []float64
		trialOf := func(option string, hits *[]float64) trial {
			return func(run int) float64 {
				paths, seconds := b.search(m, words[run]+option)
				*hits = append(*hits, float64(len(paths)))
				return seconds
			}
		}
		times := b.race(len(words), 0, trialOf(" match=loose", &loose), trialOf("", &exact))
		work := fmt.Sprintf("A loose %s word, %.0f hits to %.0f", []string{"rare", "frequent"}[kind], percentile(loose, 50), percentile(exact, 50))
		b.report(result{work, inSeconds, times[0], times[1], "exact", atMost(2)})
	}
}

var patternsWithoutLiteral = []string{`\b[0-9a-f]{40}\b`, `\d{3}-\d{3}-\d{4}`, `^[ -~]{400,}$`, `[a-z]{30}\(`, `(\d{1,3}\.){3}\d{1,3}:\d`}

func grepRows(b *bench) {
	var rare []string
	for _, word := range b.terms().Rare {
		rare = append(rare, word[1:]+`\w*`) // so the literal may start and end inside a word
	}
	b.grepRow("grep= with a rare literal, the first in ten minutes", target{speedup: true}, rare[len(rare)-1:])
	b.grepRow("grep= with a rare literal", timesAsFast(10), rare)
	b.grepRow("grep= without a literal", target{speedup: true}, patternsWithoutLiteral)
}

func (b *bench) grepRow(work string, goal target, patterns []string) {
	if !installed("rg") {
		return
	}
	m := b.corpusMount()
	var hits []string
	ours := func(run int) (seconds float64) {
		hits, seconds = b.search(m, "grep={"+patterns[run]+"}")
		return seconds
	}
	theirs := func(run int) float64 {
		out := b.ripgrep("-li", "(?-u)"+patterns[run])
		got, want := plainOnes(hits), plainOnes(out.split(0))
		expect(maps.Equal(got, want), "answers differ for %q: dowsefs has %d files, and rg %d", patterns[run], len(got), len(want))
		return out.seconds
	}
	times := b.race(min(b.runs, len(patterns)), 0, ours, theirs)
	b.report(result{work, inSeconds, times[0], times[1], "rg", goal})
}

func plainOnes(paths []string) map[string]bool {
	return setOf(slices.DeleteFunc(paths, func(path string) bool {
		return filepath.Ext(path) == ".json" || !plainText(path, must(os.ReadFile(path)))
	}))
}
