package fulltext

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"dowsefs/query"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, dir string) *Index {
	t.Helper()
	ix, err := Open(dir, func(err error) { t.Error(err) })
	check(t, err)
	return ix
}

// store indexes texts durably; an empty one deletes its document.
func store(t *testing.T, ix *Index, texts map[uint32]string) {
	t.Helper()
	b := ix.NewBatch()
	for doc, text := range texts {
		if text == "" {
			b.Delete(doc)
			continue
		}
		b.Begin(doc, int64(len(text)))
		b.Feed([]byte(text), true)
	}
	durable, err := b.Commit()
	check(t, err)
	check(t, durable(t.Context()))
}

func lookUp(t *testing.T, ix *Index, term string) (*query.Content, Counts, error) {
	t.Helper()
	content := contentOf(t, term)
	snapshot, err := ix.Snapshot()
	check(t, err)
	defer snapshot.Close()
	counts, _, _, err := snapshot.Find(content)
	return content, counts, err
}

func TestLookUpsEqualAReadingOfTheText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	word := func() (w string) {
		for range 1 + random.IntN(5) {
			w += []string{"a", "b", "c", "я"}[random.IntN(4)]
		}
		return w
	}
	dir := t.TempDir()
	ix, texts := open(t, dir), map[uint32]string{}
	for batch := range 3 {
		some := map[uint32]string{}
		for i := range 100 {
			doc := uint32(1 + batch*10_000 + i)
			some[doc] = word() + " " + word() + " 防 " + word()
			texts[doc] = some[doc]
		}
		store(t, ix, some)
	}
	check(t, ix.Close())
	ix = open(t, dir)
	defer func() { check(t, ix.Close()) }()
	for range 200 {
		term := word() + []string{"", "*", "~", "~2"}[random.IntN(4)]
		content, counts, err := lookUp(t, ix, term)
		check(t, err)
		for doc, text := range texts {
			var f query.Finder
			f.Start(content)
			if want := f.Feed([]byte(text), true); int(counts.Of(doc)) != want {
				t.Fatalf("%q is counted %d times in %q, want %d", term, counts.Of(doc), text, want)
			}
		}
	}
}

func TestADocumentOfManyPiecesIsFoundAndDeletedWhole(t *testing.T) {
	var text strings.Builder
	for i := range maxExpansion + 1 {
		fmt.Fprintf(&text, "w%d ", i)
	}
	ix := open(t, t.TempDir())
	defer func() { check(t, ix.Close()) }()
	store(t, ix, map[uint32]string{1: text.String(), 2: "w0"})
	if _, _, err := lookUp(t, ix, "w*"); !errors.As(err, new(*query.Error)) {
		t.Errorf("a prefix past the limit gives %v", err)
	}
	for _, want := range []uint8{1, 0} {
		for _, i := range []int{0, pieceTerms - 1, pieceTerms, maxExpansion} {
			if _, counts, err := lookUp(t, ix, fmt.Sprint("w", i)); counts.Of(1) != want || (counts.Of(2) == 1) != (i == 0) {
				t.Errorf("w%d is counted %d and %d times, %v", i, counts.Of(1), counts.Of(2), err)
			}
		}
		store(t, ix, map[uint32]string{1: ""})
	}
}
