package main

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

const (
	page     = 4 << 10
	mebibyte = 1 << 20
	dataFile = "data.bin"
)

// access is a way to go through the data file, whose every page starts with its
// own offset so that each read can be checked.
type access struct {
	work          string
	block, count  int
	random, write bool
}

func withPassthrough(b *bench) {
	b.fileIO([]string{"dowsefs", "disk"}, 100_000, func(work string, times []float64) {
		if os.Geteuid() != 0 {
			work += " (not root, so no passthrough)"
		}
		b.report(result{work, inSeconds, times[0], times[1], "bare disk", timesAsFast(0.8)})
	})
}

func withoutPassthrough(b *bench) {
	b.fileIO([]string{"daemon", "bindfs", "mergerfs"}, 5000, func(work string, times []float64) {
		b.reportAgainstMirrors(work+", no passthrough", times, timesAsFast(1))
	})
}

// fileIO takes a count that dwarfs open and close, yet ends soon on the slowest kind.
func (b *bench) fileIO(kinds []string, count int, report func(work string, times []float64)) {
	mebibytes, count := b.scaled(128), b.scaled(count)
	size := mebibytes * mebibyte
	mirrors := b.mirrors(fmt.Sprintf("io-%d", mebibytes), func(source string) {
		data := make([]byte, size)
		for offset := 0; offset < size; offset += page {
			binary.LittleEndian.PutUint64(data[offset:], uint64(offset))
		}
		writeFile(filepath.Join(source, dataFile), data)
	}, kinds...)
	// The large reads lead, because they bring the whole file into the cache.
	for _, a := range []access{
		{fmt.Sprintf("%d reads of 1 MiB", mebibytes), mebibyte, mebibytes, false, false},
		{fmt.Sprintf("%d random reads of 4 KiB", count), page, count, true, false},
		{fmt.Sprintf("%d random writes of 4 KiB", count), page, count, true, true},
	} {
		times := b.raceMirrors(mirrors, 0, func(dir string) float64 {
			return timed(func() { a.perform(filepath.Join(dir, dataFile), size) })
		})
		report(a.work, times)
	}
}

// perform includes the close, where a mirror that buffers writes pays for them.
func (a access) perform(path string, size int) {
	mode, transfer := unix.O_RDONLY, unix.Pread
	if a.write {
		mode, transfer = unix.O_WRONLY, unix.Pwrite
	}
	fd, err := unix.Open(path, mode|unix.O_CLOEXEC, 0)
	expect(err == nil, "opening %s: %w", path, err)
	defer func() { check(unix.Close(fd)) }()
	block, random := make([]byte, a.block), rand.New(rand.NewPCG(1, 2))
	for i := range a.count {
		offset := uint64(i * a.block)
		if a.random {
			offset = uint64(random.IntN(size/a.block) * a.block)
		}
		if a.write {
			binary.LittleEndian.PutUint64(block, offset)
		}
		n, err := transfer(fd, block, int64(offset))
		// In this loop, the arguments of an expect would cost time.
		if err != nil {
			check(fmt.Errorf("%s at %d: %w", path, offset, err))
		}
		if n != len(block) || binary.LittleEndian.Uint64(block) != offset {
			check(fmt.Errorf("%s at %d: wrong or short data", path, offset))
		}
	}
}
