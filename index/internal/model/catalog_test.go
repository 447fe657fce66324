package model

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"dowsefs/index/internal/catalog"
	"dowsefs/index/internal/folder"
	"dowsefs/index/internal/life"
	"dowsefs/index/internal/schedule"
	"dowsefs/index/internal/tree"
	"dowsefs/query"
)

func newCatalog(t testing.TB) *catalog.Catalog {
	c := catalog.New(func(err error) { t.Error(err) })
	if err := c.Attach(t.TempDir()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = c.Close() })
	return c
}

func load(t testing.TB, c *catalog.Catalog) *Model {
	if err := c.Await(0); err != nil {
		t.Fatal(err)
	}
	s := schedule.New(schedule.Config{Now: time.Now, VolumeOf: func(string) string { return "" }})
	settings := folder.DefaultSettings()
	settings.Mode = folder.Shallow
	m := New(life.New(), &folder.Folder{}, c, s, settings)
	if err := m.Load(func(uint32) bool { return true }, true); err != nil {
		t.Fatal(err)
	}
	return m
}

func TestLoadingPutsEachEntryInItsFolderAndDropsThoseWithoutOne(t *testing.T) {
	c, serials := newCatalog(t), map[string]uint64{}
	put := func(path string, kind query.Kind) {
		serials[path] = uint64(len(serials) + 1)
		c.Put(path, catalog.Entry{Entry: tree.Entry{Serial: serials[path], Kind: kind}})
	}
	// In the order of the keys, "a.txt" lies between the folder "a" and its entries.
	for i := range 2000 {
		top := fmt.Sprint("a", i)
		put(top, query.Folder)
		put(top+".txt", query.File)
		put(top+"/b", query.Folder)
		put(top+"/b/c", query.File)
		put(top+"/d", query.File)
	}
	c.Put("a0/lost/orphan", catalog.Entry{Entry: tree.Entry{Kind: query.File}})
	v := load(t, c).View()
	defer v.Close()
	for path, want := range serials {
		if got := v.Get(v.Find(path)).Serial; got != want {
			t.Fatalf("%s has the id %d, want %d", path, got, want)
		}
	}
	if folders, others := v.Counts(); folders+others != len(serials) {
		t.Errorf("the tree has %d entries, want %d", folders+others, len(serials))
	}
}

func BenchmarkLoad(b *testing.B) {
	const entries, inAFolder = 1_000_000, 100
	c, random := newCatalog(b), rand.New(rand.NewPCG(1, 0))
	c.Put("home", catalog.Entry{Entry: tree.Entry{Kind: query.Folder}})
	c.Put("home/projects", catalog.Entry{Entry: tree.Entry{Kind: query.Folder}})
	for i := range uint64(entries) {
		path := fmt.Sprint("home/projects/folder-", i/inAFolder)
		e := tree.Entry{Serial: i + 1, Inode: i + 2, Kind: query.Folder, Modified: int64(i) * 30_000, Changed: random.Uint32()}
		if i%inAFolder > 0 {
			path = fmt.Sprintf("%s/file-%x.txt", path, random.Uint32())
			e.Kind, e.Size = query.File, random.Int64N(1<<20)
		}
		c.Put(path, catalog.Entry{Entry: e})
		_ = c.Await(catalogSlack) // load reports a failure
	}
	for b.Loop() {
		load(b, c)
	}
}
