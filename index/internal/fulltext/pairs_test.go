package fulltext

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"dowsefs/query"
)

// indexOf has each text as the document of its place, from 1.
func indexOf(t *testing.T, texts ...string) *Snapshot {
	t.Helper()
	ix, err := Open(t.TempDir(), func(err error) { t.Error(err) })
	check(t, err)
	b := ix.NewBatch()
	for i, text := range texts {
		b.Begin(uint32(i+1), int64(len(text)))
		b.Feed([]byte(text), true)
	}
	durable, err := b.Commit()
	check(t, err)
	check(t, durable(t.Context()))
	s, err := ix.Snapshot()
	check(t, err)
	t.Cleanup(func() {
		s.Close()
		check(t, ix.Close())
	})
	return s
}

func contentOf(t *testing.T, term string) *query.Content {
	t.Helper()
	q, err := query.Parse("text="+term, time.Now())
	check(t, err)
	return q.Root.(*query.Content)
}

func TestPairsLoseNoPhraseAndAreExactWhereTheySaySo(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	some := func(n int, of ...string) (text string) {
		for range n {
			text += of[random.IntN(len(of))]
		}
		return text
	}
	texts := make([]string, 1500)
	for i := range texts {
		texts[i] = strings.Repeat(" ", 300) + some(25, "a", "b", "A", "B", "Of", "of", "1", " ", " ", " ", "_", "é", "防", "™", "X"+strings.Repeat("x", 70), strings.Repeat(" ", 50))
	}
	s := indexOf(t, texts...)
	var finder query.Finder
	matches, exactly := 0, 0
	for range 120 {
		term := "{" + some(2+random.IntN(5)/4, "a ", "of ", "a ", "of ", "b ", "ab ", "1 ", "e ", "防 ", "tm ") + "}"
		if random.IntN(5) == 0 {
			term = some(1, "of*", "a~", "of_a_", "of_a*", "_of_a")
		}
		content := contentOf(t, term)
		counts, exact, _, err := s.Find(content)
		check(t, err)
		for i, text := range texts {
			finder.Start(content)
			found, counted := finder.Feed([]byte(text), true) > 0, counts.Of(uint32(i+1)) > 0
			if found && !counted || exact && counted && !found {
				t.Fatalf("%s is in %q: %v; the index says %v (exact: %v)", term, text, found, counted, exact)
			}
			if found && term[0] == '{' {
				if matches++; exact {
					exactly++
				}
			}
		}
	}
	if exactly < 100 || matches < exactly+100 {
		t.Errorf("only %d texts had a phrase, %d of them exactly", matches, exactly)
	}
}

func TestPairsTurnMostOtherPhrasesAway(t *testing.T) {
	var text strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&text, "word%d ", i)
	}
	s, through := indexOf(t, text.String()), 0
	for i := range 200 {
		counts, _, _, err := s.Find(contentOf(t, fmt.Sprintf("{word%d word%d}", i, i+2)))
		check(t, err)
		through += len(counts.List())
	}
	if through > 50 {
		t.Errorf("%d of 200 phrases pass that the text lacks", through)
	}
}

func TestTheHashesOfTheFormat(t *testing.T) {
	if got := fmt.Sprintf("%x", pairOf(hashOf([]byte("annual")), hashOf([]byte("reconciliation")))); got != "b781b5ae9465dc37" {
		t.Errorf("the pair is at %s; stored filters would be misread", got)
	}
}
