package main

import (
	"errors"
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

type costs struct{ index, peak, rescan, rare, update float64 }

func growth(b *bench) error {
	few := b.scaled(100_000)
	many := 10 * few
	small, err := b.costsAt(few)
	if err != nil {
		return err
	}
	large, err := b.costsAt(many)
	if err != nil {
		return err
	}
	at, peer := fmt.Sprintf(" at %d files", many), fmt.Sprintf("at %d", few)
	b.report(result{"First index" + at, inSeconds, large.index, small.index, peer, atMost(10)})
	b.report(result{"Rescan" + at, inSeconds, large.rescan, small.rescan, peer, atMost(10)})
	b.report(result{"Peak memory" + at, inBytes, large.peak, small.peak + float64(treeShare*(many-few)),
		fmt.Sprintf("%s %s, plus %d B a further file", inBytes(small.peak), peer, treeShare), atMost(1)})
	b.report(result{"A rare word" + at, inSeconds, large.rare, small.rare, peer, atMost(aboutTheSame)})
	b.report(result{"A single update" + at, inSeconds, large.update, small.update, peer, atMost(aboutTheSame)})
	return nil
}

func (b *bench) costsAt(files int) (c costs, err error) {
	t, err := b.tree(files, 100)
	if err != nil {
		return c, err
	}
	if _, err := b.warm(t.dir); err != nil {
		return c, err
	}
	var x indexing
	index, err := b.race(b.slowRuns, 0, x.trial(b, t.name, t.dir, files))
	if err != nil {
		return c, err
	}
	m, err := b.mount(t.name, t.dir)
	if err != nil {
		return c, err
	}
	times, err := b.race(b.runs, 0, b.rescanTrial(m), b.needleTrial(t, m))
	if err != nil {
		return c, err
	}
	updates, err := m.sampleWrites(50, nil)
	return costs{index[0], percentile(x.peaks, 50), times[0], times[1], percentile(updates, 50)}, errors.Join(err, m.unmount())
}

func ephemeralMemory(b *bench) error {
	t, err := b.tree(10*b.scaled(100_000), 100)
	if err != nil {
		return err
	}
	m, err := b.mount("ephemeral", t.dir, "--ephemeral")
	if err != nil {
		return err
	}
	// At rest, the scan's garbage has been given back.
	if err := b.pause(5 * time.Second); err != nil {
		return err
	}
	s, err := m.status()
	if err != nil {
		return err
	}
	if s.Files != t.files {
		return fmt.Errorf("the ephemeral index has %d files, not %d", s.Files, t.files)
	}
	total := 0.0
	for pid := range map[int]bool{s.MountPID: true, s.IndexerPID: true} {
		resident, err := memory(pid, "VmRSS")
		if err != nil {
			return err
		}
		total += resident
	}
	entries := s.Files + s.Folders
	b.report(result{fmt.Sprintf("Ephemeral memory, each of %d entries", entries), inBytes, total / float64(entries), treeShare, "limit", atMost(1)})
	return nil
}

func wideFolder(b *bench) error {
	files := b.scaled(500_000)
	t, m, err := b.mountTree(files, files)
	if err != nil {
		return err
	}
	list := func(root string) trial {
		return func(int) (float64, error) { return b.listing("-U", filepath.Join(root, firstFolder), files) }
	}
	times, err := b.race(b.runs, 0, list(m.dir), list(t.dir), b.needleTrial(t, m))
	if err != nil {
		return err
	}
	b.report(result{fmt.Sprintf("ls -U of one folder of %d files", files), inSeconds, times[0], times[1], "bare disk", target{}})
	b.report(result{work: "A rare word in that folder", unit: inSeconds, ours: times[2]})
	return nil
}
