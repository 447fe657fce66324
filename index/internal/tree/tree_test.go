package tree

import (
	"fmt"
	"maps"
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
	likely := tree.NameFilter("e1")
	for path := range m {
		var want int64
		for below, size := range m {
			if _, ok := walker.Below(path, below); ok {
				want += max(size, 0)
			}
		}
		id := tree.Find(path)
		if id == 0 || tree.Path(Root, id) != path || tree.Get(id).Size != want || !slices.Contains(slices.Collect(tree.WithInode(tree.Get(id).Inode)), id) {
			t.Fatalf("%q is %q with %+v, want size %d", path, tree.Path(Root, id), tree.Get(id), want)
		}
		if strings.Contains(query.Fold(string(tree.Name(id))), "e1") && !likely(id) {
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
			graves = nil
		}
		if step%97 == 0 {
			m.check(t, tree)
		}
	}
	if names := len(tree.names.ends); names > 2*pageSize {
		t.Errorf("%d names are kept for %d entries", names, len(m))
	}
}

func TestTheNameFilterSeesAcrossItsBlocks(t *testing.T) {
	tree := New()
	for i := range 20_000 {
		tree.Add(Root, fmt.Sprintf("WOMBAT%d", i), Entry{Inode: uint64(i)})
	}
	other := tree.Add(Root, "other", Entry{})
	likely := tree.NameFilter("wombat")
	for id := range tree.Children(Root) {
		if likely(id) != (id != other) {
			t.Fatalf("the filter is wrong about %s", tree.Name(id))
		}
	}
}
