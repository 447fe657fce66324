package search

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"sync"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/bits-and-blooms/bitset"

	"dowsefs/index/internal/contents"
	"dowsefs/index/internal/fulltext"
	"dowsefs/index/internal/tree"
	"dowsefs/query"
)

// Evaluator answers one query, for this host's index or for another's.
type Evaluator struct {
	Query *query.Query
	// Terms has what the text index says of each word, phrase, literal and field.
	Terms map[query.Lookup]fulltext.Found
	// Texts returns a reader of the stored text, for one goroutine.
	Texts func() Texts
	// Turns has room for as many goroutines as may be at work.
	Turns chan struct{}

	// The rest is optional. unindexed has no Fresh if the text index has all, and withText is nil
	// unless it is needed.
	unindexed contents.Unindexed
	withText  *roaring.Bitmap
	// Without weights, as on another host, every term counts the same.
	weights    map[query.Lookup]float64
	meanLength float64
	// headings has the look-ups for each term in titles and subjects.
	headings map[query.Lookup][]query.Lookup
	// wanted is how many of the first hits a page needs.
	wanted int

	mu sync.Mutex
	// lost has the documents whose text could not be found.
	lost []uint32
	// passedOver has the matches that were not kept.
	passedOver census
}

// Texts reads stored text, like [contents.TextReader].
type Texts interface {
	Sections(doc uint32) []uint32
	Outline(doc uint32) ([]byte, error)
	Read(doc uint32, begin func(size int64), visit func(text []byte, last bool) bool) error
	Close()
}

// Facts has what a tree does not tell of its entries.
type Facts interface {
	// Size is that which the caller may know.
	Size(tree.ID) int64
	// Test returns the test for owner=, hash= or is=.
	Test(query.Node) func(tree.ID) bool
	HasParts(tree.ID) bool
	// Length is that of its text, as far as that is known.
	Length(tree.ID) float64
	// Hit returns false for an entry that has gone.
	Hit(tree.ID) (query.Hit, bool)
	// Yield is called between small steps, and may let the tree change.
	Yield()
}

// Nodes yields a node and all below it.
func Nodes(node query.Node) iter.Seq[query.Node] {
	return func(yield func(query.Node) bool) {
		for left := []query.Node{node}; len(left) > 0 && yield(left[0]); {
			left = append(left[1:], operandsOf(left[0])...)
		}
	}
}

// positive returns the nodes that a hit is to have, in order: those under no NOT, or under two.
func positive(node query.Node) []query.Node { return nodesWanted(node, true) }

func nodesWanted(node query.Node, isWanted bool) (nodes []query.Node) {
	if _, isNot := node.(query.Not); isNot {
		isWanted = !isWanted
	} else if isWanted {
		nodes = append(nodes, node)
	}
	for _, operand := range operandsOf(node) {
		nodes = append(nodes, nodesWanted(operand, isWanted)...)
	}
	return nodes
}

