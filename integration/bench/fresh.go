package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"
)

const (
	// scratch is the folder of a source that takes a row's writes.
	scratch      = "bench-scratch"
	incomplete   = "@incomplete.txt"
	freshSamples = 300
	freshBudget  = 10 * time.Second
)

// corpusCopy gives the rows that write a source as large as the corpus.
func (b *bench) corpusCopy() (string, error) {
	dir, err := b.kept("copy-"+b.tag, func(dir string) error { return b.commands([]string{"cp", "-a", b.corpus, dir}) })
	if err != nil {
		return "", err
	}
	return dir, os.RemoveAll(filepath.Join(dir, scratch))
}

func freshWhenIdle(b *bench) error {
	source, err := b.corpusCopy()
	if err != nil {
		return err
	}
	m, err := b.mount("copy-"+b.tag, source)
	if err != nil {
		return err
	}
	samples, err := m.sampleWrites(freshSamples, nil)
	if err != nil {
		return err
	}
	return b.reportAgainstRipgrep(fmt.Sprintf("Close to listed, idle, p99 of %d", len(samples)), percentile(samples, 99), atMost(0.05))
}

func freshWhenBusy(b *bench) error {
	source, err := b.corpusCopy()
	if err := errors.Join(err, os.RemoveAll(b.indexPath("busy"))); err != nil {
		return err
	}
	m, err := b.start(&b.rowCleanup, "busy", source)
	if err != nil {
		return err
	}
	samples, err := m.sampleWrites(freshSamples, func() (bool, error) {
		s, err := m.status()
		return s.State == "idle", err
	})
	// Indexing must not slow ripgrep down.
	if err := errors.Join(err, m.unmount()); err != nil {
		return err
	}
	return b.reportAgainstRipgrep(fmt.Sprintf("Close to listed, first index, p99 of %d", len(samples)), percentile(samples, 99), atMost(0.25))
}

// sampleWrites ends early when its time is up, or when over says so.
func (m *mount) sampleWrites(n int, over func() (bool, error)) (samples []float64, err error) {
	for start := time.Now(); len(samples) < n && time.Since(start) < freshBudget; {
		word, closing, err := m.writeWord(len(samples))
		if err == nil {
			err = m.b.awaitHit(m.folder(word), fileOf(word))
		}
		if err != nil {
			return nil, err
		}
		samples = append(samples, time.Since(closing).Seconds())
		if over != nil && len(samples)%10 == 0 {
			if done, err := over(); done || err != nil {
				return samples, err
			}
		}
		if err := m.b.pause(10 * time.Millisecond); err != nil {
			return nil, err
		}
	}
	return samples, nil
}

// writeWord makes a file that holds a new word, and returns when close began.
func (m *mount) writeWord(writer int) (word string, closing time.Time, err error) {
	word = fmt.Sprintf("new%dx%d", time.Now().UnixNano(), writer)
	if err := os.MkdirAll(filepath.Join(m.dir, scratch), 0o755); err != nil {
		return "", closing, err
	}
	f, err := os.Create(filepath.Join(m.dir, scratch, fileOf(word)))
	if err != nil {
		return "", closing, err
	}
	_, err = f.WriteString("a note about " + word + "\n")
	closing = time.Now()
	return word, closing, errors.Join(err, f.Close())
}

// fileOf leaves out the word's start, so that only the content can match.
func fileOf(word string) string { return word[1:] + ".txt" }

// awaitHit lists a result folder until it has the hit. Lacking it without
// saying so breaks the promise that closed means findable.
func (b *bench) awaitHit(folder, hit string) error {
	for start := time.Now(); time.Since(start) < time.Minute; {
		names, err := readNames(folder)
		switch {
		case err != nil || slices.Contains(names, hit):
			return err
		case !slices.Contains(names, incomplete):
			return fmt.Errorf("%s misses %s and has no %s", folder, hit, incomplete)
		}
		if err := b.pause(time.Millisecond); err != nil {
			return err
		}
	}
	return fmt.Errorf("%s does not list %s after a minute", folder, hit)
}

func readNames(dir string) ([]string, error) {
	f, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	names, err := f.Readdirnames(0)
	return names, cmp.Or(err, f.Close())
}

func renameFolder(b *bench) error {
	t, m, err := b.mountTree(b.scaled(100_000), 100)
	if err != nil {
		return err
	}
	from, to := filepath.Join(m.dir, "top"), filepath.Join(m.dir, "moved")
	times, err := b.race(b.runs, 0, func(run int) (float64, error) {
		seconds, err := timed(func() error {
			if err := os.Rename(from, to); err != nil {
				return err
			}
			return b.awaitHit(filepath.Join(to, ".search", needle(t.pick(run))), needleFile(t.pick(run)))
		})
		from, to = to, from
		return seconds, errors.Join(err, m.wait())
	})
	if err != nil {
		return err
	}
	// Moved back behind the mount, the tree would cost the next row a long scan.
	if b.runs%2 == 1 {
		if err := errors.Join(os.Rename(from, to), m.wait()); err != nil {
			return err
		}
	}
	if err := m.unmount(); err != nil {
		return err
	}
	return b.reportAgainstRipgrep(fmt.Sprintf("Renaming a folder of %d files", t.files), times[0], atMost(0.1))
}
