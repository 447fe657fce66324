package search

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"dowsefs/index/internal/contents"
	"dowsefs/index/internal/fulltext"
	"dowsefs/index/internal/textstore"
	"dowsefs/index/internal/tree"
	"dowsefs/query"
)

var colours = []string{"red", "green", "blue", "grey"}

// shelf is a tree of random files with their texts. It implements [Facts] and [Texts].
type shelf struct {
	*tree.Tree
	random *rand.Rand
	texts  map[uint32]string
	reads  atomic.Int32
	onRead func()
}

func newShelf(seed uint64, files int) *shelf {
	s := &shelf{Tree: tree.New(), random: rand.New(rand.NewPCG(seed, 0)), texts: map[uint32]string{}, onRead: func() {}}
	for i := range files {
		doc := uint32(i + 1)
		s.texts[doc] = s.colour() + " " + s.colour() + " " + s.colour()
		e := tree.Entry{Kind: query.File, Inode: uint64(doc), Doc: doc, Size: s.random.Int64N(100)}
		s.Add(tree.Root, fmt.Sprintf("%d.%s", i, s.colour()), e)
	}
	return s
}

func (s *shelf) colour() string { return colours[s.random.IntN(len(colours))] }

func (s *shelf) Test(query.Node) func(tree.ID) bool { return nil }

func (s *shelf) Hit(id tree.ID) (query.Hit, bool) { return query.Hit{Path: string(s.Name(id))}, true }

func (s *shelf) Yield() {}

func (s *shelf) HasParts(tree.ID) bool { return false }

func (s *shelf) Length(tree.ID) float64 { return 1 }

func (s *shelf) Sections(doc uint32) []uint32 { return []uint32{doc} }

func (s *shelf) Outline(uint32) ([]byte, error) { return nil, nil }

func (s *shelf) Close() {}

func (s *shelf) Read(doc uint32, begin func(int64), visit func([]byte, bool) bool) error {
	s.reads.Add(1)
	s.onRead()
	text, isStored := s.texts[doc]
	if !isStored {
		return textstore.ErrLost
	}
	begin(int64(len(text)))
	visit([]byte(text), true)
	return nil
}

// evaluator has each term looked up by a function.
func (s *shelf) evaluator(t *testing.T, text string, find func(*query.Content) fulltext.Found) *Evaluator {
	q, err := query.Parse(text, time.Now())
	if err != nil {
		t.Fatal(err)
	}
	e := &Evaluator{
		Query: q, Terms: map[query.Lookup]fulltext.Found{}, Turns: make(chan struct{}, 2),
		Texts: func() Texts { return s },
	}
	for node := range Nodes(q.Root) {
		if term, isTerm := node.(*query.Content); isTerm {
			e.Terms[term] = find(term)
		}
	}
	return e
}

func anywhere(*query.Content) fulltext.Found { return fulltext.Found{Anywhere: true} }

func (s *shelf) exactly(term *query.Content) fulltext.Found {
	found := fulltext.Found{Exact: true}
	var finder query.Finder
	for doc, text := range s.texts {
		finder.Start(term)
		found.Counts.Add(doc, uint64(finder.Feed([]byte(text), true)))
	}
	return found
}

func (s *shelf) search(ctx context.Context, e *Evaluator) (names []string, _ error) {
	matches, err := e.Decide(ctx, e.Narrow(ctx, &s.Reader, s, s.Below(tree.Root)))
	for _, match := range matches {
		names = append(names, match.Path)
	}
	slices.Sort(names)
	return names, err
}

// anyQuery returns a query, and its meaning in plain code.
func (s *shelf) anyQuery(depth int) (string, func(tree.ID) bool) {
	const leaves = 4
	word, phrase := s.colour(), s.colour()+" "+s.colour()
	choice := s.random.IntN(leaves + 3*depth)
	switch choice {
	case 0:
		return word, func(id tree.ID) bool { return strings.Contains(s.texts[s.Doc(id)]+string(s.Name(id)), word) }
	case 1:
		return `"` + phrase + `"`, func(id tree.ID) bool { return strings.Contains(s.texts[s.Doc(id)], phrase) }
	case 2:
		return "name=" + word, func(id tree.ID) bool { return strings.Contains(string(s.Name(id)), word) }
	case 3:
		return "size>50", func(id tree.ID) bool { return s.Size(id) > 50 }
	}
	left, isLeft := s.anyQuery(depth - 1)
	right, isRight := s.anyQuery(depth - 1)
	switch choice % 3 {
	case 0:
		return "(" + left + " " + right + ")", func(id tree.ID) bool { return isLeft(id) && isRight(id) }
	case 1:
		return "(" + left + " OR " + right + ")", func(id tree.ID) bool { return isLeft(id) || isRight(id) }
	}
	return "(NOT " + left + ")", func(id tree.ID) bool { return !isLeft(id) }
}

