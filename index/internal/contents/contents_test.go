package contents

import (
	"crypto/sha256"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"dowsefs/index/internal/catalog"
	"dowsefs/index/internal/folder"
	"dowsefs/index/internal/life"
	"dowsefs/index/internal/schedule"
)

// bench is a store in a folder. Nothing feeds it until the test says so.
type bench struct {
	*Store
	t   *testing.T
	dir string
}

func newBench(t *testing.T) *bench {
	b := &bench{t: t, dir: t.TempDir()}
	b.open()
	t.Cleanup(b.close)
	return b
}

func (b *bench) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

// open returns the documents whose text is damaged.
func (b *bench) open() []uint32 {
	l, f := life.New(), &folder.Folder{Rebuilds: true, OnRoom: func(string) {}}
	c := catalog.New(func(err error) { _ = l.Fail(err) })
	b.Store = New(l, f, c, schedule.New(schedule.Config{Now: time.Now}), folder.Engine{})
	b.must(f.Attach(b.dir))
	b.must(c.Attach(f.Path(folder.CatalogDir)))
	damaged, err := b.Load()
	b.must(err)
	b.must(b.OpenWords())
	return damaged
}

func (b *bench) close() {
	b.life.Stop()
	defer b.folder.Close()
	b.must(errors.Join(b.life.Wait(), b.Close(), b.catalog.Close()))
}

func (b *bench) admit(text string) uint32 {
	writer, err := b.Writer()
	b.must(err)
	defer writer.Release()
	_, err = writer.Write([]byte(text))
	b.must(err)
	content := catalog.Content{Hash: sha256.Sum256([]byte(text)), TextSize: int64(len(text))}
	content.Text, err = writer.Finish()
	writer.Keep()
	b.must(err)
	content, err = b.Admit(content)
	b.must(err)
	return content.Doc
}

func (b *bench) feedAll() {
	b.StartFeeding()
	b.must(b.Flush(b.t.Context()))
}

func (b *bench) expectIndexed(want ...uint32) {
	b.t.Helper()
	whole, _, err := b.bleve.Load().Documents(b.t.Context())
	b.must(err)
	if !slices.Equal(whole.ToArray(), want) {
		b.t.Fatalf("the text index has %v, want %v", whole, want)
	}
}

func TestAMissingDocumentIsPostedAgainAndTheRestAreKept(t *testing.T) {
	b := newBench(t)
	kept, lost := b.admit("kept"), b.admit("lost")
	b.feedAll()
	batch := b.bleve.Load().NewBatch(t.Context())
	batch.Delete(lost)
	receipt, err := batch.Commit()
	b.must(err)
	b.must(receipt.Durable(t.Context()))
	b.close()

	b.open()
	b.expectIndexed(kept)
	if fresh := b.Unindexed().Fresh; !fresh.Equals(roaring.BitmapOf(lost)) {
		t.Errorf("searches read %v for themselves, want %d", fresh, lost)
	}
	b.feedAll()
	b.expectIndexed(kept, lost)
}

func TestTheOutboxOutlastsARestart(t *testing.T) {
	b := newBench(t)
	doc := b.admit("unfed")
	b.close()
	b.open()
	b.feedAll()
	b.expectIndexed(doc)
	if notice := b.folder.Notice(); notice != "" {
		t.Errorf("it passes for damage: %s", notice)
	}
}

func TestASweepDropsWhatWasUnusedTwiceAndNotKept(t *testing.T) {
	b := newBench(t)
	used, rescued, unused := b.admit("used"), b.admit("rescued"), b.admit("unused")
	b.feedAll()
	for _, doc := range []uint32{used, rescued, unused} {
		b.Keep(doc)
	}
	b.must(b.Sweep(roaring.BitmapOf(used)))
	if !b.Has(unused) || !b.Keep(rescued) {
		t.Fatal("the first sweep has dropped something")
	}
	b.must(b.Sweep(roaring.BitmapOf(used)))
	if b.Keep(unused) {
		t.Error("the second sweep has left it")
	}
	b.must(b.Flush(t.Context()))
	b.expectIndexed(used, rescued)
}

func TestSearchesReadOnlyABudgetOfTextForThemselves(t *testing.T) {
	b := newBench(t)
	large := strings.Repeat(" ", freshWeight*2/3)
	first, second, backlog := b.admit("first"+large), b.admit("second"+large), b.admit("backlog")
	searchable := make(chan uint32, 2)
	for _, doc := range []uint32{first, second} {
		b.Expedite(doc, func() { searchable <- doc })
	}
	unindexed := b.Unindexed()
	isParted := unindexed.Fresh.Equals(roaring.BitmapOf(first)) &&
		unindexed.Missing.Equals(roaring.BitmapOf(second, backlog))
	if !isParted || len(searchable) != 1 {
		t.Errorf("%d are searchable, with %+v", len(searchable), unindexed)
	}
	b.feedAll()
	unindexed = b.Unindexed()
	if len(searchable) != 2 || !unindexed.Fresh.IsEmpty() || !unindexed.Missing.IsEmpty() {
		t.Errorf("once fed, %d are searchable, with %+v", len(searchable), unindexed)
	}
}

func TestAContentWithoutTextCostsSearchesNothing(t *testing.T) {
	b := newBench(t)
	doc := b.admit("")
	unindexed := b.Unindexed()
	if doc > unindexed.LastDoc || unindexed.Fresh.Contains(doc) || unindexed.Missing.Contains(doc) {
		t.Errorf("document %d is among %+v", doc, unindexed)
	}
}
