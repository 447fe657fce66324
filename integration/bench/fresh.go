package main

import (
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
func (b *bench) corpusCopy() string {
	dir := b.kept("copy-"+b.tag, func(dir string) { b.command("cp", "-a", b.corpus, dir) })
	check(os.RemoveAll(filepath.Join(dir, scratch)))
	return dir
}

func freshWhenIdle(b *bench) {
	m := b.mount("copy-"+b.tag, b.corpusCopy())
	samples := m.sampleWrites(freshSamples, nil)
	work := fmt.Sprintf("Close to listed, idle, p99 of %d", len(samples))
	b.reportAgainstRipgrep(work, percentile(samples, 99), atMost(0.05))
}

func freshWhenBusy(b *bench) {
	check(os.RemoveAll(b.indexPath("busy")))
	m := b.start(&b.rowCleanup, "busy", b.corpusCopy())
	samples := m.sampleWrites(freshSamples, func() bool { return m.status().State == "idle" })
	check(m.unmount()) // indexing must not slow ripgrep down
	work := fmt.Sprintf("Close to listed, first index, p99 of %d", len(samples))
	b.reportAgainstRipgrep(work, percentile(samples, 99), atMost(0.25))
}

// sampleWrites ends early when its time is up, or when over says so.
func (m *mount) sampleWrites(n int, over func() bool) (samples []float64) {
	for start := time.Now(); len(samples) < n && time.Since(start) < freshBudget; {
		samples = append(samples, m.writeAndFind(len(samples)))
		if over != nil && len(samples)%10 == 0 && over() {
			break
		}
		m.b.pause(10 * time.Millisecond)
	}
	return samples
}

// writeAndFind makes a file that holds a new word, and returns the seconds from its close until it is listed.
func (m *mount) writeAndFind(writer int) float64 {
	word := fmt.Sprintf("new%dx%d", time.Now().UnixNano(), writer)
	name := word[1:] + ".txt" // without the word's start, so that only the content can match
	check(os.MkdirAll(filepath.Join(m.dir, scratch), 0o755))
	f := must(os.Create(filepath.Join(m.dir, scratch, name)))
	_, err := f.WriteString("a note about " + word + "\n")
	return timed(func() {
		check(errors.Join(err, f.Close()))
		m.b.awaitHit(m.folder(word), name)
	})
}

// awaitHit lists a result folder until it has the hit. Lacking it without
// saying so breaks the promise that closed means findable.
func (b *bench) awaitHit(folder, hit string) {
	for start := time.Now(); ; b.pause(time.Millisecond) {
		names := readNames(folder)
		if slices.Contains(names, hit) {
			return
		}
		expect(slices.Contains(names, incomplete), "%s misses %s and has no %s", folder, hit, incomplete)
		expect(time.Since(start) < time.Minute, "%s does not list %s after a minute", folder, hit)
	}
}

func readNames(dir string) []string {
	f := must(os.Open(dir))
	defer f.Close()
	return must(f.Readdirnames(0))
}

func renameFolder(b *bench) {
	t, m := b.mountTree(b.scaled(100_000), 100)
	from, to := filepath.Join(m.dir, "top"), filepath.Join(m.dir, "moved")
	times := b.race(b.runs, 0, func(run int) float64 {
		seconds := timed(func() {
			check(os.Rename(from, to))
			b.awaitHit(filepath.Join(to, ".search", needle(t.pick(run))), needleFile(t.pick(run)))
		})
		from, to = to, from
		m.wait()
		return seconds
	})
	// Moved back behind the mount, the tree would cost the next row a long scan.
	if b.runs%2 == 1 {
		check(os.Rename(from, to))
		m.wait()
	}
	check(m.unmount())
	b.reportAgainstRipgrep(fmt.Sprintf("Renaming a folder of %d files", t.files), times[0], atMost(0.1))
}