// Lookups returns what the text index is to be asked, for the query and for its order.
func (e *Evaluator) Lookups() (lookups []query.Lookup) {
	roots := query.And{e.Query.Root}
	if e.Query.Order == query.ByRank {
		roots, e.headings = append(roots, e.Query.Exact), map[query.Lookup][]query.Lookup{}
		for _, term := range wantedTerms(e.Query.Root) {
			e.headings[term.lookup] = headingsOf(term.lookup)
			lookups = append(lookups, e.headings[term.lookup]...)
		}
	}
	for node := range Nodes(roots) {
		if term, isTerm := node.(query.Lookup); isTerm && !slices.Contains(lookups, term) {
			lookups = append(lookups, term)
		}
	}
	return lookups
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

// step is a node of a query, with what the tree and the text index can tell of it. An entry that
// is possible but not sure depends on its stored text.
type step struct {
	node           query.Node
	operands       []*step
	sure, possible *bitset.BitSet
	// scores has the worth of each name that matched.
	scores map[tree.ID]float64
	// exact is set in the top step of a loose search that is ranked.
	exact *step
}

// Candidate is an entry that may be a hit.
type Candidate struct {
	query.Hit
	plan *step
	id   tree.ID
	doc  uint32
	mime string
	// part is the number of a part in the outline of its section, which is then doc.
	part int
	// isSettled is set when doc is the outcome of the file's last reading, and isSplit when the file's
	// parts are decided in its place.
	isSettled, isSplit, matches bool
	length, score               float64
}

// narrowing works out the steps of a query in one tree.
type narrowing struct {
	*Evaluator
	ctx    context.Context
	tree   *tree.Reader
	facts  Facts
	finder query.Finder
	// split has the files whose parts are matched, each by itself.
	split *bitset.BitSet
}

// Narrow returns those of some entries that may match, or fewer once ctx has ended.
func (e *Evaluator) Narrow(ctx context.Context, t *tree.Reader, facts Facts, within *bitset.BitSet) []Candidate {
	n := &narrowing{Evaluator: e, ctx: ctx, tree: t, facts: facts, split: t.NewSet()}
	if e.Query.View == query.ViewParts {
		within = n.filter(within, func(id tree.ID) bool { return t.Kind(id) == query.File })
		n.split = n.filter(within, facts.HasParts)
	}
	plan := n.evaluate(e.Query.Root, within)
	if e.Query.Exact != nil && e.Query.Order == query.ByRank {
		plan.exact = n.evaluate(e.Query.Exact, plan.possible)
	}
	candidates := make([]Candidate, 0, plan.possible.Count())
	for id := range each(ctx, plan.possible, facts.Yield) {
		if hit, isThere := facts.Hit(id); isThere {
			candidates = append(candidates, Candidate{
				Hit: hit, plan: plan, id: id, doc: t.Doc(id), mime: t.Note(t.NoteOf(id)).MIME,
				isSettled: t.Flags(id)&tree.Failed == 0, isSplit: n.split.Test(uint(id)), length: facts.Length(id),
			})
		}
	}
	return candidates
}

// each yields the members of a set until ctx ends, and calls pause now and then.
func each(ctx context.Context, set *bitset.BitSet, pause func()) iter.Seq[tree.ID] {
	const atOnce = 256
	return func(yield func(tree.ID) bool) {
		count := 0
		for i := range set.EachSet() {
			count++
			if count%atOnce == 0 {
				pause()
			}
			if count%atOnce == 1 && ctx.Err() != nil || !yield(tree.ID(i)) {
				return
			}
		}
	}
}

// evaluate tests the entries in within. The step's sets say nothing of others.
func (n *narrowing) evaluate(node query.Node, within *bitset.BitSet) *step {
	n.facts.Yield()
	s := &step{node: node}
	switch node := node.(type) {
	case query.And:
		s.sure, s.possible = within, within
		byCost := func(a, b query.Node) int { return cmp.Compare(cost(a), cost(b)) }
		for _, operand := range slices.SortedStableFunc(slices.Values(node), byCost) {
			o := n.evaluate(operand, s.possible)
			s.operands, s.sure, s.possible = append(s.operands, o), s.sure.Intersection(o.sure), o.possible
		}
	case query.Or:
		s.sure, s.possible = n.tree.NewSet(), n.tree.NewSet()
		for _, operand := range node {
			o := n.evaluate(operand, within)
			s.operands = append(s.operands, o)
			s.sure.InPlaceUnion(o.sure)
			s.possible.InPlaceUnion(o.possible)
		}
	case query.Not:
		o := n.evaluate(node.Operand, within)
		s.operands, s.sure, s.possible = []*step{o}, within.Difference(o.possible), within.Difference(o.sure)
	case query.Lookup:
		n.content(s, n.Terms[node], within)
		s.sure.InPlaceDifference(n.split)
	case *query.Name:
		n.name(s, node, within)
		n.leaveToParts(s, within)
	case query.Type, query.Size:
		s.sure = n.filter(within, n.test(node))
		n.leaveToParts(s, within)
	default:
		s.sure = n.filter(within, n.test(node))
		s.possible = s.sure
		if node == query.Scan { // a file that has some may have other parts too
			s.sure = s.sure.Difference(n.split)
		}
	}
	return s
}

// leaveToParts is for a test that means a part's name, type or size, of which its file's tell nothing.
func (n *narrowing) leaveToParts(s *step, within *bitset.BitSet) {
	s.possible = s.sure
	if n.Query.View == query.ViewParts {
		s.sure, s.possible = s.sure.Difference(n.split), s.sure.Union(within.Intersection(n.split))
	}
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

func (n *narrowing) filter(within *bitset.BitSet, keep func(tree.ID) bool) *bitset.BitSet {
	set := n.tree.NewSet()
	for id := range each(n.ctx, within, n.facts.Yield) {
		if keep(id) {
			set.Set(uint(id))
		}
	}
	return set
}
