package upkeep

import (
	"bytes"
	"errors"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"testing"
	"time"

	"dowsefs/index/internal/catalog"
	"dowsefs/index/internal/contents"
	"dowsefs/index/internal/folder"
	"dowsefs/index/internal/freedesktop"
	"dowsefs/index/internal/life"
	"dowsefs/index/internal/model"
	"dowsefs/index/internal/reconcile"
	"dowsefs/index/internal/schedule"
	"dowsefs/index/internal/tree"
	"dowsefs/index/internal/volumes"
	"dowsefs/walker"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newKeeper returns one whose model has a single file, which is never read.
func newKeeper(t *testing.T) (*Keeper, tree.ID) {
	dir, err := os.Open(".")
	must(t, err)
	v := volumes.New(walker.NewSource(dir, walker.Own{}))
	k := &Keeper{Life: life.New(), Folder: &folder.Folder{OnRoom: func(string) {}}}
	c := catalog.New(func(err error) { _ = k.Life.Fail(err) })
	must(t, k.Folder.Attach(t.TempDir()))
	must(t, c.Attach(k.Folder.Path(folder.CatalogDir)))
	k.Schedule = schedule.New(schedule.Config{Now: time.Now, AfterFunc: func(time.Duration, func()) {}, VolumeOf: v.Top})
	k.Model = model.New(k.Life, k.Folder, c, k.Schedule, folder.Settings{Mode: folder.Deep})
	k.Contents = contents.New(k.Life, k.Folder, c, k.Schedule, folder.Engine{})
	k.Reconciler = reconcile.New(k.Life, v, k.Schedule, k.Model)
	_, err = k.Contents.Load()
	must(t, err)
	t.Cleanup(func() {
		k.Life.Stop()
		must(t, errors.Join(k.Life.Wait(), k.Contents.Close(), c.Close(), dir.Close()))
		k.Folder.Close()
	})
	k.Reconciler.Look(k.Life, walker.Change{Path: "upkeep.go"}, k.Schedule.Cause(schedule.Backlog))
	return k, model.Read(k.Model, func(v *model.View) tree.ID { return v.Find("upkeep.go") })
}

// setContent gives a file a new content, and returns its document.
func setContent(t *testing.T, k *Keeper, file tree.ID, hash byte) uint32 {
	content, err := k.Contents.Admit(catalog.Content{Hash: [32]byte{hash}})
	must(t, err)
	must(t, k.Model.Update(func(tx *model.Tx) {
		k.Contents.Keep(content.Doc)
		tx.SetContent(file, content.Doc, tree.Note{}, 0)
	}))
	return content.Doc
}

func TestAContentThatHasLostItsFileGoesInTheSecondRound(t *testing.T) {
	k, file := newKeeper(t)
	old, current := setContent(t, k, file, 1), setContent(t, k, file, 2)
	for round, wantsOld := range []bool{true, false, false} {
		must(t, k.Tidy())
		if k.Contents.Has(old) != wantsOld || !k.Contents.Has(current) {
			t.Errorf("round %d leaves the old: %t, the new: %t", round, k.Contents.Has(old), k.Contents.Has(current))
		}
	}
}

func TestAFileWhoseTextIsLostIsReadAgain(t *testing.T) {
	k, file := newKeeper(t)
	doc := setContent(t, k, file, 1)
	must(t, k.Reread([]uint32{doc}))
	e := model.Read(k.Model, func(v *model.View) tree.Entry { return v.Get(file) })
	if k.Contents.Has(doc) || e.Doc != 0 || e.Flags&tree.Unread == 0 {
		t.Errorf("the file is %+v, and its record is kept: %t", e, k.Contents.Has(doc))
	}
}

func TestAThumbnailThatTheCacheRefusedIsShownOnceItTakesIt(t *testing.T) {
	k, file := newKeeper(t)
	k.ThumbnailCache, k.ShownAt = filepath.Join(t.TempDir(), "thumbnails"), "/mount"
	var picture bytes.Buffer
	must(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 1, 1))))
	content := catalog.Content{Note: tree.Note{HasThumbnail: true}}
	must(t, freedesktop.WriteFile(k.Folder.Path(contents.ThumbnailFile(content)), picture.Bytes()))
	content, err := k.Contents.Admit(content)
	must(t, err)
	must(t, k.Model.Update(func(tx *model.Tx) { tx.SetContent(file, content.Doc, content.Note, 0) }))

	must(t, os.WriteFile(k.ThumbnailCache, nil, 0o600))
	k.ShowThumbnails()
	must(t, os.Remove(k.ThumbnailCache))
	k.ShowThumbnails()
	modified := model.Read(k.Model, func(v *model.View) int64 { return v.Modified(file) })
	if !freedesktop.Cache(k.ThumbnailCache).Has("/mount/upkeep.go", time.Unix(0, modified)) {
		t.Error("the cache lacks the thumbnail")
	}
}
