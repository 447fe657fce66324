package index

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"dowsefs/index/internal/fulltext"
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

	terms map[*query.Content]*term
	// fresh and the documents above lastDoc are not in the text index yet.
	fresh   map[uint32]bool
	lastDoc uint32
	// sizes has the folders' sizes as a guest may know them, by path. They are only
	// measured once the search has shown that it wants them.
	sizes      map[string]int64
	wantsSizes bool
	lagging    []tree.ID
}

// term is what the text index says of a word, a phrase or a literal.
type term struct {
	counts fulltext.Counts
	// exact is set when counts needs no check in the text; anywhere, when the
	// index has nothing to say, as of a literal without a word.
	exact, anywhere bool
	weight          float64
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
	s := &search{Index: ix, request: request, query: q, terms: map[*query.Content]*term{}}
	s.rights = ix.source.Rights(request.Caller.UID, request.Caller.Groups, request.Scope)
	defer s.rights.Close()
	s.scopeIsKnown = s.rights.Owner() || s.rights.MayOpen(request.Scope, true) || s.rights.MayOpen(request.Scope, false)
	if err := s.checkMode(); err != nil {
		return query.Result{}, err
	}
	if err := s.awaitWrites(ctx, s.findTerms(q.Root)); err != nil {
		return query.Result{}, err
	}
	if err := s.lookUp(); err != nil {
		return query.Result{}, err
	}
	plan, candidates, doubts := s.narrow()
	if s.wantsSizes {
		s.measureFolders()
		plan, candidates, doubts = s.narrow()
	}
	candidates = slices.DeleteFunc(candidates, func(c candidate) bool { return !s.mayOpen(c.Path, c.Kind == query.Folder) })
	if candidates, err = s.decide(ctx, plan, candidates); err != nil {
		return query.Result{}, err
	}
	const mostNamed = 5
	doubts = slices.DeleteFunc(doubts, func(d Problem) bool { return !s.mayOpen(d.Path, d.IsFolder) })
	for _, d := range doubts[:min(len(doubts), mostNamed)] {
		s.gap(fmt.Sprintf("%q %s.", "./"+d.Path, d.Reason))
	}
	hits, err := s.finish(ctx, candidates)
	return query.Result{Hits: hits, Gaps: s.gaps}, err
}

func (s *search) mayOpen(path string, isFolder bool) bool {
	return s.request.Caller.UID == 0 || s.rights.MayOpen(walker.Join(s.request.Scope, path), isFolder)
}

func (s *search) measureFolders() {
	var files []candidate
	s.mu.RLock()
	if scope := s.tree.Find(s.request.Scope); scope != 0 {
		e := newEvaluation(s)
		files = e.candidates(scope, e.evaluate(query.Type("file"), s.tree.Below(scope)).sure)
	}
	s.mu.RUnlock()
	s.sizes = map[string]int64{}
	for _, file := range files {
		if !s.mayOpen(file.Path, false) {
			continue
		}
		for path := walker.Join(s.request.Scope, file.Path); path != s.request.Scope; {
			path, _ = walker.Split(path)
			s.sizes[path] += file.Size
		}
	}
}

func (s *search) gap(reason string) {
	if !slices.Contains(s.gaps, reason) {
		s.gaps = append(s.gaps, reason)
	}
}

// findTerms fills s.terms, and reports whether the query depends on what files
// hold.
func (s *search) findTerms(node query.Node) (needsContent bool) {
	switch n := node.(type) {
	case *query.Content:
		s.terms[n] = &term{}
		return true
	case query.Type:
		_, isKind := kinds[n]
		return !isKind
	}
	for _, operand := range operandsOf(node) {
		needsContent = s.findTerms(operand) || needsContent
	}
	return needsContent
}

