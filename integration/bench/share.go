package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"dowsefs/integration/internal/slowshare"
)

// roundTrip is what each call to a share takes.
const roundTrip = 5 * time.Millisecond

// share is a generated tree behind a slow link.
type share struct {
	*slowshare.Share
	b      *bench
	server tree
	// name is that of its index, and dir is where the share is mounted.
	name, dir string
	queries   int
}

// share mounts a tree until the end of the row, and removes its old index.
func (b *bench) share(server tree) *share {
	s := &share{b: b, server: server, name: "share-" + server.name, dir: b.path("share-" + server.name)}
	check(os.RemoveAll(b.indexPath(s.name)))
	check(os.MkdirAll(s.dir, 0o755))
	s.Share = must(slowshare.Mount(server.dir, s.dir, roundTrip))
	b.rowCleanup.add(s.Unmount)
	return s
}

// indexedMount returns a mount that has caught up, which it does without the delay.
func (s *share) indexedMount(flags ...string) *mount {
	s.SetDelay(0)
	defer s.SetDelay(roundTrip)
	return s.b.mount(s.name, s.dir, flags...)
}

// traffic has the seconds and the calls of several runs.
type traffic struct{ seconds, calls, inFlight []float64 }

// measure adds a run of some work, which starts when the kernel's caches of the share have lapsed.
func (s *share) measure(c *traffic, work func()) {
	s.b.pause(userGap)
	s.Reset()
	c.seconds = append(c.seconds, timed(work))
	counts := s.Counts()
	c.calls = append(c.calls, float64(counts.Total()))
	c.inFlight = append(c.inFlight, float64(counts.MostInFlight))
}

func median(samples []float64) float64 { return percentile(samples, 50) }

func inCalls(v float64) string { return figure(v) + " calls" }

// ripgrep gives no run where that is not installed.
func (s *share) ripgrep() (c traffic) {
	if !installed("rg") {
		return c
	}
	s.measure(&c, func() {
		got := len(s.b.lookup("rg", "-liw", "--no-ignore", sharedWord(0), s.dir).split('\n'))
		expect(got == s.server.files, "rg finds %d files on the share, not %d", got, s.server.files)
	})
	return c
}

func (b *bench) smallShare() *share { return b.share(b.tree(b.scaled(1000), 20)) }

// wideShare has a folder for each file.
func (b *bench) wideShare() *share { return b.share(b.tree(b.scaled(10_000), 1)) }

// firstIndex measures runs from nothing until the mount has caught up.
func (s *share) firstIndex() (c traffic) {
	for range s.b.slowRuns {
		check(os.RemoveAll(s.b.indexPath(s.name)))
		var m *mount
		s.measure(&c, func() { m = s.b.mount(s.name, s.dir, "--no-watch") })
		got := m.status().Files
		expect(got == s.server.files, "the index of the share has %d files, not %d", got, s.server.files)
		check(m.unmount())
	}
	return c
}

// callsWithOneFile are those of the first index of a share with the same folders, and a single file.
func (s *share) callsWithOneFile() float64 {
	bare := tree{name: s.server.name + "-bare", files: 1}
	bare.dir = s.b.kept(bare.name, func(root string) {
		for file := range s.server.files {
			check(os.MkdirAll(filepath.Join(root, s.server.folderOf(file)), 0o755))
		}
		writeFile(filepath.Join(root, firstFolder, needleFile(0)), []byte(needle(0)))
	})
	return median(s.b.share(bare).firstIndex().calls)
}

func shareFirstIndex(b *bench) {
	s := b.smallShare()
	ours, rg := s.firstIndex(), s.ripgrep()
	calls, files := median(ours.calls), float64(s.server.files)
	work := fmt.Sprintf("Share: first index of %d small files", s.server.files)
	b.report(result{work, inSeconds, median(ours.seconds), median(rg.seconds), "rg", target{}})
	each := (calls - s.callsWithOneFile()) / (files - 1)
	b.report(result{"Share: calls for each further file", inCalls, each, 4, "limit", atMost(1)})
	b.report(result{"Share: all calls, divided by the files", inCalls, calls / files, median(rg.calls) / files, "rg", target{}})
	b.report(result{"Share: most in flight", inCalls, median(ours.inFlight), 16, "least", noLess})
}

func shareRescan(b *bench) {
	s := b.smallShare()
	m := s.indexedMount("--no-watch")
	var ours, find traffic
	for range b.runs {
		s.measure(&ours, func() { b.command(b.dowsefs, "wait", "--rescan", m.dir) })
		s.measure(&find, func() { b.command(findWithStat(s.dir)...) })
	}
	b.report(result{"Share: rescan", inSeconds, median(ours.seconds), median(find.seconds), "find", atMost(1)})
	b.report(result{"Share: calls of a rescan", inCalls, median(ours.calls), median(find.calls), "find", atMost(1)})
}

// searcher is a user who lists hits.
type searcher struct {
	name string
	// mountFlags are what the mount needs for it, and prefix runs a command as that user.
	mountFlags, prefix []string
}

func searchers() []searcher {
	all := []searcher{{name: "the owner"}}
	if os.Geteuid() == 0 && installed("setpriv") {
		asNobody := []string{"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"}
		all = append(all, searcher{"another user", []string{"--allow-other"}, asNobody})
	}
	return all
}

// listHits measures ls on a result. It starts inside the mount, since the work folder may be private.
func (s *share) listHits(m *mount, who searcher, flags, query string, hits int) (c traffic) {
	for range s.b.runs {
		// A limit that is never reached makes the query a new one.
		s.queries++
		folder := filepath.Join(".search", query+" limit="+strconv.Itoa(hits+s.queries))
		argv := slices.Concat([]string{"env", "-C", m.dir}, who.prefix, []string{"ls", flags, folder})
		s.measure(&c, func() { expectEntries(s.b.command(argv...), flags, folder, hits) })
	}
	return c
}

func shareSearch(b *bench) {
	s := b.smallShare()
	rg, hits := s.ripgrep(), s.server.files
	var find traffic
	s.measure(&find, func() { b.command("find", s.dir, "-type", "f", "-exec", "ls", "-lU", "{}", "+") })
	for _, who := range searchers() {
		m := s.indexedMount(append(who.mountFlags, "--no-watch")...)
		short := s.listHits(m, who, "-U", sharedWord(0), hits)
		long := s.listHits(m, who, "-lU", sharedWord(0), hits)
		check(m.unmount())
		work := fmt.Sprintf("%d hits, for %s", hits, who.name)
		b.report(result{"Share: " + work, inSeconds, median(short.seconds), 1, "limit", atMost(1)})
		speedup := target{speedup: true}
		b.report(result{"Share: the same", inSeconds, median(short.seconds), median(rg.seconds), "rg", speedup})
		const peer = "find with ls -l"
		b.report(result{"Share: ls -l of them", inSeconds, median(long.seconds), median(find.seconds), peer, target{}})
		b.report(result{"Share: its calls", inCalls, median(long.calls), median(find.calls), peer, target{}})
	}
}

// shareScatteredSearch is the worst case for rights, since no two hits have a folder in common.
func shareScatteredSearch(b *bench) {
	s := b.wideShare()
	hits := (s.server.files + 9) / 10
	for _, who := range searchers() {
		m := s.indexedMount(append(who.mountFlags, "--no-watch")...)
		c := s.listHits(m, who, "-U", "name=*0.txt", hits)
		check(m.unmount())
		work := fmt.Sprintf("Share: %d hits in as many folders, for %s", hits, who.name)
		b.report(result{work, inSeconds, median(c.seconds), 1, "limit", atMost(1)})
	}
}
