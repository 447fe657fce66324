package index

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/bits-and-blooms/bitset"

	"dowsefs/index/internal/extract"
	"dowsefs/index/internal/tree"
	"dowsefs/query"
	"dowsefs/walker"
)

// step is a node of a query, with what the tree and the text index can tell of
// it. An entry that is possible but not sure depends on its stored text.
type step struct {
	node           query.Node
	operands       []*step
	sure, possible *bitset.BitSet
	// scores has the worth of each name that matched.
	scores map[tree.ID]float64
}

// evaluation works out the steps of a search while it shares the tree.
type evaluation struct {
	*search
	finder query.Finder
	corpus corpus
}

func newEvaluation(s *search) *evaluation {
	if !s.rights.Owner() {
		return &evaluation{search: s, corpus: guestCorpus}
	}
	_, files := s.tree.Counts()
	return &evaluation{search: s, corpus: newCorpus(files, s.tree.Size(tree.Root))}
}

func operandsOf(node query.Node) []query.Node {
	switch n := node.(type) {
	case query.And:
		return n
	case query.Or:
		return n
	case query.Not:
		return []query.Node{n.Operand}
	}
	return nil
}

// nodesOf yields a node and all below it.
func nodesOf(node query.Node) iter.Seq[query.Node] {
	return func(yield func(query.Node) bool) {
		for left := []query.Node{node}; len(left) > 0 && yield(left[0]); {
			left = append(left[1:], operandsOf(left[0])...)
		}
	}
}

// evaluate tests the entries in within. The step's sets say nothing of others.
func (e *evaluation) evaluate(node query.Node, within *bitset.BitSet) *step {
	s := &step{node: node}
	switch n := node.(type) {
	case query.And:
		s.sure, s.possible = within, within
		for _, operand := range slices.SortedStableFunc(slices.Values(n), func(a, b query.Node) int { return cmp.Compare(cost(a), cost(b)) }) {
			o := e.evaluate(operand, s.possible)
			s.operands, s.sure, s.possible = append(s.operands, o), s.sure.Intersection(o.sure), o.possible
		}
	case query.Or:
		s.sure, s.possible = e.tree.NewSet(), e.tree.NewSet()
		for _, operand := range n {
			o := e.evaluate(operand, within)
			s.operands = append(s.operands, o)
			s.sure.InPlaceUnion(o.sure)
			s.possible.InPlaceUnion(o.possible)
		}
	case query.Not:
		o := e.evaluate(n.Operand, within)
		s.operands, s.sure, s.possible = []*step{o}, within.Difference(o.possible), within.Difference(o.sure)
	case *query.Content:
		e.content(s, e.terms[n], within)
	case *query.Name:
		e.name(s, n, within)
	default:
		s.sure = e.filter(within, e.test(node))
		s.possible = s.sure
	}
	return s
}

// cost orders the members of an And, so that dear tests see few entries.
func cost(node query.Node) int {
	switch n := node.(type) {
	case *query.Name:
		if n.Hint == "" {
			return 2
		}
		return 1
	case query.Type, query.Below:
		return 1
	case query.Size:
		return 3
	}
	most := 0
	for _, operand := range operandsOf(node) {
		most = max(most, cost(operand))
	}
	return most
}

func (e *evaluation) filter(within *bitset.BitSet, keep func(tree.ID) bool) *bitset.BitSet {
	set := e.tree.NewSet()
	for i := range within.EachSet() {
		if keep(tree.ID(i)) {
			set.Set(i)
		}
	}
	return set
}

func (e *evaluation) content(s *step, t *term, within *bitset.BitSet) {
	docs := t.Counts.List()
	t.weight = e.corpus.rarity(len(docs))
	docs = slices.AppendSeq(docs, maps.Keys(e.fresh))
	slices.Sort(docs)
	s.sure, s.possible = e.tree.NewSet(), e.tree.NewSet()
	e.tree.EachDoc(within, func(lowest, highest uint32) bool {
		i, _ := slices.BinarySearch(docs, lowest)
		return t.Anywhere || highest > e.lastDoc || i < len(docs) && docs[i] <= highest
	}, func(id tree.ID, doc uint32) {
		if fresh, counted := e.isFresh(doc), t.Counts.Of(doc) > 0; fresh || counted || t.Anywhere {
			s.possible.Set(uint(id))
			s.sure.SetTo(uint(id), t.Exact && counted && !fresh)
		}
	})
}

func (s *search) isFresh(doc uint32) bool { return doc > s.lastDoc || len(s.fresh) > 0 && s.fresh[doc] }

