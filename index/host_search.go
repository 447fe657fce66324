package index

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"dowsefs/index/internal/extract"
	"dowsefs/index/internal/fulltext"
	"dowsefs/index/internal/fulltext/cluster"
	"dowsefs/query"
)

// hostSearch searches one source through the cluster. The cluster only narrows the
// entries down. Each is then tested here, with the matchers of a local search.
type hostSearch struct {
	*Hosted
	ctx   context.Context
	query *query.Query
	known cluster.Known

	lacksText atomic.Bool
}

func (s *hostSearch) run(snippets bool) (result query.Result, err error) {
	s.known.Terms = map[*query.Content]fulltext.Found{}
	for node := range nodesOf(s.query.Root) {
		if content, ok := node.(*query.Content); ok {
			if s.known.Terms[content], err = s.source.Find(s.ctx, content); err != nil {
				return result, err
			}
		}
	}
	var matches []candidate
	err = s.source.Candidates(s.ctx, s.query.Root, s.known, func(entries []*cluster.Entry) error {
		found, errs := make([]candidate, len(entries)), make([]error, len(entries))
		inParallel(len(entries), func(i int) { found[i], errs[i] = s.judge(entries[i]) })
		matches = append(matches, slices.DeleteFunc(found, func(c candidate) bool { return !c.matches })...)
		return firstOf(errs)
	})
	if err != nil {
		return result, err
	}
	best := ordered(s.query, matches)
	result.Hits = make([]query.Hit, len(best))
	errs := make([]error, len(best))
	inParallel(len(best), func(i int) {
		if result.Hits[i] = best[i].Hit; snippets && best[i].doc != 0 {
			result.Hits[i].Snippet, errs[i] = s.snippet(best[i].doc)
		}
	})
	if err := firstOf(errs); err != nil {
		return query.Result{}, err
	}
	if result.Gaps = s.gaps(s.query); s.lacksText.Load() {
		result.Gaps = append(result.Gaps, "The cluster lacks the text of some files.")
	}
	return result, nil
}

func firstOf(errs []error) error {
	if i := slices.IndexFunc(errs, func(err error) bool { return err != nil }); i >= 0 {
		return errs[i]
	}
	return nil
}

func (s *hostSearch) readText(doc uint32, begin func(), visit func([]byte, bool) bool) error {
	begin()
	err := s.source.ReadText(s.ctx, doc, visit)
	if errors.Is(err, cluster.ErrNoText) {
		s.lacksText.Store(true)
		return nil
	}
	return err
}

func (s *hostSearch) mayHave(doc uint32, content *query.Content) bool {
	found := s.known.Terms[content]
	return doc != 0 && (found.Anywhere || found.Counts.Of(doc) > 0)
}

func (s *hostSearch) snippet(doc uint32) (query.Snippet, error) {
	return (&snipper{ctx: s.ctx, wanted: wantedTerms(s.query.Root, true), mayHave: s.mayHave, read: s.readText}).snippet(doc)
}

func (s *hostSearch) judge(e *cluster.Entry) (candidate, error) {
	t := trial{hostSearch: s, entry: e, names: bytes.Split(e.Path, []byte("/"))}
	c := candidate{doc: e.Doc, Hit: query.Hit{
		Path: string(e.Path), ID: e.ID, Kind: e.Kind, Size: e.Size, Modified: time.Unix(0, e.Modified), Tags: e.Tags, Object: s.object(e),
	}}
	if e.Kind > query.Special {
		return c, errors.New("an entry in its index is damaged")
	}
	if e.Hash != "" {
		c.Hash, _ = hex.DecodeString(e.Hash) // what is no hash matches none
	}
	c.matches, c.score = t.test(s.query.Root)
	return c, t.err
}

// trial is the test of one entry.
type trial struct {
	*hostSearch
	entry *cluster.Entry
	// names has those of its folders, and its own.
	names  [][]byte
	finder query.Finder
	err    error
}

// test scores as for a guest, since the weights of one source say nothing of another's.
func (t *trial) test(node query.Node) (holds bool, score float64) {
	switch n := node.(type) {
	case query.And:
		for _, operand := range n {
			holds, worth := t.test(operand)
			if score += worth; !holds {
				return false, 0
			}
		}
		return true, score
	case query.Or:
		for _, operand := range n {
			matches, worth := t.test(operand)
			holds, score = holds || matches, score+worth
		}
		return holds, score
	case query.Not:
		holds, _ = t.test(n.Operand)
		return !holds, 0
	case *query.Name:
		fit := n.Match(t.names[len(t.names)-1], &t.finder)
		if n.Ranks {
			score = nameWorth[fit]
		}
		return fit != query.NoFit, score
	case *query.Content:
		if !t.hasText(n) {
			return false, 0
		}
		return true, worthOf(max(int(t.known.Terms[n].Counts.Of(t.entry.Doc)), 1), guestCorpus.bulk(t.entry.Size))
	}
	return t.hasFact(node), 0
}

func (t *trial) hasText(content *query.Content) (found bool) {
	if may := t.mayHave(t.entry.Doc, content); !may || t.known.Terms[content].Exact || t.err != nil {
		return may
	}
	t.err = t.readText(t.entry.Doc, func() { t.finder.Start(content) }, func(text []byte, last bool) bool {
		found = t.finder.Feed(text, last) > 0
		return !found
	})
	return found
}

func (t *trial) hasFact(node query.Node) bool {
	e, folders := t.entry, t.names[:len(t.names)-1]
	switch n := node.(type) {
	case query.Size:
		return n.Min <= e.Size && e.Size <= n.Max
	case query.Date:
		return isDated(n, e.Modified)
	case query.Type:
		kind, suffices := n.Kind()
		return e.Kind == kind && (suffices || extract.IsType(t.names[len(folders)], e.MIME, string(n)))
	case query.Owner:
		return slices.Contains(e.Owners, string(n))
	case query.Tag:
		return slices.ContainsFunc(e.Tags, func(tag string) bool { return n.Match(tag, &t.finder) })
	case query.Hash:
		return strings.HasPrefix(e.Hash, string(n))
	case query.Is:
		return n == query.Empty && e.Empty || n == query.Duplicate && t.known.Repeated[e.Hash]
	case query.Below:
		for start := 0; start+len(n.Folders) <= len(folders) && (start == 0 || !n.FromTop); start++ {
			if slices.EqualFunc(n.Folders, folders[start:][:len(n.Folders)], func(want *query.Name, name []byte) bool { return want.Match(name, &t.finder) != query.NoFit }) {
				return true
			}
		}
		return false
	}
	panic("index: a query node without a test")
}
