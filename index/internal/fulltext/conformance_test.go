package fulltext_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"dowsefs/index/internal/fulltext"
	"dowsefs/index/internal/fulltext/cluster"
	"dowsefs/index/internal/outline"
	"dowsefs/query"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// engine is an empty text index of either kind.
type engine struct {
	fulltext.Index
	t *testing.T
	// countsAll is set if a prefix or a word~ is counted as often as it occurs.
	countsAll bool
	reopen    func()
}

func onBothEngines(t *testing.T, test func(*testing.T, *engine)) {
	t.Parallel()
	t.Run("bleve", func(t *testing.T) {
		e, dir := &engine{t: t, countsAll: true}, t.TempDir()
		var ix *fulltext.Bleve
		e.reopen = func() {
			if ix != nil {
				check(t, ix.Close())
			}
			var err error
			ix, err = fulltext.Open(dir, func(err error) { t.Error(err) })
			check(t, err)
			e.Index = ix
		}
		e.reopen()
		t.Cleanup(func() { check(t, ix.Close()) })
		test(t, e)
	})
	t.Run("cluster", func(t *testing.T) {
		address, err := url.Parse(os.Getenv("DOWSEFS_CLUSTER"))
		if check(t, err); address.Host == "" {
			t.Skip("DOWSEFS_CLUSTER names no cluster; .ci/opensearch starts one")
		}
		client, err := cluster.NewClient(cluster.Access{URL: address})
		check(t, err)
		source := client.Source(cluster.Identity{Root: rand.Uint64(), Epoch: 1, Leases: []uint64{1}})
		t.Cleanup(func() {
			defer client.Close()
			check(t, source.Withdraw(context.Background()))
		})
		e := &engine{Index: source, t: t, reopen: func() {
			_, err := source.Prepare(t.Context())
			check(t, err)
		}}
		e.reopen()
		test(t, e)
	})
}

// store indexes texts durably; an empty one deletes its document.
func (e *engine) store(texts map[uint32]string) {
	e.t.Helper()
	b := e.NewBatch(e.t.Context())
	for doc, text := range texts {
		if text == "" {
			b.Delete(doc)
			continue
		}
		b.Begin(doc, int64(len(text)), nil)
		b.Feed([]byte(text[:len(text)/3]), false)
		b.Feed([]byte(text[len(text)/3:]), true)
	}
	receipt, err := b.Commit()
	check(e.t, err)
	check(e.t, receipt.Durable(e.t.Context()))
	if len(receipt.Rejected) > 0 {
		e.t.Fatal(receipt.Rejected)
	}
}

func (e *engine) find(term string) (*query.Content, fulltext.Found) {
	e.t.Helper()
	q, err := query.Parse("text="+term, time.Now())
	check(e.t, err)
	content := q.Root.(*query.Content)
	found, err := e.Find(e.t.Context(), content)
	check(e.t, err)
	return content, found
}

func (e *engine) wantDocs(term string, want ...uint32) {
	e.t.Helper()
	if _, found := e.find(term); !slices.Equal(found.Counts.List(), want) {
		e.t.Errorf("%s is in %.50v, want %.50v", term, fmt.Sprint(found.Counts.List()), fmt.Sprint(want))
	}
}

func (e *engine) wantDocuments(want ...uint32) {
	e.t.Helper()
	whole, begun, err := e.Documents(e.t.Context())
	if check(e.t, err); !slices.Equal(whole.ToArray(), want) || !begun.Equals(whole) {
		e.t.Errorf("it has %d documents whole and %d begun, want %d", whole.GetCardinality(), begun.GetCardinality(), len(want))
	}
}

func occurrences(content *query.Content, text string) int {
	var f query.Finder
	f.Start(content)
	return f.Feed([]byte(text), true)
}

type dice struct{ *rand.Rand }

func (d dice) some(n int, of ...string) (text string) {
	for range n {
		text += of[d.IntN(len(of))]
	}
	return text
}

func TestLookUpsEqualAReadingOfTheText(t *testing.T) {
	onBothEngines(t, func(t *testing.T, e *engine) {
		d, texts := dice{rand.New(rand.NewPCG(1, 2))}, map[uint32]string{}
		word := func() string { return d.some(1+d.IntN(5), "a", "b", "c", "я", "𐐨") }
		for batch := range 3 {
			some := map[uint32]string{}
			for i := range 100 {
				doc := uint32(1 + batch*10_000 + i)
				some[doc] = word() + " " + word() + " 防 " + word()
				texts[doc] = some[doc]
			}
			e.store(some)
		}
		e.reopen()
		for range 200 {
			ending := d.some(1, "", "*", "~", "~2")
			term := word() + ending
			content, found := e.find(term)
			if !found.Exact && (e.countsAll || len([]rune(term)) > 4) {
				t.Fatalf("%q would need a check in the text", term)
			}
			for doc, text := range texts {
				got, want := int(found.Counts.Of(doc)), occurrences(content, text)
				if !e.countsAll && ending != "" {
					want = min(want, 1)
				}
				if got < want || found.Exact && got != want {
					t.Fatalf("%q is counted %d times in %q, want %d", term, got, text, want)
				}
			}
		}
	})
}