func (e *evaluation) name(s *step, n *query.Name, within *bitset.BitSet) {
	const few = 256
	if n.Hint != "" && within.Count() >= few {
		within = e.tree.MayContain(within, n.Hint)
	}
	s.scores = map[tree.ID]float64{}
	s.sure = e.filter(within, func(id tree.ID) bool {
		fit := n.Match(e.tree.Name(id), &e.finder)
		if fit != query.NoFit && n.Ranks {
			s.scores[id] = nameWorth[fit]
		}
		return fit != query.NoFit
	})
	s.possible = s.sure
	rarity := e.corpus.rarity(len(s.scores))
	for id := range s.scores {
		s.scores[id] *= rarity
	}
}

// test returns the test of a node that looks at metadata alone.
func (e *evaluation) test(node query.Node) func(tree.ID) bool {
	switch n := node.(type) {
	case query.Size:
		return func(id tree.ID) bool {
			size := e.sizeOf(id)
			return n.Min <= size && size <= n.Max
		}
	case query.Date:
		return func(id tree.ID) bool { return isDated(n, e.tree.Modified(id)) }
	case query.Type:
		if kind, suffices := n.Kind(); suffices {
			return func(id tree.ID) bool { return e.tree.Kind(id) == kind }
		}
		return func(id tree.ID) bool {
			return e.tree.Kind(id) == query.File && extract.IsType(e.tree.Name(id), e.tree.Note(e.tree.NoteOf(id)).MIME, string(n))
		}
	case query.Owner:
		owner := e.owners[n]
		return func(id tree.ID) bool { return e.tree.Owner(id) == owner }
	case query.Tag:
		return e.tagTest(n)
	case query.Hash:
		docs := e.hashes[n]
		return func(id tree.ID) bool { return docs.Contains(e.hashedDoc(id)) }
	case query.Is:
		if n == query.Empty {
			return e.isEmpty
		}
		// The id may have been given to another file since.
		return func(id tree.ID) bool { return e.tree.Doc(id) != 0 && e.duplicates[id] == e.tree.Doc(id) }
	case query.Below:
		inside := map[tree.ID]bool{tree.Root: false}
		return func(id tree.ID) bool { return e.isInside(n, e.tree.Parent(id), inside) }
	}
	panic("index: a query node without a test")
}

func isDated(date query.Date, nanoseconds int64) bool {
	modified := time.Unix(0, nanoseconds)
	return !modified.Before(date.From) && (date.Until.IsZero() || modified.Before(date.Until))
}

// isInside reports whether the run of folders ends at this folder or above it.
func (e *evaluation) isInside(run query.Below, folder tree.ID, known map[tree.ID]bool) bool {
	inside, ok := known[folder]
	if ok {
		return inside
	}
	at, left := folder, len(run.Folders)
	for left > 0 && at != tree.Root && run.Folders[left-1].Match(e.tree.Name(at), &e.finder) != query.NoFit {
		at, left = e.tree.Parent(at), left-1
	}
	inside = left == 0 && (!run.FromTop || at == tree.Root) || e.isInside(run, e.tree.Parent(folder), known)
	known[folder] = inside
	return inside
}

func (e *evaluation) sizeOf(id tree.ID) int64 {
	if e.tree.Kind(id) == query.Folder {
		return e.totalsOf(id).Size
	}
	return e.tree.Size(id)
}

// candidates copies out of the tree what the rest of the search needs.
func (e *evaluation) candidates(scope tree.ID, ids *bitset.BitSet) []candidate {
	candidates := make([]candidate, 0, ids.Count())
	folders := map[tree.ID]string{}
	for i := range ids.EachSet() {
		id := tree.ID(i)
		entry := e.tree.Get(id)
		c := candidate{id: id, doc: entry.Doc, settled: entry.Flags&tree.Failed == 0, bulk: e.corpus.bulk(entry.Size)}
		c.Hit = query.Hit{ID: entry.Serial, Inode: entry.Inode, Kind: entry.Kind, Offline: e.isOffline(id), Modified: time.Unix(0, entry.Modified)}
		if entry.Kind != query.Folder || e.request.Details || e.query.Order == query.BySize {
			c.Size = e.sizeOf(id)
		}
		if c.Tags = splitTags(e.tree.Tags(entry.Tags)); e.request.Details && entry.Kind == query.File {
			c.Object = e.object(id)
		}
		if parent := e.tree.Parent(id); id != scope {
			folder, ok := folders[parent]
			if !ok {
				folder = e.tree.Path(scope, parent)
				folders[parent] = folder
			}
			c.Path = walker.Join(folder, string(e.tree.Name(id)))
		}
		candidates = append(candidates, c)
	}
	return candidates
}
