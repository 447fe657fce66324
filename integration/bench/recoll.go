package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

func againstRecoll(b *bench) {
	name := "part-" + b.tag
	dir := b.kept(name, b.copyPart)
	files := b.warm(dir).files
	times := b.race(b.slowRuns, 0, new(indexing).trial(b, name, dir, files), b.recollTrial(dir, files))
	work := fmt.Sprintf("First index of a part, %d files", files)
	b.report(result{work, inSeconds, times[0], times[1], "Recoll", timesAsFast(30)})
}

// copyPart copies Documentation, fs and net, or all of a corpus that lacks them.
// Each name gains ".txt", which makes Recoll read the file as text without a
// helper program. Hard links would do, but for changing the corpus's ctimes.
func (b *bench) copyPart(dir string) {
	whole := !exists(filepath.Join(b.corpus, "Documentation"))
	for _, path := range surveyOf(b.corpus).regular {
		top, _, _ := strings.Cut(path, "/")
		if whole || slices.Contains([]string{"Documentation", "fs", "net"}, top) {
			data := must(os.ReadFile(filepath.Join(b.corpus, path)))
			writeFile(filepath.Join(dir, path+".txt"), data)
		}
	}
}

func (b *bench) recollTrial(dir string, files int) trial {
	if b.skipSlowPeers || !installed("recollindex") {
		return nil
	}
	return func(int) float64 {
		home := b.path("recoll")
		settings := fmt.Appendf(nil, "topdirs = %q\nskippedNames =\nnoContentSuffixes =\nnoaspell = 1\n"+
			"defaultcharset = UTF-8\ntextfilemaxmbs = -1\nloglevel = 1\n", dir)
		check(os.RemoveAll(home))
		writeFile(filepath.Join(home, "recoll.conf"), settings)
		out := b.command("recollindex", "-c", home)
		found := b.command("recollq", "-c", home, "-b", "-n", "0-1000000", "mime:text/plain")
		got := len(found.split('\n'))
		// Recoll gives up on the few files that are binary.
		expect(got >= files*98/100, "only %d of %d files are text to Recoll", got, files)
		return out.seconds
	}
}