func TestNoPhraseIsLostAndWhatIsCalledExactIs(t *testing.T) {
	onBothEngines(t, func(t *testing.T, e *engine) {
		d, texts := dice{rand.New(rand.NewPCG(1, 2))}, map[uint32]string{}
		for doc := range uint32(1500) {
			texts[doc+1] = strings.Repeat(" ", 300) + d.some(25, "a", "b", "A", "B", "Of", "of", "1", " ", " ", " ", "_", "é", "防", "™", "\xff",
				"X"+strings.Repeat("x", 70), strings.Repeat(" ", 50))
		}
		e.store(texts)
		matches, turnedAway := 0, 0
		for range 120 {
			term := "{" + d.some(2+d.IntN(5)/4, "a ", "of ", "a ", "of ", "b ", "ab ", "1 ", "e ", "防 ", "tm ") + "}"
			if d.IntN(4) == 0 {
				term = d.some(1, "of*", "a~", "of_a_", "of_a*", "_of_a", "防防", "防", "a防", strings.Repeat("x", 71), strings.Repeat("x", 70)+"*", "__")
			}
			content, found := e.find(term)
			for doc, text := range texts {
				has, counted := occurrences(content, text) > 0, found.Anywhere || found.Counts.Of(doc) > 0
				if has && !counted || found.Exact && counted && !has {
					t.Fatalf("%s is in %q: %v; the index says %v (exact: %v)", term, text, has, counted, found.Exact)
				}
				if has {
					matches++
				} else if !counted {
					turnedAway++
				}
			}
		}
		if matches < 1000 || turnedAway < 120*len(texts)/2 {
			t.Errorf("%d texts matched, and %d needed no check", matches, turnedAway)
		}
	})
}

func TestWordsThatAreNoNeighboursAreMostlyTurnedAway(t *testing.T) {
	onBothEngines(t, func(t *testing.T, e *engine) {
		var text strings.Builder
		for i := range 1000 {
			fmt.Fprintf(&text, "word%d ", i)
		}
		e.store(map[uint32]string{1: text.String()})
		through := 0
		for i := range 100 {
			_, found := e.find(fmt.Sprintf("{word%d word%d}", i, i+2))
			through += len(found.Counts.List())
		}
		if through > 25 {
			t.Errorf("%d of 100 phrases pass that the text lacks", through)
		}
	})
}

func TestALargeDocumentIsFoundAtEachSeamAndDeletedWhole(t *testing.T) {
	onBothEngines(t, func(_ *testing.T, e *engine) {
		const words, clusterPiece, blevePiece = 120_000, 256 << 10, 50_000
		var text strings.Builder
		seams := []int{1, blevePiece, words - 3}
		for i := range words {
			before := text.Len()
			if fmt.Fprintf(&text, "wa%dXb%[1]d ", i); text.Len()/clusterPiece > before/clusterPiece {
				seams = append(seams, i-1, i)
			}
		}
		e.store(map[uint32]string{1: text.String(), 2: "other"})
		e.wantDocuments(1, 2)
		for _, want := range [][]uint32{{1}, nil} {
			for _, i := range seams {
				e.wantDocs(fmt.Sprintf("wa%dxb%[1]d", i), want...)
				e.wantDocs(fmt.Sprintf("{wa%dxb%[1]d wa%dxb%[2]d}", i, i+1), want...)
				e.wantDocs(fmt.Sprintf("{xb%d wa%d xb%[2]d}", i, i+1), want...)
			}
			e.store(map[uint32]string{1: ""})
		}
		e.wantDocuments(2)
	})
}

func TestThereIsNoCapOnHitsOrOnTheWordsThatATermStandsFor(t *testing.T) {
	onBothEngines(t, func(_ *testing.T, e *engine) {
		texts, all := map[uint32]string{}, make([]uint32, 12_345)
		for i := range all {
			all[i] = uint32(i + 1)
			texts[all[i]] = fmt.Sprintf("grey heron hero%d lark%c%c", i, 'a'+i%26, 'a'+i/26%26)
		}
		e.store(texts)
		for _, term := range []string{"heron", "{grey heron}", "hero*", "larkaa~2"} {
			e.wantDocs(term, all...)
		}
		e.wantDocuments(all...)
	})
}

