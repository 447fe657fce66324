package search

import (
	"cmp"
	"math"
	"slices"

	"github.com/bits-and-blooms/bitset"
	"github.com/cespare/xxhash/v2"

	"dowsefs/index/internal/fulltext"
	"dowsefs/index/internal/tree"
	"dowsefs/index/internal/volumes"
	"dowsefs/query"
)

// weigh gives each term its weight: the fewer files have it, the more. For a guest only the files
// count that they may open, so their order is like the owner's, and tells nothing of the others.
func (s *search) weigh(candidates []Candidate) {
	if s.Query.Order != query.ByRank || len(candidates) == 0 {
		return
	}
	s.meanLength = meanLength(candidates)
	terms := wantedTerms(s.Query.Root)
	if len(terms) < 2 || len(candidates) < 2 && s.Query.View != query.ViewParts {
		return
	}
	s.sampleRights = s.Volumes.Rights(s.request.Caller, s.request.Scope)
	all := s.countFiles(fulltext.Found{Anywhere: true})
	s.weights = map[query.Lookup]float64{}
	for _, term := range terms {
		having := 1.0 // of a pattern or a number, the text index tells too little
		if term.lookup.Hops() == nil {
			having = s.countFiles(s.Terms[term.lookup])
		}
		s.weights[term.lookup] = math.Log(1 + (max(all-having, 0)+0.5)/(having+0.5))
	}
}

// meanLength takes only the sure hits. Which others are candidates may depend on hidden files.
func meanLength(candidates []Candidate) float64 {
	var sum, texts float64
	for i := range candidates {
		c := &candidates[i]
		isSure := cmp.Or(c.plan.exact, c.plan).sure.Test(uint(c.id)) || c.plan.sure.Test(uint(c.id))
		if isSure && c.length > 0 && !c.isSplit {
			sum, texts = sum+c.length, texts+1
		}
	}
	return sum / max(texts, 1)
}

func (s *search) countFiles(term fulltext.Found) float64 {
	switch {
	case !s.rights.Owner():
		return s.estimateVisible(term)
	case term.Anywhere:
		return float64(s.Contents.CountTexts())
	}
	return float64(len(term.Counts.List()))
}

// lot is a file's place in an order that looks random, from 0 to 1. No other file has a say in it.
type lot struct {
	number float64
	path   string
}

// estimateVisible tells how many files in the scope have a term and may be opened, from how far into
// the order of the lots the first few of them lie. To ask about each would take long on a share.
func (s *search) estimateVisible(term fulltext.Found) float64 {
	const enough = 32
	var visible []lot
	for from, wanted := 0.0, 2*enough; from < 1 && len(visible) < enough && s.ctx.Err() == nil; wanted *= 4 {
		var lots []lot
		s.withView(func(v *view) {
			files := v.filesWith(term)
			until := from + float64(wanted)/float64(max(files.Count(), 1))
			lots, from = v.lotsBetween(files, from, until), until
		})
		visible = append(visible, volumes.Permitted(s.ctx, s.sampleRights, lots, func(l lot) volumes.Place { return s.place(l.path, false) })...)
	}
	if len(visible) < enough {
		return float64(len(visible))
	}
	slices.SortFunc(visible, func(a, b lot) int { return cmp.Compare(a.number, b.number) })
	return (enough - 1) / visible[enough-1].number
}

func (v *view) filesWith(term fulltext.Found) *bitset.BitSet {
	files := v.NewSet()
	v.EachDoc(v.within, func(_, _ uint32) bool { return true }, func(id tree.ID, doc uint32) {
		if term.Anywhere || term.Counts.Of(doc) > 0 {
			files.Set(uint(id))
		}
	})
	return files
}

func (v *view) lotsBetween(files *bitset.BitSet, from, until float64) (lots []lot) {
	const odd = 0x9e3779b97f4a7c15
	for id := range each(v.search.ctx, files, v.Yield) {
		if !v.Outlasted(id) {
			continue
		}
		hash := xxhash.Sum64(v.Name(id)) ^ (xxhash.Sum64(v.Name(v.Parent(id)))+uint64(v.View.Size(id)))*odd
		number := float64(hash>>11) / (1 << 53)
		if number < from || number >= until {
			continue
		}
		if path, isThere := v.pathInScope(id); isThere {
			lots = append(lots, lot{number, path})
		}
	}
	return lots
}
