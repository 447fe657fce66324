package search

import (
	"slices"
	"time"

	"github.com/bits-and-blooms/bitset"

	"dowsefs/index/internal/extract"
	"dowsefs/index/internal/fulltext"
	"dowsefs/index/internal/tree"
	"dowsefs/internal/xdgtags"
	"dowsefs/query"
)

// isFresh reports whether the search has to read a document for itself.
func (e *Evaluator) isFresh(doc uint32) bool {
	return e.unindexed.Fresh != nil && (doc > e.unindexed.LastDoc || e.unindexed.Fresh.Contains(doc))
}

func (e *Evaluator) mayHave(term fulltext.Found, doc uint32) bool {
	return term.Counts.Of(doc) > 0 || e.isFresh(doc) || term.Anywhere && (e.withText == nil || e.withText.Contains(doc))
}

// content passes over the pages of the tree that have none of a term's documents.
func (n *narrowing) content(s *step, term fulltext.Found, within *bitset.BitSet) {
	docs := term.Counts.List()
	fresh := n.unindexed.Fresh
	if fresh != nil {
		docs = append(docs, fresh.ToArray()...)
	}
	slices.Sort(docs)
	hasSome := func(lowest, highest uint32) bool {
		i, _ := slices.BinarySearch(docs, lowest)
		return i < len(docs) && docs[i] <= highest || term.Anywhere || fresh != nil && highest > n.unindexed.LastDoc
	}
	s.sure, s.possible = n.tree.NewSet(), n.tree.NewSet()
	n.tree.EachDoc(within, hasSome, func(id tree.ID, doc uint32) {
		if n.mayHave(term, doc) {
			s.possible.Set(uint(id))
			s.sure.SetTo(uint(id), term.Exact && !term.Anywhere && !n.isFresh(doc))
		}
	})
}

func (n *narrowing) name(s *step, name *query.Name, within *bitset.BitSet) {
	const few = 256
	if name.Hint != "" && within.Count() >= few {
		within = n.tree.MayContain(within, name.Hint)
	}
	s.scores = map[tree.ID]float64{}
	s.sure = n.filter(within, func(id tree.ID) bool {
		fit := name.Match(n.tree.Name(id), &n.finder)
		if fit != query.NoFit && name.Ranks {
			s.scores[id] = nameWorth[fit]
		}
		return fit != query.NoFit
	})
}

// test returns the test of a node that looks at metadata alone.
func (n *narrowing) test(node query.Node) func(tree.ID) bool {
	t := n.tree
	switch node := node.(type) {
	case query.Size:
		return func(id tree.ID) bool { return node.Contains(n.facts.Size(id)) }
	case query.Date:
		return func(id tree.ID) bool { return node.Contains(time.Unix(0, t.Modified(id))) }
	case query.Type:
		kind, suffices := node.Kind()
		hasType := func(id tree.ID) bool { return extract.IsType(t.Name(id), t.Note(t.NoteOf(id)).MIME, string(node)) }
		return func(id tree.ID) bool { return t.Kind(id) == kind && (suffices || hasType(id)) }
	case query.Tag:
		return func(id tree.ID) bool {
			tags := xdgtags.Split(t.Tags(t.TagsOf(id)))
			return slices.ContainsFunc(tags, func(tag string) bool { return node.Match(tag, &n.finder) })
		}
	case query.Below:
		known := map[tree.ID]bool{0: false, tree.Root: false}
		return func(id tree.ID) bool { return n.isInside(node, t.Parent(id), known) }
	}
	return n.facts.Test(node)
}

// isInside reports whether a run of folders ends at this folder or above it.
func (n *narrowing) isInside(run query.Below, folder tree.ID, known map[tree.ID]bool) bool {
	if inside, isKnown := known[folder]; isKnown {
		return inside
	}
	at, left := folder, len(run.Folders)
	for left > 0 && at > tree.Root && run.Folders[left-1].Match(n.tree.Name(at), &n.finder) != query.NoFit {
		at, left = n.tree.Parent(at), left-1
	}
	endsHere := left == 0 && (!run.FromTop || at == tree.Root)
	known[folder] = endsHere || n.isInside(run, n.tree.Parent(folder), known)
	return known[folder]
}
