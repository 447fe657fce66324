package unpack

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"dowsefs/query"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// bench is a cache with room for three small parts. Each part's file holds its locator.
type bench struct {
	cache
	t        *testing.T
	unpacked []string
}

func newBench(t *testing.T) *bench {
	b := &bench{t: t}
	b.dir = filepath.Join(t.TempDir(), "parts")
	b.capacity = 3 * leastWeight
	t.Cleanup(b.clear)
	return b
}

func partKey(locator string, size int64) key {
	return key{path: "box.zip", part: query.Part{Locator: locator, Size: size}}
}

// open returns the path of a part's file.
func (b *bench) open(k key) string {
	b.t.Helper()
	name, err := b.fill(b.t.Context(), k, func(out *os.File) error {
		b.unpacked = append(b.unpacked, k.part.Locator)
		_, err := out.WriteString(k.part.Locator)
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
		got = append(got, string(content))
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
		_, err := b.fill(t.Context(), partKey("2", size), func(*os.File) error { return nil })
		if !errors.Is(err, ErrTooLarge) {
			t.Errorf("a size of %d gives %v", size, err)
		}
	}
	b.wantOnDisk("1")
}

func TestAPartThatIsBeingUnpackedCountsAgainstTheCap(t *testing.T) {
	b := newBench(t)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	var second error
	_, err := b.fill(t.Context(), partKey("1", b.capacity), func(*os.File) error {
		_, second = b.fill(ended, partKey("2", 1), func(*os.File) error { return nil })
		return nil
	})
	check(t, err)
	if !errors.Is(second, context.Canceled) {
		t.Errorf("the second part did not wait for room: %v", second)
	}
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
	_, err := b.fill(t.Context(), whole, func(out *os.File) error {
		_, err := out.WriteString("wrong")
		return errors.Join(err, refusal)
	})
	if !errors.Is(err, refusal) {
		t.Errorf("got %v", err)
	}
	b.wantOnDisk()
	if b.reserved != 0 || b.unpacking != 0 {
		t.Fatalf("%d bytes are still reserved for %d parts", b.reserved, b.unpacking)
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
