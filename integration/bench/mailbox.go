package main

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/zeebo/blake3"
)

// writeMessage writes one of 2 KB, whose words are as unevenly common as those of a language.
func writeMessage(out io.Writer, number int, words *rand.Zipf) {
	message := fmt.Appendf(nil, "From ann@example.org Mon Mar  3 10:00:00 2025\nFrom: user%d@example.org\nTo: ann@example.org\n"+
		"Subject: Number %d\nDate: Mon, 3 Mar %d 10:%02d:00 +0000\n\n%s\n", number%500, number, 2000+number%25, number%60, needle(number))
	for range 22 {
		for range 12 {
			message = fmt.Appendf(message, "word%x ", words.Uint64())
		}
		message = append(message, '\n')
	}
	must(out.Write(append(message, '\n')))
}

func mailbox(b *bench) {
	messages, source := b.scaled(500_000), b.path("mailbox")
	words := rand.NewZipf(rand.New(rand.NewPCG(1, 1)), 1.1, 1, 200_000)
	writeFile(filepath.Join(source, "Inbox"), nil)
	b.rowCleanup.add(func() error { return os.RemoveAll(source) })
	appendTo := func(folder string, from, to int) {
		file := must(os.OpenFile(filepath.Join(folder, "Inbox"), os.O_WRONLY|os.O_APPEND, 0))
		out := bufio.NewWriter(file)
		for number := from; number < to; number++ {
			writeMessage(out, number, words)
		}
		check(out.Flush())
		check(file.Close())
	}
	appendTo(source, 0, messages)
	size := b.warm(source).bytes
	check(os.RemoveAll(b.indexPath("mailbox")))
	var m *mount
	first := timed(func() { m = b.mount("mailbox", source) })
	work := fmt.Sprintf("Mailbox: first index of %d messages, %s", messages, inBytes(size))
	b.report(result{work: work, unit: inSeconds, ours: first})
	peak := memory(m.status().IndexerPID, "VmHWM")
	b.report(result{"Mailbox: indexer's peak memory", inBytes, peak, mostMemory, "limit", atMost(1)})

	resultOf := func(number int) string { return m.folder(needle(number) + " view=parts") }
	pick := func(run int) int { return (run + 1) * 7919 * 13 % messages }
	find := func(run int) float64 { return b.listing("-U", resultOf(pick(run)), 1) }
	open := func(run int) float64 {
		return b.command("cat", filepath.Join(resultOf(pick(run)), fmt.Sprintf("Number %d.eml", pick(run)))).seconds
	}
	scan := func(run int) float64 {
		return b.command("grep", "-cw", needle(pick(run)), filepath.Join(source, "Inbox")).seconds
	}
	times := b.race(b.runs, userGap, find, open, scan)
	b.report(result{"Mailbox: the message with a rare word", inSeconds, times[0], times[2], "grep", timesAsFast(1)})
	b.report(result{"Mailbox: opening it", inSeconds, times[1], times[2], "grep", timesAsFast(10)})

	grow := func(run int) float64 {
		appendTo(m.dir, messages+run, messages+run+1)
		return timed(func() { b.awaitHit(m.folder("text="+needle(messages+run)), "Inbox") })
	}
	hash := func(int) float64 {
		file := must(os.Open(filepath.Join(source, "Inbox")))
		defer file.Close()
		return timed(func() { must(io.CopyBuffer(blake3.New(), struct{ io.Reader }{file}, make([]byte, 128<<10))) })
	}
	times = b.race(b.runs, userGap, grow, hash)
	b.report(result{"Mailbox: an appended message, close to listed", inSeconds, times[0], times[1], "hashing it", atMost(2)})
}