func TestAChangeMayComeTwiceOrBeginAgain(t *testing.T) {
	onBothEngines(t, func(t *testing.T, e *engine) {
		for range 2 {
			e.store(map[uint32]string{7: "stoat stoat", 9: ""})
		}
		if _, found := e.find("stoat"); found.Counts.Of(7) != 2 {
			t.Errorf("it is counted %d times", found.Counts.Of(7))
		}
		b := e.NewBatch(t.Context())
		b.Begin(8, 100, nil)
		b.Feed([]byte("abandoned beginn"), false)
		b.Begin(8, 100, nil)
		b.Feed([]byte("weasel"), true)
		_, err := b.Commit()
		check(t, err)
		e.wantDocs("weasel", 8)
		e.wantDocs("abandoned")
		e.wantDocuments(7, 8)
	})
}

func TestTextIsNeverSyntax(t *testing.T) {
	onBothEngines(t, func(_ *testing.T, e *engine) {
		e.store(map[uint32]string{1: "\"}}\n{\"delete\":{\"_id\":\"x\"}}\n", 2: "role piece AND OR words", 3: "plain"})
		e.wantDocs("{delete id}", 1)
		e.wantDocs("{words:plain}")
		e.wantDocs("{and or}", 2)
		e.wantDocs(`{plain\" OR \"role}`)
	})
}

// storeOutlined indexes one document with its fields.
func (e *engine) storeOutlined(doc uint32, text string, marks ...[]byte) {
	e.t.Helper()
	b := e.NewBatch(e.t.Context())
	b.Begin(doc, int64(len(text)), slices.Concat(marks...))
	b.Feed([]byte(text), true)
	_, err := b.Commit()
	check(e.t, err)
}

func field(property query.Property, value string) []byte {
	return outline.Append(nil, 0, outline.Field, value, uint64(property))
}

func (e *engine) lookUp(term string) fulltext.Found {
	e.t.Helper()
	q, err := query.Parse(term, time.Now().UTC())
	check(e.t, err)
	found, err := e.Find(e.t.Context(), q.Root.(query.Lookup))
	check(e.t, err)
	return found
}

func (e *engine) wantLookups(docs map[string][]uint32) {
	e.t.Helper()
	for term, want := range docs {
		got := e.lookUp(term).Counts.List()
		if !slices.Equal(got, want) {
			e.t.Errorf("%s is in %v, want %v", term, got, want)
		}
	}
}

func TestAFieldsTermsAreApartFromTheTextAndFromOtherFields(t *testing.T) {
	onBothEngines(t, func(t *testing.T, e *engine) {
		e.storeOutlined(1, "plain", field(query.From, "Heron <heron@example.org>"), field(query.Subject, "The big roof"))
		e.storeOutlined(2, "plain", field(query.To, "Heron"), field(query.Title, "Roofing"), field(query.Author, "防火墙"))
		e.storeOutlined(3, "heron on the big roof")
		e.wantLookups(map[string][]uint32{
			"from=heron": {1}, "to=heron": {2}, "author=heron": nil, "text=heron": {3}, "from=plain": nil,
			"from=heron@example.org": {1}, "subject={big roof}": {1}, "author=火墙": {2},
			"title=roof": nil, "title=roof*": {2}, "text=roof*": {3},
			"from=herons~": {1}, "text=heron~2": {3},
		})
		// An edit may fall on the sign that tells two fields apart.
		near := e.lookUp("to=herons~2")
		if near.Counts.Of(2) == 0 || near.Exact && near.Counts.Of(1) > 0 {
			t.Errorf("a word~ in a field is in %v (exact: %v)", near.Counts.List(), near.Exact)
		}
		e.store(map[uint32]string{1: ""})
		e.wantLookups(map[string][]uint32{"from=heron": nil, "to=heron": {2}})
	})
}

func TestAWrittenDateIsFoundToTheSecond(t *testing.T) {
	onBothEngines(t, func(_ *testing.T, e *engine) {
		newYear := time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)
		for doc, date := range map[uint32]time.Time{1: newYear.AddDate(-70, 0, 0), 2: newYear.Add(-time.Second), 3: newYear} {
			e.storeOutlined(doc, "plain", outline.Append(nil, 0, outline.Written, "", uint64(date.Unix())))
		}
		e.storeOutlined(4, "2024", field(query.Title, "2024"))
		e.wantLookups(map[string][]uint32{
			"written=1954": {1}, "written=2023": {2}, "written=2024": {3}, "written=2025": nil,
			"written=..2023": {1, 2}, "written=2023..": {2, 3},
		})
	})
}
