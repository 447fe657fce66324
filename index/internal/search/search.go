// Package search answers queries, and changes nothing.
//
// A search waits for the writes in its scope, looks its words up in the text index, and narrows
// the entries down in a view of the model. Only then, with no view held, does it do what is slow:
// asking the source for rights, and checking phrases in the stored text.
package search

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"dowsefs/index/internal/contents"
	"dowsefs/index/internal/folder"
	"dowsefs/index/internal/fulltext"
	"dowsefs/index/internal/life"
	"dowsefs/index/internal/model"
	"dowsefs/index/internal/schedule"
	"dowsefs/index/internal/tree"
	"dowsefs/index/internal/volumes"
	"dowsefs/query"
	"dowsefs/walker"
)

// Searcher searches this host's index. It is safe for concurrent use.
type Searcher struct {
	Folder   *folder.Folder
	Volumes  *volumes.Volumes
	Schedule *schedule.Schedule
	Model    *model.Model
	Contents *contents.Store
	// Rejections tells what a cluster would not take.
	Rejections func() Rejections

	mu sync.Mutex
	// turns has those of each user, whose searches share them. So one user's many searches take no
	// more of the processors than another's single one can.
	turns map[uint32]chan struct{}
}

// search is one search under way.
type search struct {
	*Searcher
	*Evaluator
	ctx     context.Context
	request query.Request
	rights  *volumes.Rights
	// sampleRights are asked about files that are no hits, so a share that fails to answer them is no gap.
	sampleRights *volumes.Rights
	gaps         []string
	// isScopeVisible is unset if the caller may not learn whether the scope exists.
	isScopeVisible bool

	// needsContent is set if the query depends on what files hold, and needsHashes if on those
	// without text too.
	needsContent, needsHashes bool
	// session is nil unless there are words to look up.
	session     *contents.Session
	pending     schedule.Pending
	unreadScans []string

	rejected Rejections
	owners   map[query.Owner]uint32
	hashes   map[query.Hash]*roaring.Bitmap
	// duplicates has the document of each. Like copies, it is nil unless the query asks for them.
	duplicates map[tree.ID]uint32
	copies     map[tree.ID]likelyCopy
	// totals has those of the folders as a guest may know them, by path. They are only measured
	// once the search has shown that it wants them.
	totals      map[string]tree.Totals
	wantsTotals bool
}

func (r *Searcher) begin(ctx context.Context, request query.Request, q *query.Query) *search {
	s := &search{
		Searcher: r, ctx: ctx, request: request, rights: r.Volumes.Rights(request.Caller, request.Scope),
		owners: map[query.Owner]uint32{}, hashes: map[query.Hash]*roaring.Bitmap{},
		Evaluator: &Evaluator{
			Query: q, Terms: map[query.Lookup]fulltext.Found{}, Turns: r.turnsOf(request.Caller.UID),
			Texts: func() Texts { return r.Contents.TextReader() },
		},
	}
	if page := request.Page; page.Size > 0 {
		s.wanted = max(page.Offset, 0) + page.Size
	}
	s.isScopeVisible = s.rights.Owner() ||
		s.rights.MayOpen(ctx, s.place("", true)) || s.rights.MayOpen(ctx, s.place("", false))
	return s
}

func (r *Searcher) turnsOf(user uint32) chan struct{} {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.turns == nil {
		r.turns = map[uint32]chan struct{}{}
	}
	if r.turns[user] == nil {
		r.turns[user] = make(chan struct{}, max(life.Cores, 2))
	}
	return r.turns[user]
}

// place is that of a path in the scope.
func (s *search) place(path string, isFolder bool) volumes.Place {
	return volumes.Place{Path: walker.Join(s.request.Scope, path), IsFolder: isFolder}
}

// Search answers a request, until ctx ends. A refused query gives a [*query.Error].
func (r *Searcher) Search(ctx context.Context, request query.Request) (query.Result, error) {
	result, err := r.searchOnce(ctx, request)
	if err == nil && request.Suggest && len(result.Hits)+result.Overview.Hits == 0 {
		result.Suggestion = Suggest(ctx, request.Text, func(ctx context.Context, other query.Request) (query.Result, error) {
			other.Scope, other.Caller, other.Loose = request.Scope, request.Caller, request.Loose
			return r.searchOnce(ctx, other)
		})
	}
	return result, err
}

func (r *Searcher) searchOnce(ctx context.Context, request query.Request) (query.Result, error) {
	q, err := query.Parse(request.Text, time.Now())
	if err != nil {
		return query.Result{}, err
	}
	if q.IsLoose(request) {
		q.Loosen(model.Read(r.Model, (*model.View).Settings).Languages)
	}
	s := r.begin(ctx, request, q)
	preparations := []func() error{s.survey, s.checkMode, s.awaitWrites, s.findHashes, s.findDuplicates, s.findCopies, s.lookUp}
	for _, prepare := range preparations {
		if err := prepare(); err != nil {
			return query.Result{}, err
		}
	}
	candidates, doubts := s.narrow()
	if s.wantsTotals {
		s.measureFolders()
		candidates, doubts = s.narrow()
	}
	candidates = volumes.Permitted(ctx, s.rights, candidates, func(c Candidate) volumes.Place {
		return s.place(c.Path, c.Kind == query.Folder)
	})
	s.weigh(candidates)
	matches, err := s.Decide(ctx, candidates)
	if err != nil {
		return query.Result{}, err
	}
	var result query.Result
	order := ordered(q, matches)
	if request.Page.Size > 0 {
		result.Overview, order = s.overviewOf(matches), onPage(order, request.Page)
	}
	result.Hits, err = s.finish(ctx, s.confirmCopies(order), request, s.describe)
	s.reportLostText()
	s.reportDoubts(doubts)
	s.reportUnreadScans()
	result.Gaps = s.gaps
	return result, err
}