func TestRandomQueriesEqualBruteForceHoweverMuchTheTextIndexKnows(t *testing.T) {
	const files, lastIndexed = 300, 280
	for seed := range uint64(200) {
		s := newShelf(seed, files)
		text, holds := s.anyQuery(3)
		e := s.evaluator(t, text, func(term *query.Content) fulltext.Found {
			found := s.exactly(term)
			for doc := lastIndexed + 1; doc <= files; doc++ {
				found.Counts[0][doc] = 0
			}
			found.Counts[0][7] = 0
			if s.random.IntN(2) == 0 {
				found.Exact, found.Anywhere = false, s.random.IntN(2) == 0
				found.Counts.Add(1+s.random.Uint32N(files), 1)
			}
			return found
		})
		e.unindexed = contents.Unindexed{Fresh: roaring.BitmapOf(7), LastDoc: lastIndexed}
		var want []string
		for id := range s.Children(tree.Root) {
			if holds(id) {
				want = append(want, string(s.Name(id)))
			}
		}
		slices.Sort(want)
		got, err := s.search(t.Context(), e)
		if err != nil || !slices.Equal(got, want) {
			t.Fatalf("seed %d: %s has %d hits (%v), want %d", seed, text, len(got), err, len(want))
		}
	}
}

func TestAWordThatTheTextIndexKnowsNeedsNoStoredText(t *testing.T) {
	s := newShelf(1, 100)
	hits, err := s.search(t.Context(), s.evaluator(t, "red", s.exactly))
	if err != nil || len(hits) == 0 || s.reads.Load() > 0 {
		t.Errorf("%d hits took %d reads (%v)", len(hits), s.reads.Load(), err)
	}
}

func TestTheNamesOfOneTextShareItsSnippet(t *testing.T) {
	s := newShelf(1, 0)
	s.texts[1] = "a red fox"
	for i := range 100 {
		s.Add(tree.Root, fmt.Sprint("copy", i), tree.Entry{Kind: query.File, Inode: uint64(i + 1), Doc: 1})
	}
	e := s.evaluator(t, "fox", s.exactly)
	matches, _ := e.Decide(t.Context(), e.Narrow(t.Context(), &s.Reader, s, s.Below(tree.Root)))
	hits, err := e.Finish(t.Context(), matches, query.Request{Snippets: true})
	hits = slices.DeleteFunc(hits, func(hit query.Hit) bool { return hit.Snippet.Text != "a red fox" })
	if err != nil || len(hits) != 100 || s.reads.Load() != 1 {
		t.Errorf("%d snippets took %d reads (%v)", len(hits), s.reads.Load(), err)
	}
}

func TestACancelledSearchReadsNoFurtherAndGivesItsTurnsBack(t *testing.T) {
	s := newShelf(1, 1000)
	ctx, cancel := context.WithCancel(t.Context())
	s.onRead = cancel
	e := s.evaluator(t, `"red blue"`, anywhere)
	_, err := s.search(ctx, e)
	if !errors.Is(err, context.Canceled) || int(s.reads.Load()) > cap(e.Turns) || len(e.Turns) > 0 {
		t.Errorf("got %v after %d reads, with %d turns taken", err, s.reads.Load(), len(e.Turns))
	}
}

func TestOneUsersSearchesShareTurnsAndLeaveAnothersAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var searcher Searcher
		heavy, light := newShelf(1, 1000), newShelf(2, 10)
		heavy.onRead = func() { <-t.Context().Done() }
		for range 5 {
			e := heavy.evaluator(t, `"red blue"`, anywhere)
			e.Turns = searcher.turnsOf(1)
			go func() { _, _ = heavy.search(t.Context(), e) }()
		}
		synctest.Wait()
		if int(heavy.reads.Load()) != cap(searcher.turnsOf(1)) {
			t.Errorf("%d reads are under way for one user", heavy.reads.Load())
		}
		e := light.evaluator(t, "red", anywhere)
		e.Turns = searcher.turnsOf(2)
		hits, err := light.search(t.Context(), e)
		if err != nil || len(hits) == 0 {
			t.Errorf("the other user got %v (%v)", hits, err)
		}
	})
}

func TestLostTextIsNotedAndFailsNoSearch(t *testing.T) {
	s := newShelf(1, 10)
	delete(s.texts, 3)
	e := s.evaluator(t, `"red blue"`, anywhere)
	_, err := s.search(t.Context(), e)
	if err != nil || !slices.Equal(e.Lost(), []uint32{3}) {
		t.Errorf("got %v, and lost %v", err, e.Lost())
	}
}
