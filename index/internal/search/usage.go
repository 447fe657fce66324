package search

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"dowsefs/index/internal/tree"
	"dowsefs/index/internal/volumes"
	"dowsefs/query"
	"dowsefs/walker"
)

// Usage is that of package index.
type Usage struct {
	Entries       []Totals
	LeftOut, Gaps []string
}

// Totals are those of package index.
type Totals struct {
	Path              string
	Kind              query.Kind
	Size              int64
	Files             int
	Children, Skipped int
	Offline           bool
}

// skippedIn is what the rules leave out of one folder. The names are only known once this process
// has listed it.
type skippedIn struct {
	path  string
	count int
	names []string
}

// Usage tells what the scope of a request holds. Guests are told of what they may open.
func (r *Searcher) Usage(ctx context.Context, request query.Request) (Usage, error) {
	s := r.begin(ctx, request, &query.Query{})
	if err := s.awaitWrites(); err != nil {
		return Usage{}, err
	}
	if !s.rights.Owner() {
		s.measureFolders()
	}
	var u Usage
	var skipped []skippedIn
	var doubts []doubt
	s.withView(func(v *view) {
		doubts = v.noteGaps()
		if v.scope != 0 {
			u.Entries, skipped = v.usage(), v.skippedBelow()
		}
	})
	if len(u.Entries) == 0 {
		return Usage{}, errors.New("it is not in the index, or you may not open it; dowsefs why tells the reason")
	}
	children := u.Entries[1:]
	if !s.rights.Owner() {
		children = volumes.Permitted(ctx, s.rights, children, s.placeOfTotals)
	}
	u.Entries = inTreeOrder(u.Entries[0], children)
	s.countSkipped(&u, skipped)
	s.reportDoubts(doubts)
	u.Gaps = s.gaps
	return u, context.Cause(ctx)
}

func (s *search) placeOfTotals(t Totals) volumes.Place {
	return s.place(t.Path, t.Kind == query.Folder)
}

// usage returns the scope, and then each level below it.
func (v *view) usage() (entries []Totals) {
	level := []tree.ID{v.scope}
	for depth := 0; len(level) > 0; depth++ {
		var next []tree.ID
		for _, id := range level {
			t := v.totalsOf(id)
			entries = append(entries, Totals{
				Path: v.Path(v.scope, id), Kind: v.Kind(id), Offline: v.IsOffline(id),
				Size: t.Size, Files: t.Files, Children: t.Children,
			})
			if depth < max(v.search.request.Depth, 1) {
				next = slices.AppendSeq(next, v.Children(id))
			}
		}
		level = next
	}
	return entries
}

// inTreeOrder has each folder followed by what it holds, the largest first.
func inTreeOrder(top Totals, below []Totals) (ordered []Totals) {
	slices.SortFunc(below, func(a, b Totals) int {
		return cmp.Or(cmp.Compare(b.Size, a.Size), strings.Compare(a.Path, b.Path))
	})
	children := map[string][]Totals{}
	for _, t := range below {
		folder, _ := walker.Split(t.Path)
		children[folder] = append(children[folder], t)
	}
	var add func(Totals)
	add = func(t Totals) {
		ordered = append(ordered, t)
		for _, child := range children[t.Path] {
			add(child)
		}
	}
	add(top)
	return ordered
}

func (v *view) skippedBelow() (skipped []skippedIn) {
	for folder, names := range v.Skipped() {
		if v.Holds(v.scope, folder) {
			count := int(v.Get(folder).Skipped)
			skipped = append(skipped, skippedIn{v.Path(v.scope, folder), count, slices.Sorted(names)})
		}
	}
	slices.SortFunc(skipped, func(a, b skippedIn) int {
		return cmp.Or(cmp.Compare(len(a.path), len(b.path)), strings.Compare(a.path, b.path))
	})
	return skipped
}

func (s *search) countSkipped(u *Usage, skipped []skippedIn) {
	const examples = 3
	counts := map[string]int{}
	for _, folder := range skipped {
		if !s.rights.Owner() {
			folder.names = volumes.Permitted(s.ctx, s.rights, folder.names, func(name string) volumes.Place {
				return s.place(walker.Join(folder.path, name), false)
			})
			folder.count = len(folder.names)
		}
		counts[""] += folder.count
		for above := folder.path; above != ""; above, _ = walker.Split(above) {
			counts[above] += folder.count
		}
		for _, name := range folder.names[:min(len(folder.names), examples-len(u.LeftOut))] {
			u.LeftOut = append(u.LeftOut, walker.Join(folder.path, name))
		}
	}
	for i, e := range u.Entries {
		u.Entries[i].Skipped = counts[e.Path]
	}
}

// totalsOf gives a guest a folder's totals without what they may not open.
func (v *view) totalsOf(id tree.ID) tree.Totals {
	s := v.search
	if v.Kind(id) != query.Folder || s.rights.Owner() {
		return v.Totals(id)
	}
	s.wantsTotals = true
	return s.totals[v.Path(v.scope, id)]
}

// measureFolders takes a look at the rights of each entry in the scope.
func (s *search) measureFolders() {
	var entries []Totals
	s.withView(func(v *view) {
		for id := range each(s.ctx, v.within, v.Yield) {
			if path, isThere := v.pathInScope(id); isThere {
				entries = append(entries, Totals{Path: path, Kind: v.Kind(id), Size: v.View.Size(id)})
			}
		}
	})
	s.totals = map[string]tree.Totals{}
	for _, e := range volumes.Permitted(s.ctx, s.rights, entries, s.placeOfTotals) {
		for path, isChild := e.Path, true; path != ""; isChild = false {
			path, _ = walker.Split(path)
			t := s.totals[path]
			if isChild {
				t.Children++
			}
			if e.Kind == query.File {
				t.Size, t.Files = t.Size+e.Size, t.Files+1
			}
			s.totals[path] = t
		}
	}
}
