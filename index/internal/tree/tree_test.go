package tree

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"dowsefs/query"
	"dowsefs/walker"
)

// model is a tree as a map from each path to its size; -1 for a folder.
type model map[string]int64

func (m model) take(top string) model {
	taken := model{}
	for path, size := range m {
		if rest, ok := walker.Below(top, path); ok {
			taken[rest] = size
			delete(m, path)
		}
	}
	return taken
}

func (m model) check(t *testing.T, tree *Tree) {
	t.Helper()
	folders, others := tree.Counts()
	if walked := len(slices.Collect(tree.Walk(Root))); walked != len(m) || folders+others+1 != len(m) {
		t.Fatalf("%d entries walked, %d and %d counted, want %d", walked, folders, others, len(m))
	}
	likely := tree.MayContain(tree.Below(Root), "e1")
	for path := range m {
		var want Totals
		for below, size := range m {
			if _, ok := walker.Below(path, below); ok && size >= 0 {
				want.Size, want.Files = want.Size+size, want.Files+1
			}
			if folder, _ := walker.Split(below); folder == path && below != "" {
				want.Children++
			}
		}
		id := tree.Find(path)
		inode := tree.Get(id).Inode
		isFoundByInode := slices.Contains(slices.Collect(tree.WithInode(inode)), id)
		if id == 0 || tree.Path(Root, id) != path || tree.Totals(id) != want || isFoundByInode != (inode != 0) {
			t.Fatalf("%q is %q with %+v, want %+v", path, tree.Path(Root, id), tree.Totals(id), want)
		}
		if strings.Contains(query.Fold(string(tree.Name(id))), "e1") && !likely.Test(uint(id)) {
			t.Fatalf("the name filter misses %q", path)
		}
	}
}

func TestATreeFollowsItsModel(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	tree, m := New(), model{"": -1}
	type grave struct {
		id   ID
		held model
	}
	var graves []grave
	for step := range 15_000 {
		paths := slices.Sorted(maps.Keys(m))
		some, folder := paths[random.IntN(len(paths))], paths[random.IntN(len(paths))]
		if m[folder] >= 0 {
			folder, _ = walker.Split(folder)
		}
		name := fmt.Sprint([]string{"e", "É", "Note"}[random.IntN(3)], step)
		id, parent, path := tree.Find(some), tree.Find(folder), walker.Join(folder, name)
		put := func(held model) {
			for rest, size := range held {
				m[walker.Join(path, rest)] = size
			}
		}
		switch action := random.IntN(10) + len(m)/40; {
		case action < 2:
			tree.Add(parent, name, Entry{Kind: query.Folder, Inode: uint64(step)})
			m[path] = -1
		case action < 5:
			tree.Add(parent, name, Entry{Size: int64(step), Inode: uint64(step % 7)})
			m[path] = int64(step)
		case action == 5 && m[some] >= 0:
			tree.Set(id, Entry{Size: 3, Inode: uint64(step)})
			m[some] = 3
		case action == 6 && !tree.Holds(id, parent):
			tree.Move(id, parent, name)
			put(m.take(some))
		case action == 7 && len(graves) > 0:
			last := graves[len(graves)-1]
			graves = graves[:len(graves)-1]
			tree.Move(last.id, parent, name)
			put(last.held)
		case action > 7 && id != Root:
			tree.Bury(id)
			graves = append(graves, grave{id, m.take(some)})
		}
		if step%10 == 0 {
			tree.Purge()
			tree.DropUnusedNames()
			tree.Compact()
			graves = nil
		}
		if step%97 == 0 {
			m.check(t, tree)
		}
	}
	if names := tree.names.count; names > 8192 {
		t.Errorf("%d names are kept for %d entries", names, len(m))
	}
}

func TestTheNameFilterSeesAcrossItsBlocks(t *testing.T) {
	tree := New()
	for i := range 20_000 {
		tree.Add(Root, fmt.Sprintf("WOMBAT%d", i), Entry{Inode: uint64(i)})
	}
	other := tree.Add(Root, "other", Entry{})
	likely := tree.MayContain(tree.Below(Root), "wombat")
	for id := range tree.Children(Root) {
		if likely.Test(uint(id)) != (id != other) {
			t.Fatalf("the filter is wrong about %s", tree.Name(id))
		}
	}
}

func TestAColumnKeepsAnyValues(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for width := range 65 {
		var c column
		want, base := make([]uint64, 2*pageSize), random.Uint64()
		for step := range 3 * len(want) {
			i := step
			if step >= len(want) {
				i = random.IntN(len(want))
			}
			want[i] = base + random.Uint64()>>(64-width)
			c.set(uint32(i), want[i])
		}
		for i, value := range want {
			if got := c.get(uint32(i)); got != value {
				t.Fatalf("at width %d, value %d is %x, want %x", width, i, got, value)
			}
		}
	}
}

func TestAnEntryComesBackAsItWasPut(t *testing.T) {
	tree := New()
	for _, e := range []Entry{
		{
			Serial: 1, Inode: 1 << 63, Size: 3, Modified: -1_500_000_001, Changed: 5, Born: 6, Owner: 7, Doc: 8, Skipped: 9,
			Note: tree.NoteID(Note{MIME: "text/plain"}), Tags: tree.TagsID("red"), Flags: Failed,
		},
		{Inode: math.MaxUint64, Size: math.MaxInt64, Modified: math.MaxInt64, Kind: query.Link},
	} {
		if got := tree.Get(tree.Add(Root, fmt.Sprint(e.Inode), e)); got != e {
			t.Errorf("got %+v, want %+v", got, e)
		}
	}
}

func TestTagsAndNotesGoWithTheirLastUser(t *testing.T) {
	tree := New()
	steady := tree.Add(Root, "steady", Entry{Tags: tree.TagsID("tag 0")})
	changing := tree.Add(Root, "changing", Entry{})
	for i := range 1000 {
		tree.Set(changing, Entry{Tags: tree.TagsID(fmt.Sprint("tag ", i))})
		tree.Bury(tree.Add(Root, "brief", Entry{Note: tree.NoteID(Note{Problem: fmt.Sprint(i)})}))
		tree.Purge()
	}
	if tags, notes := len(tree.tagLists.values), len(tree.notes.values); tags > 3 || notes > 1 {
		t.Errorf("room for %d tags and %d notes is kept", tags, notes)
	}
	if a, b := tree.Tags(tree.TagsOf(steady)), tree.Tags(tree.TagsOf(changing)); a != "tag 0" || b != "tag 999" {
		t.Errorf("the tags are %q and %q", a, b)
	}
}
