package search

import (
	"time"

	"github.com/bits-and-blooms/bitset"

	"dowsefs/index/internal/model"
	"dowsefs/index/internal/tree"
	"dowsefs/internal/xdgtags"
	"dowsefs/query"
	"dowsefs/walker"
)

// view is a search's turn with the model. It has the [Facts] of this host.
type view struct {
	*model.View
	search *search
	// scope is 0 if the index, as far as the caller may know, lacks it. within has what it holds.
	scope  tree.ID
	within *bitset.BitSet
	// folders has the paths in the scope of those that hold hits.
	folders map[tree.ID]string
	resumed time.Time
	// holdsStill is set once it must yield no more.
	hasTurn, holdsStill bool
}

func (s *search) withView(use func(*view)) {
	v := &view{search: s, hasTurn: s.takeTurn(s.ctx), folders: map[tree.ID]string{}}
	defer v.endTurn()
	v.View, v.resumed = s.Model.View(), time.Now()
	defer v.Close()
	if s.isScopeVisible {
		v.scope = v.Find(s.request.Scope)
	}
	v.within = v.Below(v.scope)
	if v.scope != 0 && v.Kind(v.scope) != query.Folder {
		v.within.Set(uint(v.scope))
	}
	use(v)
}

// thoseInScope finds the scope anew, since that may be among the entries that have arrived.
func (v *view) thoseInScope(ids *bitset.BitSet) *bitset.BitSet {
	v.scope = v.Find(v.search.request.Scope)
	for i := range ids.Clone().EachSet() {
		id := tree.ID(i)
		ids.SetTo(i, v.scope != 0 && v.Holds(v.scope, id) && (id != v.scope || v.Kind(id) != query.Folder))
	}
	return ids
}

func (v *view) endTurn() {
	if v.hasTurn {
		v.search.endTurn()
	}
}

// Yield lets a waiting update in within a millisecond, and the user's other searches now and then.
func (v *view) Yield() {
	const shortestTurn, longestTurn = time.Millisecond, 10 * time.Millisecond
	spent := time.Since(v.resumed)
	if v.holdsStill || spent < shortestTurn || spent < longestTurn && !v.IsWanted() {
		return
	}
	v.Pause(func() {
		v.endTurn()
		v.hasTurn = v.search.takeTurn(v.search.ctx)
	})
	v.resumed = time.Now()
	clear(v.folders)
}

func (v *view) Size(id tree.ID) int64 {
	if v.Kind(id) == query.Folder {
		return v.totalsOf(id).Size
	}
	return v.View.Size(id)
}

func (v *view) Test(node query.Node) func(tree.ID) bool {
	s := v.search
	switch n := node.(type) {
	case query.Owner:
		owner := s.owners[n]
		return func(id tree.ID) bool { return v.Owner(id) == owner }
	case query.Hash:
		docs := s.hashes[n]
		return func(id tree.ID) bool { return docs.Contains(v.HashedDoc(id)) }
	case query.Is:
		return v.testOfState(n)
	}
	panic("search: a query node without a test")
}

func (v *view) testOfState(state query.Is) func(tree.ID) bool {
	switch state {
	case query.Empty:
		return v.IsEmpty
	case query.Scan:
		return func(id tree.ID) bool { return v.Details(id).Scans.Pages > 0 }
	case query.Problem:
		return v.hasProblem
	case query.Copy:
		return func(id tree.ID) bool {
			c, isLikely := v.search.copies[id]
			return isLikely && c.file.entry == v.Get(id)
		}
	}
	// The id may have been given to another file since.
	return func(id tree.ID) bool { return v.Doc(id) != 0 && v.search.duplicates[id] == v.Doc(id) }
}

func (v *view) hasProblem(id tree.ID) bool {
	rejected := v.search.rejected
	return v.IsTroubled(id) || !rejected.IsEmpty() && rejected.ProblemOf(v.View, id) != ""
}

func (v *view) HasParts(id tree.ID) bool {
	return v.Doc(id) != 0 && v.search.Contents.HasParts(v.Doc(id))
}

func (v *view) Length(id tree.ID) float64 { return v.search.Contents.Length(v.Doc(id)) }

func (v *view) Hit(id tree.ID) (query.Hit, bool) {
	path, isThere := v.pathInScope(id)
	if !isThere {
		return query.Hit{}, false
	}
	e, s := v.Get(id), v.search
	hit := query.Hit{
		Path: path, ID: e.Serial, Inode: e.Inode, Kind: e.Kind, Modified: time.Unix(0, e.Modified),
		Offline: v.IsOffline(id), Tags: xdgtags.Split(v.Tags(e.Tags)),
	}
	if e.Kind != query.Folder || s.request.Details || s.Query.Order == query.BySize {
		hit.Size = v.Size(id)
	}
	if e.Kind == query.File && s.request.Details {
		hit.Object = v.Object(id)
	}
	return hit, true
}

// pathInScope fails for an entry that has gone, or left the scope, while the search yielded.
func (v *view) pathInScope(id tree.ID) (string, bool) {
	if !v.Outlasted(id) || id == v.scope {
		return "", v.Outlasted(id)
	}
	parent := v.Parent(id)
	folder, isKnown := v.folders[parent]
	if !isKnown && !v.Holds(v.scope, parent) {
		return "", false
	}
	if !isKnown {
		folder = v.Path(v.scope, parent)
		v.folders[parent] = folder
	}
	return walker.Join(folder, string(v.Name(id))), true
}
