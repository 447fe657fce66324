package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// userGap outlasts the kernel's usual one-second caches, as a user's pause does.
const userGap = 1500 * time.Millisecond

var mirrorKinds = []string{"dowsefs", "bindfs", "mergerfs"}

// archive packs the first few thousand files of the corpus.
func (b *bench) archive() (path string, files int) {
	corpus := surveyOf(b.corpus)
	files = min(b.scaled(4000), len(corpus.regular))
	path = b.kept(fmt.Sprintf("sample-%s-%d.tar", b.tag, files), func(path string) {
		writeFile(path+".list", []byte(strings.Join(corpus.regular[:files], "\x00")))
		b.command("tar", "cf", path, "-C", b.corpus, "--null", "-T", path+".list")
	})
	return path, files
}

func (b *bench) extract(archive, dir string) output {
	return b.command("tar", "xf", archive, "--no-same-owner", "-C", dir)
}

// repositories returns mirrors of a committed sample, and its number of files.
func (b *bench) repositories() ([]*mirror, int) {
	archive, files := b.archive()
	commit := func(dir string) {
		b.extract(archive, dir)
		b.command("git", "-C", dir, "init", "-q")
		b.command("git", "-C", dir, "add", "-Af")
		b.command("git", "-C", dir, "-c", "user.name=bench", "-c", "user.email=bench@example.com",
			"-c", "gc.auto=0", "commit", "-qm", "Sample")
	}
	return b.mirrors(fmt.Sprintf("repo-%s-%d", b.tag, files), commit, mirrorKinds...), files
}

func repeatedFind(b *bench) {
	mirrors, _ := b.repositories()
	entries := 0
	times := b.raceMirrors(mirrors, userGap, func(dir string) float64 {
		out := b.command(findWithStat(dir)...)
		got := len(out.split('\n'))
		expect(entries == 0 || got == entries,
			"answers differ: %s has %d entries, another mirror %d", dir, got, entries)
		entries = got
		return out.seconds
	})
	b.reportAgainstMirrors(fmt.Sprintf("Repeated find with stat, %d entries", entries), times, atMost(0.6))
}

func repeatedGitStatus(b *bench) {
	mirrors, files := b.repositories()
	times := b.raceMirrors(mirrors, userGap, func(dir string) float64 {
		out := b.command("git", "-C", dir, "status", "--porcelain")
		expect(out.text == "", "git sees changes in %s: %.200s", dir, out.text)
		return out.seconds
	})
	b.reportAgainstMirrors(fmt.Sprintf("Repeated git status, %d files", files), times, atMost(0.6))
}

func untar(b *bench) {
	archive, files := b.archive()
	b.rowCleanup.add(func() error { return attempt(b.discardUntarred) })
	mirrors := b.mirrors("untar", func(string) {}, mirrorKinds...)
	// Nothing is deleted between runs: ext4 is slow to allocate inodes beside freshly freed ones.
	times := b.raceMirrors(mirrors, 0, func(dir string) float64 {
		into := must(os.MkdirTemp(dir, ""))
		out := b.extract(archive, into)
		got := surveyOf(into).files
		expect(got == files, "%s has %d files, not %d", into, got, files)
		return out.seconds
	})
	b.reportAgainstMirrors(fmt.Sprintf("tar x of %d files", files), times, atMost(1.25))
}

func (b *bench) discardUntarred() {
	for _, name := range readNames(b.work) {
		if strings.HasPrefix(name, "untar-") || strings.HasPrefix(name, "index-untar-") {
			check(os.RemoveAll(b.path(name)))
		}
	}
}

func longListing(b *bench) {
	files := b.scaled(10_000)
	t, m := b.mountTree(files, files)
	listFolder := func(top string) trial {
		return func(int) float64 { return b.listing("-l", filepath.Join(top, firstFolder), files) }
	}
	var throughPeer trial
	if installed("bindfs") {
		throughPeer = listFolder(b.mirror("bindfs", "listing-bindfs", t.dir).dir)
	}
	listHits := func(run int) float64 { return b.listing("-l", m.folder(sharedWord(run)), files) }
	times := b.race(min(b.runs, sharedWords), userGap, listHits, listFolder(t.dir), throughPeer)
	b.report(result{fmt.Sprintf("ls -l of %d hits", files), inSeconds, times[0], times[1], "real folder", atMost(4)})
	b.report(result{"The same", inSeconds, times[0], times[2], "that folder through bindfs", target{}})
}
