package main

import (
	"encoding/base64"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
)

// longLine indexes one line of base64, in which hardly a word comes twice.
func longLine(b *bench) {
	size := int64(b.scaled(300_000_000))
	source := b.kept(fmt.Sprint("line-", size), func(root string) {
		writeFile(filepath.Join(root, "line.txt"), nil)
		file := must(os.Create(filepath.Join(root, "line.txt")))
		must(file.WriteString(needle(0) + " "))
		must(io.CopyN(base64.NewEncoder(base64.StdEncoding, file), rand.NewChaCha8([32]byte{}), size/4*3))
		check(file.Close())
	})
	check(os.RemoveAll(b.indexPath("line")))
	var m *mount
	seconds := timed(func() { m = b.mount("line", source) })
	b.listing("-U", m.folder(needle(0)), 1)
	b.report(result{work: fmt.Sprintf("One line of %s of base64: first index", inBytes(float64(size))), unit: inSeconds, ours: seconds})
	b.report(result{"Its peak memory", inBytes, memory(m.status().IndexerPID, "VmHWM"), mostMemory, "limit", atMost(1)})
	b.report(result{"Its index on disk", inBytes, surveyOf(m.index).allocated, float64(size), "the line", target{}})
}

// sharedSnippet asks for the snippets of many names of one long text, whose match is at its end.
func sharedSnippet(b *bench) {
	names := b.scaled(1000)
	source := b.kept(fmt.Sprint("copies-", names), func(root string) {
		first := filepath.Join(root, needleFile(0))
		writeFile(first, []byte(strings.Repeat("nothing here\n", b.scaled(400_000))+needle(0)))
		for i := 1; i < names; i++ {
			check(os.Link(first, filepath.Join(root, needleFile(i))))
		}
	})
	m := b.mount("copies", source)
	search := func(query string) trial { return b.commandTrial(b.dowsefs, "search", m.dir, "--snippets", query) }
	times := b.race(b.runs, userGap, search(needle(0)), search(needle(0)+" limit=1"))
	b.report(result{fmt.Sprintf("Snippets of %d names of one long text", names), inSeconds, times[0], times[1], "of one name", atMost(2)})
}
