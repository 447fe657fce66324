package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

func againstRecoll(b *bench) error {
	name := "part-" + b.tag
	dir, err := b.kept(name, b.copyPart)
	if err != nil {
		return err
	}
	part, err := b.warm(dir)
	if err != nil {
		return err
	}
	times, err := b.race(b.slowRuns, 0, new(indexing).trial(b, name, dir, part.files), b.recollTrial(dir, part.files))
	if err != nil {
		return err
	}
	b.report(result{fmt.Sprintf("First index of a part, %d files", part.files), inSeconds, times[0], times[1], "Recoll", timesAsFast(30)})
	return nil
}

// copyPart copies Documentation, fs and net, or all of a corpus that lacks them.
// Each name gains ".txt", which makes Recoll read the file as text without a
// helper program. Hard links would do, but for changing the corpus's ctimes.
func (b *bench) copyPart(dir string) error {
	corpus, err := surveyOf(b.corpus)
	if err != nil {
		return err
	}
	whole := !exists(filepath.Join(b.corpus, "Documentation"))
	for _, path := range corpus.regular {
		if top, _, _ := strings.Cut(path, "/"); !whole && !slices.Contains([]string{"Documentation", "fs", "net"}, top) {
			continue
		}
		data, err := os.ReadFile(filepath.Join(b.corpus, path))
		if err != nil {
			return err
		}
		if err := writeFile(filepath.Join(dir, path+".txt"), data); err != nil {
			return err
		}
	}
	return nil
}

func writeFile(path string, data []byte) error {
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, data, 0o644))
}

func (b *bench) recollTrial(dir string, files int) trial {
	if b.skipSlowPeers || !installed("recollindex") {
		return nil
	}
	return func(int) (float64, error) {
		home := b.path("recoll")
		settings := fmt.Appendf(nil, "topdirs = %q\nskippedNames =\nnoContentSuffixes =\nnoaspell = 1\n"+
			"defaultcharset = UTF-8\ntextfilemaxmbs = -1\nloglevel = 1\n", dir)
		if err := errors.Join(os.RemoveAll(home), writeFile(filepath.Join(home, "recoll.conf"), settings)); err != nil {
			return 0, err
		}
		out, err := b.command("recollindex", "-c", home)
		if err != nil {
			return 0, err
		}
		found, err := b.command("recollq", "-c", home, "-b", "-n", "0-1000000", "mime:text/plain")
		// Recoll gives up on the few files that are binary.
		if got := len(found.split('\n')); err == nil && got < files*98/100 {
			err = fmt.Errorf("only %d of %d files are text to Recoll", got, files)
		}
		return out.seconds, err
	}
}
