package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

// mostMemory is the target for the indexer's peak, in bytes.
const mostMemory = 400e6

// indexing collects what first indexes cost besides time.
type indexing struct {
	// rest has each mount lie idle for a while, which does not count, and idles has its memory then.
	rest                bool
	peaks, idles, disks []float64
}

// trial counts until unmount has returned, when the index is surely durable.
func (x *indexing) trial(b *bench, name, source string, files int) trial {
	return func(int) float64 {
		check(os.RemoveAll(b.indexPath(name)))
		var m *mount
		seconds := timed(func() { m = b.mount(name, source, "--read-only") })
		s := m.status()
		expect(s.Files == files, "the index of %s has %d files, not %d", source, s.Files, files)
		x.peaks = append(x.peaks, memory(s.IndexerPID, "VmHWM"))
		if x.rest {
			x.idles = append(x.idles, m.idleMemory())
		}
		seconds += timed(func() { check(m.unmount()) })
		x.disks = append(x.disks, surveyOf(b.indexPath(name)).allocated)
		return seconds
	}
}

// warm reads every file, so that whoever goes first does not pay for the disk.
func (b *bench) warm(dir string) survey {
	b.command("find", dir, "-type", "f", "-exec", "sh", "-c", `cat "$@" >/dev/null`, "sh", "{}", "+")
	return surveyOf(dir)
}

func firstIndex(b *bench) {
	corpus := b.warm(b.corpus)
	var x indexing
	times := b.race(b.slowRuns, 0, x.trial(b, b.tag, b.corpus, corpus.files), b.fts5Trial(len(corpus.regular)))
	work := fmt.Sprintf("First index of %d files", corpus.files)
	b.report(result{work, inSeconds, times[0], times[1], "FTS5", atMost(1)})
	b.report(result{"Indexer's peak memory", inBytes, percentile(x.peaks, 50), mostMemory, "limit", atMost(1)})
	b.report(result{"Index on disk", inBytes, percentile(x.disks, 50), corpus.bytes, "corpus", atMost(0.35)})
}

func (b *bench) fts5Trial(files int) trial {
	if b.skipSlowPeers || !installed("sqlite3") {
		return nil
	}
	return func(int) float64 {
		db := b.path("fts5.db")
		check(os.RemoveAll(db))
		check(os.RemoveAll(db + "-journal"))
		out := b.command("sqlite3", db, `BEGIN;
			CREATE VIRTUAL TABLE t USING fts5(body, content='', detail=none);
			INSERT INTO t SELECT CAST(data AS TEXT) FROM fsdir('`+strings.ReplaceAll(b.corpus, "'", "''")+`')
				WHERE mode & 0xF000 = 0x8000;
			COMMIT; SELECT count(*) FROM t_docsize;`)
		got := strings.TrimSpace(out.text)
		expect(got == strconv.Itoa(files), "FTS5 indexed %s files, not %d", got, files)
		return out.seconds
	}
}

func (b *bench) rescanTrial(m *mount) trial {
	return b.commandTrial(b.dowsefs, "wait", "--rescan", m.dir)
}

func findWithStat(dir string) []string { return []string{"find", dir, "-printf", `%s %T@\n`} }

func rescan(b *bench) {
	m := b.corpusMount()
	times := b.race(b.runs, userGap, b.rescanTrial(m), b.commandTrial(findWithStat(b.corpus)...))
	b.report(result{"Rescan, nothing changed", inSeconds, times[0], times[1], "find", atMost(1)})
}
