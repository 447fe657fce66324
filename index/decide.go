package index

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"dowsefs/index/internal/catalog"
	"dowsefs/index/internal/textstore"
	"dowsefs/index/internal/tree"
	"dowsefs/query"
)

// candidate is an entry that may be a hit.
type candidate struct {
	query.Hit
	id  tree.ID
	doc uint32
	// settled is set when doc is the outcome of the file's last reading.
	settled bool
	bulk    float64
	matches bool
	score   float64
}

// decide keeps the candidates that match, and scores them.
func (s *search) decide(ctx context.Context, plan *step, candidates []candidate) ([]candidate, error) {
	const share = 32
	// Document numbers follow the order of the stored texts.
	slices.SortFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.doc, b.doc) })
	judges := make([]judge, min(cores, 1+len(candidates)/share))
	var taken atomic.Int64
	var group sync.WaitGroup
	for i := range judges {
		j := &judges[i]
		*j = judge{search: s, ctx: ctx, reader: s.texts.Reader(), counts: map[*query.Content]int{}}
		group.Go(func() {
			defer j.reader.Close()
			for j.err == nil && ctx.Err() == nil {
				from := int(taken.Add(share)) - share
				if from >= len(candidates) {
					return
				}
				for k := from; k < min(from+share, len(candidates)); k++ {
					j.judge(plan, &candidates[k])
				}
			}
		})
	}
	group.Wait()
	err := ctx.Err()
	for i := range judges {
		if err = errors.Join(err, judges[i].err); len(judges[i].lost) > 0 {
			remedy := "they are being read again"
			if s.options.Passive {
				remedy = "run dowsefs verify --content --repair"
			}
			s.gap("The stored text of some files was damaged or replaced; " + remedy + ".")
			s.reread(judges[i].lost)
		}
	}
	return slices.DeleteFunc(candidates, func(c candidate) bool { return !c.matches }), err
}

// judge decides about candidates on one goroutine.
type judge struct {
	*search
	ctx    context.Context
	reader *textstore.Reader
	finder query.Finder
	doc    uint32
	counts map[*query.Content]int // in doc
	lost   []uint32
	err    error
}

func (j *judge) judge(plan *step, c *candidate) {
	if c.doc != j.doc {
		j.doc = c.doc
		clear(j.counts)
	}
	if c.matches = j.holds(plan, c); c.matches && j.query.Order == query.ByRank {
		c.score = j.score(plan, c)
	}
}

func (j *judge) holds(s *step, c *candidate) bool {
	if sure := s.sure.Test(uint(c.id)); sure || !s.possible.Test(uint(c.id)) {
		return sure
	}
	switch n := s.node.(type) {
	case *query.Content:
		return j.count(n) > 0
	case query.And:
		return !slices.ContainsFunc(s.operands, func(o *step) bool { return !j.holds(o, c) })
	case query.Or:
		return slices.ContainsFunc(s.operands, func(o *step) bool { return j.holds(o, c) })
	}
	return !j.holds(s.operands[0], c)
}

// count reads the current document. For one in the text index the first match is
// enough, as its score comes from there.
func (j *judge) count(content *query.Content) int {
	n, ok := j.counts[content]
	if ok {
		return n
	}
	const stride = 8 << 10
	all := j.isFresh(j.doc)
	found, err := j.readText(j.reader, j.doc, func(catalog.Content) { j.finder.Start(content) }, func(text []byte, last bool) bool {
		for len(text) > 0 && (all || n == 0) {
			size := min(len(text), stride)
			n += j.finder.Feed(text[:size], last && size == len(text))
			text = text[size:]
		}
		return (all || n == 0) && j.ctx.Err() == nil
	})
	if errors.Is(err, textstore.ErrLost) || err == nil && !found {
		j.lost = append(j.lost, j.doc)
	} else if err != nil {
		j.err = err
	}
	j.counts[content] = n
	return n
}
