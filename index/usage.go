package index

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"dowsefs/index/internal/tree"
	"dowsefs/query"
	"dowsefs/walker"
)

// Usage is what a folder holds.
type Usage struct {
	// Entries has the folder itself, and then its children, the largest first.
	Entries []Totals
	// LeftOut has the paths of some of the entries that the rules skip.
	LeftOut []string
	Gaps    []string
}

// Totals are those of one entry.
type Totals struct {
	// Path is relative to the scope.
	Path string
	Kind query.Kind
	// Size and Files count the regular files at any depth, each under all its names.
	Size  int64
	Files int
	// Children counts the entries directly in a folder, and Skipped those at any depth
	// that the rules leave out, a folder as one.
	Children, Skipped int
	Offline           bool
}

// Usage tells what the scope of a request holds. Others than the owner of the index
// are told of what they may open, which takes a look at each entry.
func (ix *Index) Usage(ctx context.Context, request query.Request) (Usage, error) {
	s := ix.newSearch(request, &query.Query{})
	defer s.rights.Close()
	if err := s.awaitWrites(ctx); err != nil {
		return Usage{}, err
	}
	if !s.rights.Owner() {
		s.measureFolders()
	}
	entries, skipped, doubts := s.usage()
	if len(entries) == 0 || !s.scopeIsKnown {
		return Usage{}, errors.New("it is not in the index, or you may not open it; dowsefs why tells the reason")
	}
	s.reportDoubts(doubts)
	var u Usage
	counts := map[string]int{}
	for _, folder := range skipped {
		if !s.rights.Owner() {
			folder.names = slices.DeleteFunc(folder.names, func(name string) bool { return !s.mayOpen(walker.Join(folder.path, name), false) })
			folder.count = len(folder.names)
		}
		if counts[""] += folder.count; folder.path != "" {
			child, _, _ := strings.Cut(folder.path, "/")
			counts[child] += folder.count
		}
		const examples = 3
		for _, name := range folder.names[:min(len(folder.names), examples-len(u.LeftOut))] {
			u.LeftOut = append(u.LeftOut, walker.Join(folder.path, name))
		}
	}
	for _, e := range entries {
		if e.Skipped = counts[e.Path]; e.Path == "" || s.rights.Owner() || s.mayOpen(e.Path, e.Kind == query.Folder) {
			u.Entries = append(u.Entries, e)
		}
	}
	slices.SortFunc(u.Entries[1:], func(a, b Totals) int { return cmp.Or(cmp.Compare(b.Size, a.Size), strings.Compare(a.Path, b.Path)) })
	u.Gaps = s.gaps
	return u, nil
}

// skippedIn is what the rules leave out of one folder. The names are only known once
// this process has listed it.
type skippedIn struct {
	path  string
	count int
	names []string
}

func (s *search) usage() (entries []Totals, skipped []skippedIn, doubts []Problem) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	scope, doubts := s.findScope()
	if scope == 0 {
		return nil, nil, nil
	}
	for _, id := range slices.AppendSeq([]tree.ID{scope}, s.tree.Children(scope)) {
		t := s.totalsOf(id)
		entries = append(entries, Totals{
			Path: s.tree.Path(scope, id), Kind: s.tree.Kind(id), Size: t.Size, Files: t.Files, Children: t.Children, Offline: s.isOffline(id),
		})
	}
	for folder, names := range s.skipped {
		if s.tree.Holds(scope, folder) {
			skipped = append(skipped, skippedIn{s.tree.Path(scope, folder), int(s.tree.Get(folder).Skipped), slices.Sorted(maps.Keys(names))})
		}
	}
	slices.SortFunc(skipped, func(a, b skippedIn) int {
		return cmp.Or(cmp.Compare(len(a.path), len(b.path)), strings.Compare(a.path, b.path))
	})
	return entries, skipped, doubts
}

// totalsOf gives others than the owner a folder's totals without what they may not
// open. It needs the tree shared.
func (s *search) totalsOf(id tree.ID) tree.Totals {
	if s.tree.Kind(id) != query.Folder || s.rights.Owner() {
		return s.tree.Totals(id)
	}
	s.wantsTotals = true
	return s.totals[s.tree.Path(tree.Root, id)]
}

func (s *search) measureFolders() {
	var entries []candidate
	s.mu.RLock()
	if scope := s.tree.Find(s.request.Scope); scope != 0 {
		entries = newEvaluation(s).candidates(scope, s.tree.Below(scope))
	}
	s.mu.RUnlock()
	s.totals = map[string]tree.Totals{}
	for _, e := range entries {
		if !s.mayOpen(e.Path, e.Kind == query.Folder) {
			continue
		}
		for path, direct := walker.Join(s.request.Scope, e.Path), true; path != s.request.Scope; direct = false {
			path, _ = walker.Split(path)
			t := s.totals[path]
			if direct {
				t.Children++
			}
			if e.Kind == query.File {
				t.Size, t.Files = t.Size+e.Size, t.Files+1
			}
			s.totals[path] = t
		}
	}
}
