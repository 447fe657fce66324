package index

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"dowsefs/index/internal/fulltext"
	"dowsefs/index/internal/fulltext/cluster"
	"dowsefs/index/internal/tree"
	"dowsefs/query"
	"dowsefs/walker"
)

// search is one search under way. It looks words up in the text index, narrows
// the entries down while it shares the tree, and only then does what is slow:
// asking the source for rights, and checking phrases in the stored text.
type search struct {
	*Index
	request query.Request
	query   *query.Query
	rights  *walker.Rights
	gaps    []string
	// scopeIsKnown is unset if the caller may not learn whether the scope exists.
	scopeIsKnown bool

	// needsContent is set if the query depends on what files hold, and needsHashes if
	// on those without text too.
	needsContent, needsHashes bool

	// session is nil unless there are words to look up.
	session    *session
	terms      map[*query.Content]*term
	owners     map[query.Owner]uint32
	hashes     map[query.Hash]*roaring.Bitmap
	duplicates map[tree.ID]uint32
	// fresh and the documents above lastDoc are not in the text index yet.
	fresh   map[uint32]bool
	lastDoc uint32
	// totals has those of the folders as a guest may know them, by path. They are only
	// measured once the search has shown that it wants them.
	totals      map[string]tree.Totals
	wantsTotals bool
	lagging     []tree.ID
}

// term is what the text index says of a word, a phrase or a literal.
type term struct {
	fulltext.Found
	weight float64
}

// Search answers a request. A refused query gives a [*query.Error].
func (ix *Index) Search(ctx context.Context, request query.Request) (query.Result, error) {
	ix.searches.Add(1)
	return ix.search(ctx, request)
}

func (ix *Index) search(ctx context.Context, request query.Request) (query.Result, error) {
	q, err := query.Parse(request.Text, time.Now())
	if err != nil {
		return query.Result{}, err
	}
	ix.stores.RLock()
	defer ix.stores.RUnlock()
	s := ix.newSearch(request, q)
	defer s.rights.Close()
	if err := s.prepare(ctx); err != nil {
		return query.Result{}, err
	}
	plan, candidates, doubts := s.narrow()
	if s.wantsTotals {
		s.measureFolders()
		plan, candidates, doubts = s.narrow()
	}
	candidates = slices.DeleteFunc(candidates, func(c candidate) bool { return !s.mayOpen(c.Path, c.Kind == query.Folder) })
	if candidates, err = s.decide(ctx, plan, candidates); err != nil {
		return query.Result{}, err
	}
	s.reportDoubts(doubts)
	hits, err := s.finish(ctx, candidates)
	return query.Result{Hits: hits, Gaps: s.gaps}, err
}

// newSearch leaves its caller to close the rights.
func (ix *Index) newSearch(request query.Request, q *query.Query) *search {
	s := &search{
		Index: ix, request: request, query: q, rights: ix.source.Rights(request.Caller.UID, request.Caller.Groups, request.Scope),
		terms: map[*query.Content]*term{}, owners: map[query.Owner]uint32{}, hashes: map[query.Hash]*roaring.Bitmap{},
	}
	s.scopeIsKnown = s.rights.Owner() || s.rights.MayOpen(request.Scope, true) || s.rights.MayOpen(request.Scope, false)
	return s
}

// prepare looks up all that the tree does not have.
func (s *search) prepare(ctx context.Context) (err error) {
	s.survey()
	for owner := range s.owners {
		if s.owners[owner], err = userID(ctx, owner); err != nil {
			return err
		}
	}
	if err = s.checkMode(); err == nil {
		err = s.awaitWrites(ctx)
	}
	for hash := range s.hashes {
		if err == nil {
			s.hashes[hash], err = s.docsWithHash(hash)
		}
	}
	if s.duplicates != nil && err == nil {
		s.duplicates, err = s.findDuplicates()
	}
	if err != nil {
		return err
	}
	return s.lookUp(ctx)
}

func (s *search) mayOpen(path string, isFolder bool) bool {
	return s.request.Caller.UID == 0 || s.rights.MayOpen(walker.Join(s.request.Scope, path), isFolder)
}

// survey notes what the query needs to have looked up.
func (s *search) survey() {
	for node := range nodesOf(s.query.Root) {
		switch n := node.(type) {
		case *query.Content:
			s.terms[n], s.needsContent = &term{}, true
		case query.Type:
			if _, suffices := n.Kind(); !suffices {
				s.needsContent = true
			}
		case query.Owner:
			s.owners[n] = 0
		case query.Hash:
			s.hashes[n], s.needsContent, s.needsHashes = nil, true, true
		case query.Is:
			if n == query.Duplicate {
				s.duplicates, s.needsContent, s.needsHashes = map[tree.ID]uint32{}, true, true
			}
		}
	}
}

func (s *search) lookUp(ctx context.Context) (err error) {
	if s.session == nil {
		return nil
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.session.ctx, cancel)()
	for content, t := range s.terms {
		if t.Found, err = s.session.words.Find(ctx, content); err != nil {
			break
		}
	}
	if _, refused := errors.AsType[*query.Error](err); refused {
		return err
	}
	if s.session.cluster == nil {
		return s.fault(err) // the next start checks the text index, and rebuilds it
	}
	if errors.Is(err, cluster.ErrLost) {
		s.session.end(err)
	}
	// The next session may have had an empty index answer.
	if err = cmp.Or(context.Cause(s.session.ctx), err); err != nil {
		return errNoWords(s.engine.failed(err))
	}
	return nil
}

func errNoWords(reason error) error {
	if errors.Is(reason, ErrStopped) {
		return ErrStopped
	}
	return fmt.Errorf("content cannot be searched now, but name= and the other fields can; %w", reason)
}

// narrow returns the entries in scope that may match, and the places there of
// which the index may be out of date.
func (s *search) narrow() (plan *step, candidates []candidate, doubts []Problem) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	scope, doubts := s.findScope()
	if scope == 0 {
		return nil, nil, nil
	}
	within := s.tree.Below(scope)
	if s.tree.Kind(scope) != query.Folder {
		within.Set(uint(scope))
	}
	e := newEvaluation(s)
	plan = e.evaluate(s.query.Root, within)
	return plan, e.candidates(scope, plan.possible), doubts
}
