package unpack

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"dowsefs/index/internal/extract/document"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// bench is a cache with room for three small parts. Each part's file starts with its locator.
type bench struct {
	*cache
	t          *testing.T
	unpacked   []string
	isDiskFull bool
}

func newBench(t *testing.T) *bench {
	b := &bench{t: t}
	b.cache = newCache(filepath.Join(t.TempDir(), "parts"), 3*leastWeight, func(int64) bool { return !b.isDiskFull })
	t.Cleanup(b.clear)
	return b
}

func partKey(locator string, size int64) key {
	return key{path: "box.zip", locator: locator, sum: document.Checksum{Size: size}}
}

// open returns the path of a part's file.
func (b *bench) open(k key) string {
	b.t.Helper()
	name, err := b.fill(b.t.Context(), 0, k, func(out io.Writer) error {
		b.unpacked = append(b.unpacked, k.locator)
		_, err := fmt.Fprintf(out, "%-*s", int(k.sum.Size), k.locator)
		return err
	})
	check(b.t, err)
	return filepath.Join(b.dir, name)
}

func (b *bench) openSmall(locators ...string) {
	b.t.Helper()
	for _, locator := range locators {
		b.open(partKey(locator, 1))
	}
}

func (b *bench) wantOnDisk(want ...string) {
	b.t.Helper()
	paths, err := filepath.Glob(filepath.Join(b.dir, "*"))
	check(b.t, err)
	var got []string
	for _, path := range paths {
		content, err := os.ReadFile(path)
		check(b.t, err)
		got = append(got, strings.TrimSpace(string(content)))
	}
	slices.Sort(got)
	if !slices.Equal(got, want) {
		b.t.Errorf("the folder has %q, want %q", got, want)
	}
}

func (b *bench) wantUnpacked(want ...string) {
	b.t.Helper()
	if !slices.Equal(b.unpacked, want) {
		b.t.Errorf("%q were unpacked, want %q", b.unpacked, want)
	}
}

func TestThePartOpenedLeastRecentlyMakesWay(t *testing.T) {
	b := newBench(t)
	b.openSmall("1", "2", "3", "1", "4")
	b.wantUnpacked("1", "2", "3", "4")
	b.wantOnDisk("1", "3", "4")
}

func TestALargePartEvictsNoMoreThanItNeeds(t *testing.T) {
	b := newBench(t)
	b.openSmall("1", "2", "3")
	b.open(partKey("4", 2*leastWeight))
	b.wantOnDisk("3", "4")
	b.open(partKey("5", b.capacity))
	b.wantOnDisk("5")
}

func TestAPartAboveTheCapIsRefusedAndEvictsNothing(t *testing.T) {
	b := newBench(t)
	b.openSmall("1")
	for _, size := range []int64{b.capacity + 1, -1} {
		_, err := b.fill(t.Context(), 0, partKey("2", size), func(io.Writer) error { return nil })
		if !errors.Is(err, ErrTooLarge) {
			t.Errorf("a size of %d gives %v", size, err)
		}
	}
	b.wantOnDisk("1")
}

func TestASizeThatIsOnlyClaimedEvictsNothingAndHoldsNobodyUp(t *testing.T) {
	b := newBench(t)
	b.openSmall("1")
	_, err := b.fill(t.Context(), 0, partKey("2", b.capacity), func(io.Writer) error {
		b.openSmall("3")
		return io.ErrUnexpectedEOF
	})
	if !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %v", err)
	}
	b.wantOnDisk("1", "3")
}

func TestOnlyTheSamePartAndTheSameUsersWait(t *testing.T) {
	b := newBench(t)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	for i := range mostAtOnce {
		b.underway[partKey(fmt.Sprint(i), 1)] = 7
	}
	waits := func(user uint32, locator string) bool {
		_, err := b.fill(ended, user, partKey(locator, 1), func(io.Writer) error { return nil })
		return errors.Is(err, context.Canceled)
	}
	if !waits(7, "9") || !waits(8, "0") || waits(8, "9") {
		t.Error("the wrong ones wait")
	}
}

func TestAFullDiskEmptiesTheCacheBeforeItRefuses(t *testing.T) {
	b := newBench(t)
	b.openSmall("1")
	b.isDiskFull = true
	_, err := b.fill(t.Context(), 0, partKey("2", 1), func(io.Writer) error { return nil })
	if !errors.Is(err, ErrTooLarge) {
		t.Errorf("got %v", err)
	}
	b.wantOnDisk()
}

func TestAnOpenPartIsReadOnAfterItsEviction(t *testing.T) {
	b := newBench(t)
	file, err := os.Open(b.open(partKey("1", 1)))
	check(t, err)
	defer file.Close()
	b.openSmall("2", "3", "4")
	b.wantOnDisk("2", "3", "4")
	content, err := io.ReadAll(file)
	check(t, err)
	if string(content) != "1" {
		t.Errorf("it reads %q", content)
	}
}

func TestRefusedBytesAreNotKeptAndGiveTheirRoomBack(t *testing.T) {
	b := newBench(t)
	refusal := errors.New("these are other bytes")
	whole := partKey("1", b.capacity)
	_, err := b.fill(t.Context(), 0, whole, func(out io.Writer) error {
		_, err := io.WriteString(out, "wrong")
		return errors.Join(err, refusal)
	})
	if !errors.Is(err, refusal) {
		t.Errorf("got %v", err)
	}
	b.wantOnDisk()
	if b.arriving != 0 || len(b.underway) != 0 {
		t.Fatalf("%d bytes are still reserved for %d parts", b.arriving, len(b.underway))
	}
	b.open(whole)
	b.wantOnDisk("1")
}

func TestAPartIsUnpackedAgainOnceItsFileHasChanged(t *testing.T) {
	b := newBench(t)
	k := partKey("1", 1)
	b.open(k)
	k.stat.Size++
	b.open(k)
	b.wantUnpacked("1", "1")
}

func TestAPartIsUnpackedAgainOnceTheFolderIsRemoved(t *testing.T) {
	b := newBench(t)
	b.openSmall("1")
	check(t, os.RemoveAll(b.dir))
	b.openSmall("1", "2", "3", "1")
	b.wantUnpacked("1", "1", "2", "3")
	b.wantOnDisk("1", "2", "3")
}
