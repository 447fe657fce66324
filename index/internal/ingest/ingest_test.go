package ingest

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/zeebo/blake3"

	"dowsefs/index/internal/catalog"
	"dowsefs/index/internal/contents"
	"dowsefs/index/internal/folder"
	"dowsefs/index/internal/life"
	"dowsefs/index/internal/model"
	"dowsefs/index/internal/reconcile"
	"dowsefs/index/internal/schedule"
	"dowsefs/index/internal/tree"
	"dowsefs/index/internal/volumes"
	"dowsefs/walker"
)

// bench reads plain text, which needs no parser. Its readings wait for [bench.readAll].
type bench struct {
	Ingester
	t        *testing.T
	source   string
	schedule *schedule.Schedule
}

func newBench(t *testing.T) *bench {
	b := &bench{t: t, source: t.TempDir()}
	dir, err := os.Open(b.source)
	b.must(err)
	b.Life, b.Folder, b.FilesRead = life.New(), &folder.Folder{OnRoom: func(string) {}}, new(atomic.Int64)
	b.Volumes = volumes.New(walker.NewSource(dir, walker.Own{}))
	b.schedule = schedule.New(schedule.Config{
		Now: time.Now, AfterFunc: func(pause time.Duration, call func()) { time.AfterFunc(pause, call) },
		Go: b.Life.Go, VolumeOf: b.Volumes.Top,
	})
	c := catalog.New(func(err error) { _ = b.Life.Fail(err) })
	b.must(b.Folder.Attach(t.TempDir()))
	b.must(c.Attach(b.Folder.Path(folder.CatalogDir)))
	b.Model = model.New(b.Life, b.Folder, c, b.schedule, folder.Settings{Mode: folder.Content})
	b.Contents = contents.New(b.Life, b.Folder, c, b.schedule, folder.Engine{})
	_, err = b.Contents.Load()
	b.must(err)
	b.Reconciler = reconcile.New(b.Life, b.Volumes, b.schedule, b.Model)
	t.Cleanup(func() {
		b.Life.Stop()
		b.must(errors.Join(b.Life.Wait(), b.Contents.Close(), c.Close(), dir.Close()))
		b.Folder.Close()
	})
	return b
}

func (b *bench) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

// save puts a new file in the place of the old.
func (b *bench) save(name, text string) {
	scratch := filepath.Join(b.source, "scratch")
	b.must(os.WriteFile(scratch, []byte(text), 0o600))
	b.must(os.Rename(scratch, filepath.Join(b.source, name)))
}

func (b *bench) look(name string) {
	b.Reconciler.Look(b.Life, walker.Change{Path: name}, b.schedule.Cause(schedule.Backlog))
}

func (b *bench) readAll() {
	b.schedule.Attend(schedule.Read, b.Run)
	defer b.schedule.Attend(schedule.Read, nil)
	for b.schedule.Progress().Reading {
		b.must(b.schedule.Wait(b.Life, b.schedule.Mark(schedule.Scope{Kinds: []schedule.Kind{schedule.Read}})))
	}
}

func (b *bench) expectContent(name, text string) (doc uint32) {
	b.t.Helper()
	e := model.Read(b.Model, func(v *model.View) tree.Entry { return v.Get(v.Find(name)) })
	record, err := b.Contents.Record(e.Doc)
	b.must(err)
	if record.Hash != blake3.Sum256([]byte(text)) || record.TextSize == 0 || e.Flags != 0 {
		b.t.Fatalf("%s is %+v with %+v, want it read as %q", name, e, record, text)
	}
	return e.Doc
}

func TestEqualFilesShareOneContent(t *testing.T) {
	b := newBench(t)
	for _, name := range []string{"a.txt", "b.txt"} {
		b.save(name, "the same words")
		b.look(name)
	}
	b.readAll()
	if b.expectContent("a.txt", "the same words") != b.expectContent("b.txt", "the same words") {
		t.Error("each has a document of its own")
	}
}

func TestAReadingThatIsOvertakenRecordsNothingAndReleasesItsWriter(t *testing.T) {
	const readers = 2
	b := newBench(t)
	for i := range 3 * readers {
		name, text := fmt.Sprint(i, ".txt"), fmt.Sprint("new words ", i)
		b.save(name, "old words")
		b.look(name)
		b.save(name, text)
		b.readAll()
		b.expectContent(name, text)
	}
	packs, err := os.ReadDir(b.Folder.Path(folder.TextDir))
	b.must(err)
	if len(packs) > readers {
		t.Errorf("%d readers have begun %d packs", readers, len(packs))
	}
}

func TestAFileIsUnsettledForOneTickOfItsFileSystem(t *testing.T) {
	const fineTick = 25 * time.Millisecond
	fine, coarse := time.Unix(1000, 1), time.Unix(1000, 0)
	tests := []struct {
		changed   time.Time
		age, want time.Duration
	}{
		{fine, 0, fineTick},
		{fine, fineTick, 0},
		{fine, -time.Millisecond, fineTick + time.Millisecond},
		{fine, -time.Hour, 0}, // a share's clock may be far ahead
		{coarse, time.Second, time.Second},
		{coarse, CoarseTick, 0},
	}
	for _, test := range tests {
		// Without a change time, the modification time has to do.
		for _, st := range []walker.Stat{{Changed: test.changed.UnixNano()}, {Modified: test.changed.UnixNano()}} {
			if got := unsettled(st, fineTick, test.changed.Add(test.age)); got != test.want {
				t.Errorf("%+v: got %v", test, got)
			}
		}
	}
}
