package main

import (
	"fmt"
	"path/filepath"
	"time"
)

const (
	// treeShare is the memory, in bytes, that each entry may take.
	treeShare = 100
	// aboutTheSame bounds the growth of work that should not grow.
	aboutTheSame = 1.5
)

type costs struct{ index, peak, idle, rescan, rare, update float64 }

func growth(b *bench) {
	few := b.scaled(100_000)
	many := 10 * few
	small := b.costsAt(few)
	large := b.costsAt(many)
	at, peer := fmt.Sprintf(" at %d files", many), fmt.Sprintf("at %d", few)
	b.report(result{"First index" + at, inSeconds, large.index, small.index, peer, atMost(11)})
	b.report(result{"Rescan" + at, inSeconds, large.rescan, small.rescan, peer, atMost(10)})
	b.report(result{"Peak memory" + at, inBytes, large.peak, small.peak, peer, target{}})
	further := (large.idle - small.idle) / float64(many-few)
	b.report(result{"Anonymous memory for each further file, when idle", inBytes, further, treeShare, "limit", atMost(1)})
	b.report(result{"A rare word" + at, inSeconds, large.rare, small.rare, peer, atMost(aboutTheSame)})
	b.report(result{"A single update" + at, inSeconds, large.update, small.update, peer, atMost(aboutTheSame)})
}

func (b *bench) costsAt(files int) costs {
	t := b.tree(files, 100)
	b.warm(t.dir)
	x := indexing{rest: true}
	index := b.race(b.slowRuns, 0, x.trial(b, t.name, t.dir, files))
	m := b.mount(t.name, t.dir)
	times := b.race(b.runs, 0, b.rescanTrial(m), b.needleTrial(t, m))
	updates := m.sampleWrites(50, nil)
	check(m.unmount())
	return costs{index[0], percentile(x.peaks, 50), percentile(x.idles, 50), times[0], times[1], percentile(updates, 50)}
}

func ephemeralMemory(b *bench) {
	t := b.tree(10*b.scaled(100_000), 100)
	m := b.mount("ephemeral", t.dir, "--ephemeral")
	// At rest, the scan's garbage has been given back.
	b.pause(5 * time.Second)
	s := m.status()
	expect(s.Files == t.files, "the ephemeral index has %d files, not %d", s.Files, t.files)
	total := memory(s.MountPID, "VmRSS") + memory(s.IndexerPID, "VmRSS")
	entries := s.Files + s.Folders
	work := fmt.Sprintf("Ephemeral memory, each of %d entries", entries)
	b.report(result{work, inBytes, total / float64(entries), treeShare, "limit", atMost(1)})
}

func wideFolder(b *bench) {
	files := b.scaled(500_000)
	t, m := b.mountTree(files, files)
	list := func(root string) trial {
		return func(int) float64 { return b.listing("-U", filepath.Join(root, firstFolder), files) }
	}
	times := b.race(b.runs, 0, list(m.dir), list(t.dir), b.needleTrial(t, m))
	work := fmt.Sprintf("ls -U of one folder of %d files", files)
	b.report(result{work, inSeconds, times[0], times[1], "bare disk", target{}})
	b.report(result{work: "A rare word in that folder", unit: inSeconds, ours: times[2]})
}
