package main

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

func rareWord(b *bench)       { b.searchRow("A rare word", timesAsFast(100), b.terms().Rare) }
func frequentWord(b *bench)   { b.searchRow("A frequent word", timesAsFast(20), b.terms().Frequent) }
func ordinaryPhrase(b *bench) { b.searchRow("An ordinary phrase", timesAsFast(10), ordinaryPhrases) }
func commonPhrase(b *bench) {
	b.searchRow("A phrase of very common words", timesAsFast(1), commonPhrases)
}

func (b *bench) searchRow(work string, goal target, terms []string) {
	m := b.corpusMount()
	var hits, ours, theirs []float64
	for run, term := range terms[:min(b.runs, len(terms))] {
		query := term
		if strings.Contains(term, " ") {
			query = "{" + term + "}"
		}
		paths, seconds := b.search(m, query)
		hits, ours = append(hits, float64(len(paths))), append(ours, seconds)
		if !installed("rg") {
			continue
		}
		var suspects output
		if run == 0 {
			// Finds what both may have missed, and warms the cache. Once is all there is time for.
			suspects = b.ripgrep("-liU", "(?-u)"+strings.ReplaceAll(term, " ", "[^a-z0-9]*"))
		}
		out := b.ripgrep("-liw", term)
		theirs = append(theirs, out.seconds)
		agree(term, paths, out.split(0), suspects.split(0))
	}
	work = fmt.Sprintf("%s, %.0f hits", work, percentile(hits, 50))
	b.report(result{work, inSeconds, percentile(ours, 50), percentile(theirs, 50), "rg", goal})
}

// search times ls. A result folder does not tell where its hits lie, so their
// paths in the corpus come from the command afterwards.
func (b *bench) search(m *mount, query string) (paths []string, seconds float64) {
	listed := b.command("ls", "-UA", m.folder(query))
	found := b.lookup(b.dowsefs, "search", m.dir, "-0", query)
	for _, path := range found.split(0) {
		paths = append(paths, b.corpus+strings.TrimPrefix(path, m.dir))
	}
	entries := len(listed.split('\n'))
	expect(entries == len(paths),
		"answers differ for %q: the folder has %d entries, the command %d hits", query, entries, len(paths))
	return paths, listed.seconds
}

func (b *bench) ripgrep(flags, pattern string) output {
	return b.lookup("rg", flags, "--no-ignore", "--hidden", "--null", pattern, b.corpus)
}

// reportAgainstRipgrep compares seconds with one search of the corpus.
func (b *bench) reportAgainstRipgrep(work string, seconds float64, goal target) {
	if b.rgTime == 0 && installed("rg") {
		b.warm(b.corpus)
		b.rgTime = b.race(3, 0, func(int) float64 { return b.ripgrep("-liw", "wombat").seconds })[0]
	}
	b.report(result{work, inSeconds, seconds, b.rgTime, "rg", goal})
}

func fileName(b *bench) {
	names := b.terms().Names
	m := b.corpusMount()
	var hits []string
	ours := func(run int) (seconds float64) {
		hits, seconds = b.search(m, "name="+names[run])
		return seconds
	}
	var peer trial
	if installed("plocate") {
		db := b.kept("plocate-"+b.tag+".db", func(db string) {
			b.command("updatedb", "-l", "0", "-o", db, "-U", b.corpus,
				"--prunepaths", "", "--prunenames", "", "--prunefs", "", "--prune-bind-mounts", "no")
		})
		peer = func(run int) float64 {
			out := b.lookup("plocate", "-d", db, "-0", "-bi", names[run])
			theirs := slices.DeleteFunc(out.split(0), func(path string) bool { return path == b.corpus })
			expect(maps.Equal(setOf(hits), setOf(theirs)),
				"answers differ for name=%s: dowsefs has %q, plocate %q", names[run], hits, theirs)
			return out.seconds
		}
	}
	times := b.race(min(b.runs, len(names)), 0, ours, peer)
	b.report(result{"A name", inSeconds, times[0], times[1], "plocate", atMost(1)})
}

func coldSearch(b *bench) {
	const work = "First search from a cold cache"
	if os.Geteuid() != 0 {
		fmt.Printf("| %s | needs root | – | – | – | – |\n", work)
		return
	}
	word := b.terms().Rare[0]
	// Pages that earlier searches have mapped would survive the drop.
	if b.shared != nil {
		check(b.shared.unmount())
		b.shared = nil
	}
	m := b.corpusMount()
	dropCaches()
	hits, seconds := b.search(m, word)
	var peer output
	if installed("rg") {
		dropCaches()
		peer = b.ripgrep("-liw", word)
	}
	agree(word, hits, peer.split(0), nil)
	b.report(result{work, inSeconds, seconds, peer.seconds, "rg", target{speedup: true}})
}

func dropCaches() {
	unix.Sync()
	check(os.WriteFile("/proc/sys/vm/drop_caches", []byte("3"), 0))
}