// survey notes what the query needs to have looked up.
func (s *search) survey() (err error) {
	s.needsContent = s.Query.View == query.ViewParts
	for _, term := range s.Lookups() {
		s.Terms[term], s.needsContent = fulltext.Found{}, true
	}
	for node := range Nodes(s.Query.Root) {
		switch n := node.(type) {
		case query.Type:
			_, suffices := n.Kind()
			s.needsContent = s.needsContent || !suffices
		case query.Owner:
			s.owners[n], err = userID(s.ctx, n)
		case query.Hash:
			s.hashes[n], s.needsContent, s.needsHashes = roaring.New(), true, true
		case query.Is:
			s.surveyState(n)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *search) surveyState(state query.Is) {
	s.needsContent = s.needsContent || state != query.Empty
	switch state {
	case query.Problem:
		s.rejected = s.Rejections()
	case query.Duplicate:
		s.duplicates, s.needsHashes = map[tree.ID]uint32{}, true
	case query.Copy:
		s.copies, s.needsHashes = map[tree.ID]likelyCopy{}, true
	}
}

func (s *search) findHashes() error {
	for start, docs := range s.hashes {
		if err := s.Contents.Hashes(string(start), func(_ [32]byte, doc uint32) { docs.Add(doc) }); err != nil {
			return err
		}
	}
	return nil
}

func (s *search) lookUp() error {
	if s.session != nil || s.Query.View == query.ViewParts {
		s.unindexed = s.Contents.Unindexed()
	}
	if s.session == nil {
		return nil
	}
	for term := range s.Terms {
		found, err := s.find(term)
		if err != nil && (s.session.Cluster == nil || s.ctx.Err() != nil) {
			return err
		}
		if err != nil {
			return errNoWords(err)
		}
		s.Terms[term] = found
		if found.Anywhere && s.withText == nil {
			s.withText = s.Contents.WithText()
		}
	}
	return nil
}

// find takes no turn while a cluster does the work.
func (s *search) find(term query.Lookup) (fulltext.Found, error) {
	if s.session.Cluster == nil && s.takeTurn(s.ctx) {
		defer s.endTurn()
	}
	return s.Contents.LookUp(s.ctx, s.session, term)
}

func errNoWords(reason error) error {
	if errors.Is(reason, life.ErrStopped) {
		return life.ErrStopped
	}
	return fmt.Errorf("content cannot be searched now, but name= and the other fields can; %w", reason)
}

// narrow returns the entries in scope that may match, and the places there of which the index may
// be out of date.
func (s *search) narrow() (candidates []Candidate, doubts []doubt) {
	s.withView(func(v *view) {
		doubts = v.noteGaps()
		if v.scope == 0 {
			return
		}
		candidates = s.Narrow(s.ctx, v.Reader, v, v.within)
		// A file that was saved by a rename while the search yielded is another entry now.
		candidates = slices.DeleteFunc(candidates, func(c Candidate) bool { return !v.Outlasted(c.id) })
		if arrivals := v.TakeArrivals(); arrivals.Any() {
			v.holdsStill = true
			candidates = append(candidates, s.Narrow(s.ctx, v.Reader, v, v.thoseInScope(arrivals))...)
		}
	})
	return candidates, doubts
}

// describe adds what the record of the content has.
func (s *search) describe(c *Candidate) error {
	isOnPage := s.request.Page.Size > 0
	if !s.request.Details && !isOnPage || c.doc == 0 || !c.isSettled || c.Part != nil {
		return nil
	}
	content, err := s.Contents.Record(c.doc)
	if content.Doc == 0 {
		return err
	}
	if isOnPage && content.Note.HasThumbnail {
		thumbnail, _ := s.Contents.Thumbnail(content) // one that is lost is drawn again by upkeep
		c.Preview = previewOf(thumbnail)
	}
	if !s.request.Details {
		return err
	}
	c.Hash = content.Hash[:]
	if content.Note.HasThumbnail && s.rights.Owner() {
		c.Thumbnail = filepath.Join(asOthersSeeIt(s.Folder.Dir()), contents.ThumbnailFile(content))
	}
	return err
}

// asOthersSeeIt returns the path of a folder that this process may know by a descriptor.
func asOthersSeeIt(dir string) string {
	target, err := os.Readlink(dir)
	if err == nil && strings.HasPrefix(dir, "/proc/") {
		return target
	}
	return dir
}