// awaitWrites waits for the writes that came before the search, never for a scan,
// and notes what is still missing.
func (s *search) awaitWrites(ctx context.Context, needsContent bool) error {
	ctx, cancel := context.WithTimeout(ctx, s.request.Patience)
	defer cancel()
	w := &s.work
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case w.starved != "":
		s.gap("Indexing is held: " + w.starved + ".")
	case w.paused && (w.scans.starting || w.scans.finished < w.scans.owed || needsContent && w.backlog.counts[bulk] > 0):
		s.gap("Indexing is paused; dowsefs resume continues it.")
	case w.scans.finished < w.scans.owed && !w.scans.starting:
		s.gap("A scan for changes that were missed is still running.")
	}
	if !needsContent {
		return context.Cause(w.life)
	}
	ticket := w.backlog.lastTicket
	defer w.rouse(urgent)()
	err := w.await(ctx, func() bool { return w.backlog.served(ticket) || w.starved != "" })
	if sequence := w.outbox.lastSequence; err == nil {
		err = w.await(ctx, func() bool {
			return w.outbox.urgentWeight <= freshWeight || w.outbox.acknowledged(sequence) || w.starved != ""
		})
	}
	if w.life.Err() != nil {
		return context.Cause(w.life)
	}
	s.fresh, s.lastDoc, s.lagging = w.outbox.fresh(), w.outbox.lastDoc, w.lagging()
	if err != nil || s.lacksWords || w.backlog.counts[bulk] > 0 || len(s.fresh) < len(w.outbox.unindexed) {
		s.gap(s.backlogGap())
	}
	return nil
}

// backlogGap needs the work's mutex. Only the owner is told numbers, which count
// everybody's files.
func (s *search) backlogGap() string {
	w := &s.work
	switch {
	case s.options.Passive:
		return "The content of some files is not indexed yet; run dowsefs index to finish."
	case !s.rights.Owner():
		return "The content of some files is not indexed yet."
	}
	left := fmt.Sprintf("The content of %d files is not indexed yet", max(w.pending(), 1))
	if _, eta := w.pace(); eta > 0 {
		left += fmt.Sprintf(" (%d%% done, about %s left)", 100*w.done()/(w.done()+w.pending()), eta.Round(time.Second))
	}
	return left + "."
}

func (s *search) lookUp() error {
	if len(s.terms) == 0 {
		return nil
	}
	snapshot, err := s.words.Snapshot()
	if err != nil {
		return err
	}
	defer snapshot.Close()
	for content, t := range s.terms {
		var lookups []query.Term
		lookups, t.exact = content.Terms()
		t.anywhere = len(lookups) == 0
		for i, lookup := range lookups {
			counts, err := snapshot.Lookup(lookup, content.Near)
			if errors.Is(err, fulltext.ErrTooWide) {
				return &query.Error{Reason: fmt.Sprintf("more than %d different words match the start or the likeness %q; give more letters",
					fulltext.MaxExpansion, lookup.Text)}
			}
			if err != nil {
				return s.fault(err) // the next start checks the text index, and rebuilds it
			}
			if i == 0 {
				t.counts = counts
			} else {
				t.counts.Lower(counts)
			}
		}
	}
	return nil
}

// narrow returns the entries in scope that may match, and the places there of
// which the index may be out of date.
func (s *search) narrow() (plan *step, candidates []candidate, doubts []Problem) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	scope := s.tree.Find(s.request.Scope)
	if s.tree.Get(tree.Root).Flags&tree.Unread != 0 {
		s.gap(s.scanGap())
	} else if scope == 0 && s.scopeIsKnown {
		s.gap("This place is not in the index; dowsefs why tells the reason.")
	}
	if scope == 0 {
		return nil, nil, nil
	}
	within := s.tree.Below(scope)
	if s.tree.Get(scope).Kind != query.Folder {
		within.Set(uint(scope))
	}
	for id := range s.unlisted {
		doubt := Problem{IsFolder: true, Reason: "could not be listed; @problems.txt has the cause"}
		if s.tree.Get(id).Flags&tree.Offline != 0 {
			doubt.Reason = "is offline, so its hits are as it last was"
		}
		if s.tree.Holds(scope, id) {
			doubt.Path = s.tree.Path(scope, id)
		} else if !s.tree.Holds(id, scope) {
			continue
		}
		doubts = append(doubts, doubt)
	}
	for _, id := range s.lagging {
		if s.tree.Holds(scope, id) {
			doubts = append(doubts, Problem{Path: s.tree.Path(scope, id), Reason: "is large and keeps changing, so it is read at a slower pace"})
		}
	}
	slices.SortFunc(doubts, byPath)
	e := newEvaluation(s)
	plan = e.evaluate(s.query.Root, within)
	return plan, e.candidates(scope, plan.possible), doubts
}

func (s *search) scanGap() string {
	switch folders, others := s.tree.Counts(); {
	case s.options.Passive:
		return "The last scan did not finish; run dowsefs index to complete it."
	case s.rights.Owner():
		return fmt.Sprintf("The start-up scan is still running; %d files and %d folders are known so far.", others, folders)
	}
	return "The start-up scan is still running."
}
