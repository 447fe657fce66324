package main

import (
	"fmt"
	"path/filepath"
	"strings"
)

func firstPage(b *bench) {
	files := b.scaled(100_000)
	_, m := b.mountTree(files, 100)
	var size int
	page := func(run int) float64 {
		out := b.command("cat", filepath.Join(m.folder("@results"), sharedWord(run)+".html"))
		text := strings.Join(out.split('\n'), "\n")
		expect(strings.Contains(strings.ReplaceAll(text, ",", ""), fmt.Sprint(files, " hits")), "the page does not have %d hits", files)
		size = max(size, len(text))
		return out.seconds
	}
	listing := func(run int) float64 { return b.listing("-U", m.folder(sharedWord(run)), files) }
	times := b.race(min(b.runs, sharedWords), userGap, page, listing)
	inKB := func(bytes float64) string { return figure(bytes/1000) + " KB" }
	b.report(result{fmt.Sprintf("The first page of %d hits", files), inSeconds, times[0], times[1], "ls -U", atMost(2)})
	b.report(result{"Its size", inKB, float64(size), 300_000, "limit", atMost(1)})
}
