package main

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"time"
)

func manyClients(b *bench) {
	const clients, writers, length = 32, 4, 5 * time.Second
	t, m := b.mountTree(b.scaled(100_000), 100)
	search := func(n int) float64 {
		return timed(func() { b.awaitHit(m.folder(needle(t.pick(n))), needleFile(t.pick(n))) })
	}
	samples, errs := make([][]float64, clients+writers), make([]error, clients+writers)
	var group sync.WaitGroup
	start := time.Now()
	for i := range samples {
		work := search
		if i >= clients {
			work = m.writeAndFind
		}
		repeat := func() {
			for n := i; time.Since(start) < length; n += clients {
				samples[i] = append(samples[i], work(n))
				check(b.ctx.Err())
			}
		}
		group.Go(func() { errs[i] = attempt(repeat) })
	}
	group.Wait()
	check(cmp.Or(errs...))
	searches, writes := slices.Concat(samples[:clients]...), slices.Concat(samples[clients:]...)
	b.report(result{
		work: fmt.Sprintf("%d clients searching while %d write %d files, no miss", clients, writers, len(writes)),
		unit: func(v float64) string { return figure(v) + " searches/s" },
		ours: float64(len(searches)) / time.Since(start).Seconds(),
	})
	b.report(result{work: "Their searches, p99", unit: inSeconds, ours: percentile(searches, 99)})
}
