package main

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// manyNames indexes the names and metadata of empty files, of which no two have the same name.
func manyNames(b *bench) {
	t := tree{name: "names", files: b.scaled(10_000_000), perFolder: 100}
	t.dir = b.kept(fmt.Sprint("names-", t.files), func(root string) {
		for i := range t.files {
			folder := filepath.Join(root, t.folderOf(i))
			if i%t.perFolder == 0 {
				check(os.MkdirAll(folder, 0o755))
				check(b.ctx.Err())
			}
			check(unix.Mknod(filepath.Join(folder, needleFile(i)), unix.S_IFREG|0o644, 0))
		}
	})
	check(os.RemoveAll(b.indexPath(t.name)))
	var m *mount
	first := timed(func() { m = b.mount(t.name, t.dir, "--mode", "shallow") })
	s := m.status()
	expect(s.Files == t.files, "the index has %d files, not %d", s.Files, t.files)
	b.report(result{work: fmt.Sprintf("First index of %d names", t.files), unit: inSeconds, ours: first})
	b.report(result{work: "Their peak memory", unit: inBytes, ours: memory(s.IndexerPID, "VmHWM")})
	b.report(result{"Anonymous memory for each, when idle", inBytes, m.idleMemory() / float64(t.files), treeShare, "limit", atMost(1)})
	check(m.unmount())

	search := func(run int) float64 { return b.listing("-U", m.folder("name="+needleFile(t.pick(run))), 1) }
	startUp := timed(func() {
		m = b.start(&b.rowCleanup, t.name, t.dir)
		for m.status().Phase == "opening" { // a search would give up on that after 5 s
			b.pause(100 * time.Millisecond)
		}
		b.awaitHit(m.folder("name="+needleFile(0)), needleFile(0))
	})
	b.report(result{work: "From mounting again to a first hit", unit: inSeconds, ours: startUp})
	b.report(result{work: "From then until all are checked", unit: inSeconds, ours: timed(m.wait)})
	b.report(result{work: "A name among them", unit: inSeconds, ours: b.race(b.runs, userGap, search)[0]})
}
