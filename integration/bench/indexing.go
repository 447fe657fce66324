package main

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
)

// indexing collects what first indexes cost besides time.
type indexing struct{ peaks, disks []float64 }

// trial counts until unmount has returned, when the index is surely durable.
func (x *indexing) trial(b *bench, name, source string, files int) trial {
	return func(int) (float64, error) {
		if err := os.RemoveAll(b.indexPath(name)); err != nil {
			return 0, err
		}
		var peak float64
		seconds, err := timed(func() error {
			m, err := b.mount(name, source, "--read-only")
			if err != nil {
				return err
			}
			s, err := m.status()
			if err != nil {
				return err
			}
			if s.Files != files {
				return fmt.Errorf("the index of %s has %d files, not %d", source, s.Files, files)
			}
			peak, err = memory(s.IndexerPID, "VmHWM")
			return errors.Join(err, m.unmount())
		})
		if err != nil {
			return 0, err
		}
		index, err := surveyOf(b.indexPath(name))
		x.peaks, x.disks = append(x.peaks, peak), append(x.disks, index.allocated)
		return seconds, err
	}
}

// warm reads every file, so that whoever goes first does not pay for the disk.
func (b *bench) warm(dir string) (survey, error) {
	if _, err := b.command("find", dir, "-type", "f", "-exec", "sh", "-c", `cat "$@" >/dev/null`, "sh", "{}", "+"); err != nil {
		return survey{}, err
	}
	return surveyOf(dir)
}

func firstIndex(b *bench) error {
	corpus, err := b.warm(b.corpus)
	if err != nil {
		return err
	}
	var x indexing
	times, err := b.race(b.slowRuns, 0, x.trial(b, b.tag, b.corpus, corpus.files), b.fts5Trial(len(corpus.regular)))
	if err != nil {
		return err
	}
	b.report(result{fmt.Sprintf("First index of %d files", corpus.files), inSeconds, times[0], times[1], "FTS5", atMost(1.5)})
	b.report(result{"Indexer's peak memory", inBytes, percentile(x.peaks, 50), 500e6, "limit", atMost(1)})
	b.report(result{"Index on disk", inBytes, percentile(x.disks, 50), corpus.bytes, "corpus", atMost(0.35)})
	return nil
}

func (b *bench) fts5Trial(files int) trial {
	if b.skipSlowPeers || !installed("sqlite3") {
		return nil
	}
	return func(int) (float64, error) {
		db := b.path("fts5.db")
		if err := errors.Join(os.RemoveAll(db), os.RemoveAll(db+"-journal")); err != nil {
			return 0, err
		}
		out, err := b.command("sqlite3", db, `BEGIN;
			CREATE VIRTUAL TABLE t USING fts5(body, content='', detail=none);
			INSERT INTO t SELECT CAST(data AS TEXT) FROM fsdir('`+strings.ReplaceAll(b.corpus, "'", "''")+`')
				WHERE mode & 0xF000 = 0x8000;
			COMMIT; SELECT count(*) FROM t_docsize;`)
		if got := strings.TrimSpace(out.text); err == nil && got != strconv.Itoa(files) {
			err = fmt.Errorf("FTS5 indexed %s files, not %d", got, files)
		}
		return out.seconds, err
	}
}

func (b *bench) rescanTrial(m *mount) trial {
	return b.commandTrial(b.dowsefs, "wait", "--rescan", m.dir)
}

func findWithStat(dir string) []string { return []string{"find", dir, "-printf", `%s %T@\n`} }

func rescan(b *bench) error {
	m, err := b.corpusMount()
	if err != nil {
		return err
	}
	times, err := b.race(b.runs, userGap, b.rescanTrial(m), b.commandTrial(findWithStat(b.corpus)...))
	if err != nil {
		return err
	}
	b.report(result{"Rescan, nothing changed", inSeconds, times[0], times[1], "find", atMost(1)})
	return nil
}
