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
func (b *bench) archive() (path string, files int, err error) {
	corpus, err := surveyOf(b.corpus)
	if err != nil {
		return "", 0, err
	}
	files = min(b.scaled(4000), len(corpus.regular))
	path, err = b.kept(fmt.Sprintf("sample-%s-%d.tar", b.tag, files), func(path string) error {
		if err := os.WriteFile(path+".list", []byte(strings.Join(corpus.regular[:files], "\x00")), 0o644); err != nil {
			return err
		}
		return b.commands([]string{"tar", "cf", path, "-C", b.corpus, "--null", "-T", path + ".list"})
	})
	return path, files, err
}

func extract(archive, dir string) []string {
	return []string{"tar", "xf", archive, "--no-same-owner", "-C", dir}
}

// repositories returns mirrors of a committed sample, and its number of files.
func (b *bench) repositories() ([]*mirror, int, error) {
	archive, files, err := b.archive()
	if err != nil {
		return nil, 0, err
	}
	mirrors, err := b.mirrors(fmt.Sprintf("repo-%s-%d", b.tag, files), func(dir string) error {
		return b.commands(extract(archive, dir),
			[]string{"git", "-C", dir, "init", "-q"},
			[]string{"git", "-C", dir, "add", "-Af"},
			[]string{"git", "-C", dir, "-c", "user.name=bench", "-c", "user.email=bench@example.com",
				"-c", "gc.auto=0", "commit", "-qm", "Sample"})
	}, mirrorKinds...)
	return mirrors, files, err
}

func repeatedFind(b *bench) error {
	mirrors, _, err := b.repositories()
	if err != nil {
		return err
	}
	entries := 0
	times, err := b.raceMirrors(mirrors, userGap, func(dir string) (float64, error) {
		out, err := b.command(findWithStat(dir)...)
		got := len(out.split('\n'))
		if err == nil && entries != 0 && got != entries {
			err = fmt.Errorf("answers differ: %s has %d entries, another mirror %d", dir, got, entries)
		}
		entries = got
		return out.seconds, err
	})
	if err != nil {
		return err
	}
	b.reportAgainstMirrors(fmt.Sprintf("Repeated find with stat, %d entries", entries), times, atMost(0.6))
	return nil
}

func repeatedGitStatus(b *bench) error {
	mirrors, files, err := b.repositories()
	if err != nil {
		return err
	}
	times, err := b.raceMirrors(mirrors, userGap, func(dir string) (float64, error) {
		out, err := b.command("git", "-C", dir, "status", "--porcelain")
		if err == nil && out.text != "" {
			err = fmt.Errorf("git sees changes in %s: %.200s", dir, out.text)
		}
		return out.seconds, err
	})
	if err != nil {
		return err
	}
	b.reportAgainstMirrors(fmt.Sprintf("Repeated git status, %d files", files), times, atMost(0.6))
	return nil
}

func untar(b *bench) error {
	archive, files, err := b.archive()
	if err != nil {
		return err
	}
	b.rowCleanup.add(func() error { return b.discard("untar-*", "index-untar-*") })
	mirrors, err := b.mirrors("untar", func(string) error { return nil }, mirrorKinds...)
	if err != nil {
		return err
	}
	// Nothing is deleted between runs: ext4 is slow to allocate inodes beside freshly freed ones.
	times, err := b.raceMirrors(mirrors, 0, func(dir string) (float64, error) {
		into, err := os.MkdirTemp(dir, "")
		if err != nil {
			return 0, err
		}
		out, err := b.command(extract(archive, into)...)
		if err != nil {
			return 0, err
		}
		got, err := surveyOf(into)
		if err == nil && got.files != files {
			err = fmt.Errorf("%s has %d files, not %d", into, got.files, files)
		}
		return out.seconds, err
	})
	if err != nil {
		return err
	}
	b.reportAgainstMirrors(fmt.Sprintf("tar x of %d files", files), times, atMost(1.25))
	return nil
}

// discard removes what matches the patterns from the work folder.
func (b *bench) discard(patterns ...string) error {
	names, err := readNames(b.work)
	for _, name := range names {
		for _, pattern := range patterns {
			if match, _ := filepath.Match(pattern, name); match && err == nil {
				err = os.RemoveAll(b.path(name))
			}
		}
	}
	return err
}

func longListing(b *bench) error {
	files := b.scaled(10_000)
	t, m, err := b.mountTree(files, files)
	if err != nil {
		return err
	}
	times, err := b.race(min(b.runs, sharedWords), userGap,
		func(run int) (float64, error) { return b.listing("-l", m.folder(sharedWord(run)), files) },
		func(int) (float64, error) { return b.listing("-l", filepath.Join(t.dir, firstFolder), files) })
	if err != nil {
		return err
	}
	b.report(result{fmt.Sprintf("ls -l of %d hits", files), inSeconds, times[0], times[1], "real folder", atMost(4)})
	return nil
}
