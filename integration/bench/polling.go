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
	// pollSamples is the number of folders that change at once. They lie far apart, so the last to
	// be found has waited for nearly a whole round.
	pollSamples = 20
	pollLimit   = 5 * time.Minute
)

func sharePolling(b *bench) {
	s := b.wideShare()
	m := s.indexedMount()
	var idle traffic
	s.measure(&idle, func() { b.pause(time.Duration(min(b.scale, 1) * float64(time.Minute))) })

	added, edited := fmt.Sprintf("added%d", time.Now().UnixNano()), fmt.Sprintf("edited%d", time.Now().UnixNano())
	for i := range pollSamples {
		file := i * s.server.files / pollSamples
		path := filepath.Join(s.server.dir, s.server.folderOf(file), scratch)
		b.rowCleanup.add(func() error { return os.RemoveAll(path) })
		writeFile(path, []byte(added))
		// In another folder, whose own times stay as they are.
		file = (file + s.server.files/pollSamples/2 + 1) % s.server.files
		b.appendUntilEnd(filepath.Join(s.server.dir, s.server.folderOf(file), needleFile(file)), " "+edited)
	}
	changed := time.Now()
	for _, change := range []struct{ name, word string }{{"a new file", added}, {"an edit in place", edited}} {
		const label = "Share: polling finds %s among %d folders, worst of %d"
		work := fmt.Sprintf(label, change.name, s.server.files, pollSamples)
		if !m.awaitHits(change.word, pollSamples, changed.Add(pollLimit)) {
			work += ", given up"
		}
		b.report(result{work, inSeconds, time.Since(changed).Seconds(), 60, "limit", atMost(1)})
	}
	perSecond := func(v float64) string { return inCalls(v) + "/s" }
	b.report(result{work: "Share: load of that polling", unit: perSecond, ours: idle.calls[0] / idle.seconds[0]})
}

// appendUntilEnd adds to a file, and takes that back at the end of the row.
func (b *bench) appendUntilEnd(path, text string) {
	size := must(os.Stat(path)).Size()
	b.rowCleanup.add(func() error { return os.Truncate(path, size) })
	f := must(os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0))
	_, err := f.WriteString(text)
	check(errors.Join(err, f.Close()))
}

// awaitHits reports whether a query has so many hits before a deadline.
func (m *mount) awaitHits(query string, want int, deadline time.Time) bool {
	for {
		hits := slices.DeleteFunc(readNames(m.folder(query)), func(name string) bool { return name == incomplete })
		if len(hits) == want || time.Now().After(deadline) {
			return len(hits) == want
		}
		m.b.pause(time.Second / 2)
	}
}
