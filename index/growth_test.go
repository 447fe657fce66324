package index

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/jpeg"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"dowsefs/walker"
)

// addPictures indexes JPEGs that all differ, and have no text.
func (b *bench) addPictures(count int) {
	b.t.Helper()
	var picture bytes.Buffer
	check(b.t, jpeg.Encode(&picture, image.NewGray(image.Rect(0, 0, 8, 8)), nil))
	for i := range count {
		b.write(fmt.Sprintf("pictures/%d/%d.jpg", i/1000, i), fmt.Sprint(picture.String(), i))
	}
	b.Rescan()
	check(b.t, b.Wait(b.t.Context()))
}

// A search that reads a record or a text allocates, so allocations count its work.
func TestPicturesWithoutTextAddNoWorkToASearch(t *testing.T) {
	const pictures = 1000
	b := newBench(t, map[string]string{"note": "a grey heron stands"})
	work := func() float64 {
		return testing.AllocsPerRun(100, func() {
			b.expect("heron", "note")
			b.expect("{grey heron stands}", "note")
		})
	}
	without := work()
	b.addPictures(pictures)
	if with := work(); with > without+pictures/4 {
		t.Errorf("%.0f allocations beside %d pictures, %.0f without", with, pictures, without)
	}
}

// wantNoGrowth makes a change many times. Each time, it has 3 KB of text that is new.
func (b *bench) wantNoGrowth(change func(i int, text string)) {
	const times, size = 1000, 3000
	run := func(from, to int) {
		for i := from; i < to; i++ {
			change(i, fmt.Sprintf("%0*d", size, i))
		}
		check(b.t, b.Wait(b.t.Context()))
	}
	run(0, times/10)
	before := heapInUse()
	run(times/10, times/10+times)
	eventually(b.t, func() error {
		check(b.t, b.keeper.Tidy())
		if grown := heapInUse() - before; grown > times*size/3 {
			return fmt.Errorf("%d changes have left %.0f KB", times, grown/1000)
		}
		return nil
	})
}

// newBenchInMemory has no catalog, whose buffers would hide what the tree keeps.
func newBenchInMemory(t *testing.T, files map[string]string) *bench {
	t.Helper()
	settings := &Settings{Mode: Shallow, Rules: walker.Rules{Gitignore: true}}
	return newBenchWith(t, files, t.TempDir(), Options{Ephemeral: settings})
}

func TestTagsThatWereReplacedAreFreed(t *testing.T) {
	b := newBenchInMemory(t, map[string]string{"a": ""})
	b.wantNoGrowth(func(i int, text string) {
		err := unix.Setxattr(filepath.Join(b.top, "a"), "user.xdg.tags", fmt.Appendf(nil, "t%d,%s", i, text), 0)
		if errors.Is(err, unix.ENOTSUP) {
			t.Skip("the temporary folder takes no tags")
		}
		check(t, err)
		b.Apply([]walker.Change{{Path: "a"}})
		b.expect(fmt.Sprint("tag=t", i), "a")
	})
}

func TestNamesThatWereReplacedAreFreed(t *testing.T) {
	const files, length = 12, 250
	names := map[string]string{}
	name := func(round, file int) string { return fmt.Sprintf("%0*d", length, round*files+file) }
	for file := range files {
		names[name(0, file)] = ""
	}
	b := newBenchInMemory(t, names)
	b.wantNoGrowth(func(i int, _ string) {
		var changes []walker.Change
		for file := range files {
			changes = append(changes, b.rename(name(i, file), name(i+1, file)))
		}
		b.Apply(changes)
		b.expect("name="+name(i+1, 0), name(i+1, 0))
	})
}

func TestTheRulesOfRemovedFoldersAreFreed(t *testing.T) {
	b := newBenchInMemory(t, map[string]string{".git/HEAD": ""})
	b.wantNoGrowth(func(i int, text string) {
		folder := fmt.Sprint("folder", i)
		b.write(folder+"/deep/.gitignore", strings.Join([]string{"*.o", text}, "\n"))
		b.write(folder+"/deep/a.o", "")
		b.write(folder+"/deep/a.c", "")
		b.Apply([]walker.Change{{Path: folder}})
		b.expect("name=a.*", folder+"/deep/a.c")
		check(t, os.RemoveAll(filepath.Join(b.top, folder)))
		b.Apply([]walker.Change{{Path: folder}})
	})
}
