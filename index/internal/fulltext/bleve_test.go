package fulltext

import (
	"fmt"
	"testing"
	"time"

	"dowsefs/query"
)

func find(t *testing.T, ix *Bleve, term string) (Found, error) {
	t.Helper()
	q, err := query.Parse("text="+term, time.Now())
	check(t, err)
	return ix.Find(t.Context(), q.Root.(*query.Content))
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// indexOf has a text as document 1.
func indexOf(t *testing.T, text string) *Bleve {
	t.Helper()
	ix, err := Open(t.TempDir(), func(err error) { t.Error(err) })
	check(t, err)
	t.Cleanup(func() { check(t, ix.Close()) })
	b := ix.NewBatch(t.Context())
	b.Begin(1, int64(len(text)), nil)
	b.Feed([]byte(text), true)
	receipt, err := b.Commit()
	check(t, err)
	check(t, receipt.Durable(t.Context()))
	return ix
}

func TestTwoCommonWordsNeedNoCheckInTheText(t *testing.T) {
	ix := indexOf(t, "the end of the road")
	for term, want := range map[string]uint8{"{of the}": 1, "{the of}": 0} {
		if found, err := find(t, ix, term); !found.Exact || found.Counts.Of(1) != want {
			t.Errorf("%s: exact %v, count %d, %v", term, found.Exact, found.Counts.Of(1), err)
		}
	}
}

func TestTheHashesOfTheFormat(t *testing.T) {
	if got := fmt.Sprintf("%x", pairOf(hashOf([]byte("annual")), hashOf([]byte("reconciliation")))); got != "b781b5ae9465dc37" {
		t.Errorf("the pair is at %s; stored filters would be misread", got)
	}
}
