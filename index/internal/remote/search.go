package remote

import (
	"context"
	"encoding/hex"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/bits-and-blooms/bitset"

	"dowsefs/index/internal/fulltext"
	"dowsefs/index/internal/fulltext/cluster"
	"dowsefs/index/internal/search"
	"dowsefs/index/internal/textstore"
	"dowsefs/index/internal/tree"
	"dowsefs/query"
	"dowsefs/walker"
)

// search has the cluster narrow the entries down. Each page of its answer is made into a small
// tree, for the evaluator of a local search.
func (h *Hosted) search(ctx context.Context, request query.Request, known cluster.Known) (query.Result, error) {
	q, err := query.Parse(request.Text, time.Now())
	if err != nil {
		return query.Result{}, err
	}
	if q.IsLoose(request) {
		q.Loosen(h.Record.Languages)
	}
	if request.Page.Size > 0 {
		q.Limit = request.Page.Size
	}
	sections := map[uint32][]uint32{}
	e := &search.Evaluator{
		Query: q, Terms: map[query.Lookup]fulltext.Found{}, Turns: make(chan struct{}, atOnce),
		Texts: func() search.Texts { return texts{ctx, h.Source, sections} },
	}
	for _, term := range e.Lookups() {
		e.Terms[term], err = fulltext.LookUp(ctx, h.Source, term)
		if err != nil {
			return query.Result{}, err
		}
	}
	var matches []search.Candidate
	known.Terms = e.Terms
	err = h.Candidates(ctx, q, known, func(entries []*cluster.Entry) error {
		noteSections(entries, sections, e.Terms)
		p := &page{Hosted: h, repeated: known.Repeated, tree: tree.New(), entries: map[tree.ID]*cluster.Entry{}}
		ids, err := p.fill(entries)
		if err != nil {
			return err
		}
		more, err := e.Decide(ctx, e.Narrow(ctx, &p.tree.Reader, p, ids))
		matches = append(matches, more...)
		return err
	})
	if err != nil {
		return query.Result{}, err
	}
	hits, err := e.Finish(ctx, matches, request)
	if err != nil {
		return query.Result{}, err
	}
	gaps := h.gaps(q)
	if len(e.Lost()) > 0 {
		gaps = append(gaps, "The cluster lacks the text of some files.")
	}
	return query.Result{Hits: hits, Gaps: gaps}, nil
}

// noteSections has the counts of each new content cover its earlier sections.
func noteSections(entries []*cluster.Entry, sections map[uint32][]uint32, terms map[query.Lookup]fulltext.Found) {
	for _, e := range entries {
		if len(e.Sections) == 0 || sections[e.Doc] != nil {
			continue
		}
		sections[e.Doc] = e.Sections
		for term, found := range terms {
			found.Counts.Gather(e.Doc, e.Sections)
			terms[term] = found
		}
	}
}

// texts implements [search.Texts].
type texts struct {
	ctx     context.Context
	source  *cluster.Source
	earlier map[uint32][]uint32
}

func (texts) Close() {}

func (t texts) Sections(doc uint32) []uint32 { return append(slices.Clip(t.earlier[doc]), doc) }

func (t texts) Outline(doc uint32) ([]byte, error) {
	stored, err := t.source.Outline(t.ctx, doc)
	return stored, asLost(err)
}

func (t texts) Read(doc uint32, begin func(int64), visit func([]byte, bool) bool) error {
	begin(0)
	return asLost(t.source.ReadText(t.ctx, doc, visit))
}

func asLost(err error) error {
	if errors.Is(err, cluster.ErrNoText) {
		return textstore.ErrLost
	}
	return err
}

// page is some entries of another host. It implements [search.Facts].
type page struct {
	*Hosted
	repeated map[string]bool
	tree     *tree.Tree
	entries  map[tree.ID]*cluster.Entry
}

// fill returns the ids of the entries. The folders above them are there for their names alone.
func (p *page) fill(entries []*cluster.Entry) (*bitset.BitSet, error) {
	const longestName = 4096
	ids, folders := bitset.New(0), map[string]tree.ID{"": tree.Root}
	for i, e := range entries {
		names := strings.Split(string(e.Path), "/")
		isBad := func(name string) bool { return name == "" || len(name) > longestName }
		if e.Kind > query.Special || slices.ContainsFunc(names, isBad) {
			return nil, errors.New("an entry in its index is damaged")
		}
		path, last := "", len(names)-1
		for _, name := range names[:last] {
			parent := folders[path]
			path = walker.Join(path, name)
			if folders[path] == 0 {
				folders[path] = p.tree.Add(parent, name, tree.Entry{Kind: query.Folder})
			}
		}
		id := p.tree.Add(folders[path], names[last], tree.Entry{
			Inode: uint64(i), Kind: e.Kind, Size: e.Size, Modified: e.Modified, Doc: e.Doc,
			Note: p.tree.NoteID(tree.Note{MIME: e.MIME}), Tags: p.tree.TagsID(strings.Join(e.Tags, ",")),
		})
		p.entries[id] = e
		ids.Set(uint(id))
	}
	return ids, nil
}

func (p *page) Yield() {}

func (p *page) Size(id tree.ID) int64 { return p.entries[id].Size }

func (p *page) Length(id tree.ID) float64 { return float64(p.entries[id].Size) }

func (p *page) HasParts(id tree.ID) bool { return p.entries[id].HasParts }

func (p *page) Test(node query.Node) func(tree.ID) bool {
	return func(id tree.ID) bool {
		e := p.entries[id]
		switch n := node.(type) {
		case query.Owner:
			return slices.Contains(e.Owners, string(n))
		case query.Hash:
			return strings.HasPrefix(e.Hash, string(n))
		case query.Is:
			return [...]bool{query.Empty: e.Empty, query.Problem: e.Problem, query.Scan: e.Scan, query.Duplicate: p.repeated[e.Hash]}[n]
		}
		panic("remote: a query node without a test")
	}
}

func (p *page) Hit(id tree.ID) (query.Hit, bool) {
	e := p.entries[id]
	hit := query.Hit{
		Path: string(e.Path), ID: e.ID, Kind: e.Kind, Size: e.Size, Modified: time.Unix(0, e.Modified),
		Tags: e.Tags, Object: p.object(e),
	}
	if e.Hash != "" {
		hit.Hash, _ = hex.DecodeString(e.Hash) // what is no hash matches none
	}
	return hit, true
}
