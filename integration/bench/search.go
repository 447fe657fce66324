package main

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

func rareWord(b *bench) error {
	return b.searchRow("A rare word", timesAsFast(100), func(t terms) []string { return t.Rare })
}

func frequentWord(b *bench) error {
	return b.searchRow("A frequent word", timesAsFast(20), func(t terms) []string { return t.Frequent })
}

func ordinaryPhrase(b *bench) error {
	return b.searchRow("An ordinary phrase", timesAsFast(5), func(terms) []string { return ordinaryPhrases })
}

func commonPhrase(b *bench) error {
	return b.searchRow("A phrase of very common words", timesAsFast(1), func(terms) []string { return commonPhrases })
}

func (b *bench) searchRow(work string, goal target, choose func(terms) []string) error {
	t, err := b.terms()
	if err != nil {
		return err
	}
	m, err := b.corpusMount()
	if err != nil {
		return err
	}
	list := choose(t)
	var hits, ours, theirs []float64
	for run, term := range list[:min(b.runs, len(list))] {
		query := term
		if strings.Contains(term, " ") {
			query = "{" + term + "}"
		}
		paths, seconds, err := b.search(m, query)
		if err != nil {
			return err
		}
		hits, ours = append(hits, float64(len(paths))), append(ours, seconds)
		if !installed("rg") {
			continue
		}
		var suspects output
		if run == 0 {
			// Finds what both may have missed, and warms the cache. Once is all there is time for.
			if suspects, err = b.ripgrep("-liU", "(?-u)"+strings.ReplaceAll(term, " ", "[^a-z0-9]*")); err != nil {
				return err
			}
		}
		out, err := b.ripgrep("-liw", term)
		if err != nil {
			return err
		}
		theirs = append(theirs, out.seconds)
		if err := agree(term, paths, out.split(0), suspects.split(0)); err != nil {
			return err
		}
	}
	b.report(result{fmt.Sprintf("%s, %.0f hits", work, percentile(hits, 50)), inSeconds, percentile(ours, 50), percentile(theirs, 50), "rg", goal})
	return nil
}

// search times ls. A result folder does not tell where its hits lie, so their
// paths in the corpus come from the command afterwards.
func (b *bench) search(m *mount, query string) (paths []string, seconds float64, err error) {
	listed, err := b.command("ls", "-UA", m.folder(query))
	if err != nil {
		return nil, 0, err
	}
	found, err := b.lookup(b.dowsefs, "search", m.dir, "-0", query)
	if err != nil {
		return nil, 0, err
	}
	for _, path := range found.split(0) {
		paths = append(paths, b.corpus+strings.TrimPrefix(path, m.dir))
	}
	if n := len(listed.split('\n')); n != len(paths) {
		err = fmt.Errorf("answers differ for %q: the folder has %d entries, the command %d hits", query, n, len(paths))
	}
	return paths, listed.seconds, err
}

func (b *bench) ripgrep(flags, pattern string) (output, error) {
	return b.lookup("rg", flags, "--no-ignore", "--hidden", "--null", pattern, b.corpus)
}

// reportAgainstRipgrep compares seconds with one search of the corpus.
func (b *bench) reportAgainstRipgrep(work string, seconds float64, goal target) error {
	if b.rgTime == 0 && installed("rg") {
		if _, err := b.warm(b.corpus); err != nil {
			return err
		}
		times, err := b.race(3, 0, func(int) (float64, error) {
			out, err := b.ripgrep("-liw", "wombat")
			return out.seconds, err
		})
		if err != nil {
			return err
		}
		b.rgTime = times[0]
	}
	b.report(result{work, inSeconds, seconds, b.rgTime, "rg", goal})
	return nil
}

func fileName(b *bench) error {
	t, err := b.terms()
	if err != nil {
		return err
	}
	m, err := b.corpusMount()
	if err != nil {
		return err
	}
	var hits []string
	var peer trial
	if installed("plocate") {
		db, err := b.kept("plocate-"+b.tag+".db", func(db string) error {
			return b.commands([]string{"updatedb", "-l", "0", "-o", db, "-U", b.corpus,
				"--prunepaths", "", "--prunenames", "", "--prunefs", "", "--prune-bind-mounts", "no"})
		})
		if err != nil {
			return err
		}
		peer = func(run int) (float64, error) {
			out, err := b.lookup("plocate", "-d", db, "-0", "-bi", t.Names[run])
			theirs := slices.DeleteFunc(out.split(0), func(path string) bool { return path == b.corpus })
			if err == nil && !maps.Equal(setOf(hits), setOf(theirs)) {
				err = fmt.Errorf("answers differ for name=%s: dowsefs has %q, plocate %q", t.Names[run], hits, theirs)
			}
			return out.seconds, err
		}
	}
	times, err := b.race(min(b.runs, len(t.Names)), 0, func(run int) (seconds float64, err error) {
		hits, seconds, err = b.search(m, "name="+t.Names[run])
		return seconds, err
	}, peer)
	if err != nil {
		return err
	}
	b.report(result{"A name", inSeconds, times[0], times[1], "plocate", atMost(1)})
	return nil
}

func coldSearch(b *bench) error {
	const work, dropCaches = "First search from a cold cache", "/proc/sys/vm/drop_caches"
	if os.Geteuid() != 0 {
		fmt.Printf("| %s | needs root | – | – | – | – |\n", work)
		return nil
	}
	t, err := b.terms()
	if err != nil {
		return err
	}
	// Pages that earlier searches have mapped would survive the drop.
	if b.shared != nil {
		if err := b.shared.unmount(); err != nil {
			return err
		}
		b.shared = nil
	}
	m, err := b.corpusMount()
	if err != nil {
		return err
	}
	drop := func() error {
		unix.Sync()
		return os.WriteFile(dropCaches, []byte("3"), 0)
	}
	if err := drop(); err != nil {
		return err
	}
	hits, seconds, err := b.search(m, t.Rare[0])
	if err != nil {
		return err
	}
	var peer output
	if installed("rg") {
		if err := drop(); err != nil {
			return err
		}
		if peer, err = b.ripgrep("-liw", t.Rare[0]); err != nil {
			return err
		}
	}
	if err := agree(t.Rare[0], hits, peer.split(0), nil); err != nil {
		return err
	}
	b.report(result{work, inSeconds, seconds, peer.seconds, "rg", target{speedup: true}})
	return nil
}
