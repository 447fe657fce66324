package integration

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"
)

// Shares and FAT disks have their own ideas of modes, links, removed files and error numbers. So this
// test keeps to what a program may expect of any of them.
func TestOnASourceOfEachKindEverydayCallsWorkAsOnALocalDisk(t *testing.T) {
	f := newFixtureOn(t, kindFor(t, "exfat-fuse", everyKind...), nil)
	f.mount()
	plain := filepath.Join(f.dir, "plain")
	wantSameLines(t, "calls", playEverydayCalls(t, f.in("mirrored")), playEverydayCalls(t, plain))
	f.shell(fmt.Sprintf("diff -r %q %q", plain, f.share.onServer("mirrored")))
	f.wantTrueIndex()
}

func playEverydayCalls(t *testing.T, top string) (lines []string) {
	t.Helper()
	const calls = 500
	check(t, os.Mkdir(top, 0o755))
	p := &player{dice: dice{rand.New(rand.NewPCG(1, 0))}}
	for range calls {
		name := p.path()
		outcome, err := everydayCalls[p.IntN(len(everydayCalls))](p, top, filepath.Join(top, name))
		lines = append(lines, fmt.Sprintf("%s: %s: worked %v", name, outcome, err == nil))
	}
	return lines
}

// whileOpen makes one call between an open and a close.
func whileOpen(path string, flags int, call func(*os.File) error) error {
	file, err := os.OpenFile(path, flags, 0o644)
	if err != nil {
		return err
	}
	return cmp.Or(call(file), file.Close())
}

func writeAtRandom(p *player, _, path string) (string, error) {
	flags := os.O_WRONLY | os.O_CREATE | p.among(0, os.O_EXCL, os.O_TRUNC, os.O_APPEND)
	offset, data := p.offset(), p.data()
	return fmt.Sprintf("write %#o", flags), whileOpen(path, flags, func(file *os.File) error {
		_, seekErr := file.Seek(offset, unix.SEEK_SET)
		_, err := file.Write(data)
		return cmp.Or(seekErr, err)
	})
}

var everydayCalls = []func(p *player, top, path string) (string, error){
	writeAtRandom, writeAtRandom, writeAtRandom,
	func(_ *player, _, path string) (string, error) { return "unlink", unix.Unlink(path) },
	func(_ *player, _, path string) (string, error) { return "rmdir", unix.Rmdir(path) },
	func(_ *player, _, path string) (string, error) {
		return "fsync", whileOpen(path, os.O_RDWR, (*os.File).Sync)
	},
	func(p *player, _, path string) (string, error) { return "truncate", os.Truncate(path, p.offset()) },
	func(p *player, top, _ string) (string, error) {
		folder := p.folderPath()
		return "mkdir " + folder, unix.Mkdir(filepath.Join(top, folder), 0o755)
	},
	func(p *player, top, path string) (string, error) {
		to := p.path()
		return "rename to " + to, unix.Rename(path, filepath.Join(top, to))
	},
	func(_ *player, _, path string) (string, error) {
		data, err := os.ReadFile(path)
		return fmt.Sprint("read ", len(data), crc32.ChecksumIEEE(data)), err
	},
	func(_ *player, _, path string) (string, error) {
		entries, err := os.ReadDir(filepath.Dir(path))
		return fmt.Sprint("list beside ", entries), err
	},
}
