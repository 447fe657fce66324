package main

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"time"
)

func manyClients(b *bench) error {
	const clients, writers, length = 32, 4, 5 * time.Second
	t, m, err := b.mountTree(b.scaled(100_000), 100)
	if err != nil {
		return err
	}
	search := func(n int) error { return b.awaitHit(m.folder(needle(t.pick(n))), needleFile(t.pick(n))) }
	write := func(n int) error {
		word, _, err := m.writeWord(n)
		if err != nil {
			return err
		}
		return b.awaitHit(m.folder(word), fileOf(word))
	}
	samples, errs := make([][]float64, clients+writers), make([]error, clients+writers)
	var group sync.WaitGroup
	start := time.Now()
	for i := range samples {
		work := search
		if i >= clients {
			work = write
		}
		group.Go(func() {
			for n := i; errs[i] == nil && time.Since(start) < length; n += clients {
				seconds, err := timed(func() error { return work(n) })
				samples[i], errs[i] = append(samples[i], seconds), cmp.Or(err, b.ctx.Err())
			}
		})
	}
	group.Wait()
	if err := cmp.Or(errs...); err != nil {
		return err
	}
	searches, writes := slices.Concat(samples[:clients]...), slices.Concat(samples[clients:]...)
	b.report(result{
		work: fmt.Sprintf("%d clients searching while %d write %d files, no miss", clients, writers, len(writes)),
		unit: func(v float64) string { return figure(v) + " searches/s" },
		ours: float64(len(searches)) / time.Since(start).Seconds(),
	})
	b.report(result{work: "Their searches, p99", unit: inSeconds, ours: percentile(searches, 99)})
	return nil
}
